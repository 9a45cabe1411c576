"""review.html: a page without a server, on which predictions are corrected and become training data."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from deplot_ft.data.images import load_image
from deplot_ft.data.manifests import REVIEWED_VERSION
from deplot_ft.errors import BadRecord
from deplot_ft.files import atomic_file, write_text
from deplot_ft.report.page import TEMPLATES

REVIEW_FILE, PREVIEWS = "review.html", ".previews"
_SHOWN_BY_BROWSERS = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp", ".avif")


def doubt(row: dict[str, Any]) -> tuple[bool, float]:
    """Sorts the journal's rows, with the least trustworthy first."""
    return not (row["truncated"] or row.get("not_a_chart")), 2 if row.get("exact") else row["confidence"]


def write_review(folder: Path, rows: Iterable[dict[str, Any]], prompt: str | None) -> None:
    charts = [
        {
            # Work is kept for this very picture, so a later run of `predict` loses none of it.
            "key": hashlib.sha256(json.dumps([row["image"], row["image_sha256"], prompt]).encode()).hexdigest()[:24],
            "url": _url(folder, Path(row["image"]), row["image_sha256"]),
            "not_a_chart": row.get("not_a_chart", False),
            **{name: row[name] for name in ("name", "image", "title", "rows", "confidence", "doubtful", "truncated")},
        }
        for row in sorted(rows, key=doubt)
    ]
    content = {"charts": charts, "prompt": prompt, "version": REVIEWED_VERSION}
    write_text(folder / REVIEW_FILE, TEMPLATES.get_template("review.html.jinja").render(content=content))


def _url(folder: Path, image: Path, sha256: str) -> str:
    """Linked and not embedded, so that the page stays small."""
    if image.suffix.lower() not in _SHOWN_BY_BROWSERS:
        source, image = image, folder / PREVIEWS / f"{sha256[:24]}.png"
        image.parent.mkdir(exist_ok=True)
        if not image.exists():
            with suppress(BadRecord), atomic_file(image) as scratch:
                load_image(source).save(scratch, "PNG")
    return quote(os.fsencode(os.path.relpath(image.resolve(), folder.resolve())))
