"""The small pictures in the workbook. Shrinking one takes far longer than writing its sheet, so it is done once."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PIL import Image

from deplot_ft.data.images import load_image
from deplot_ft.support.errors import BadRecord
from deplot_ft.support.files import sha256_of

SIZE = (720, 540)
THREADS = 4  # Each may hold a very large image.


def thumbnails(files: Sequence[Path | None], earlier_workbook: Path) -> list[bytes | None]:
    """JPEGs. Each has the hash of its file as its comment, by which it is found again in the earlier workbook."""
    hashes, known = [sha256_of(file) if file else None for file in files], _in_workbook(earlier_workbook)
    pairs = zip(hashes, files, strict=True)
    missing = {sha256: file for sha256, file in pairs if file and sha256 and sha256 not in known}
    # `load_image` changes the filters of warnings, and threads may restore them in the wrong order.
    with warnings.catch_warnings(), ThreadPoolExecutor(THREADS) as pool:
        known.update(zip(missing, pool.map(_shrunk, missing, missing.values()), strict=True))
    return [known[sha256] if sha256 else None for sha256 in hashes]


def _shrunk(sha256: str, file: Path) -> bytes | None:
    try:
        image = load_image(file)
    except BadRecord:
        return None
    image.thumbnail(SIZE, Image.Resampling.HAMMING)
    image.save(shrunk := io.BytesIO(), "JPEG", quality=85, subsampling=0, comment=sha256)
    return shrunk.getvalue()


def _in_workbook(file: Path) -> dict[str, bytes | None]:
    found: dict[str, bytes | None] = {}
    with suppress(OSError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(file) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/media/")):
            with Image.open(io.BytesIO(content := archive.read(name)), formats=["JPEG"]) as image:
                found[image.info.get("comment", b"").decode(errors="replace")] = content
    return found
