"""The paths that `predict` is given, to the charts in them; and each chart to its picture."""

import hashlib
import io
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from deplot_ft import limits
from deplot_ft.console import log, plural
from deplot_ft.data.folders import list_files, without_suffix
from deplot_ft.data.images import IMAGE_SUFFIXES, image_bytes, is_image, load_image
from deplot_ft.data.index import stamp
from deplot_ft.documents import office
from deplot_ft.documents.found import Found
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.tables.package import open_package

DOCUMENT_SUFFIXES = (".pdf", ".pptx", ".pptm", ".docx", ".docm", ".xlsx", ".xlsm")
SMALLEST_PASTED = 120  # Pixels. Icons and bullets have fewer.


@dataclass
class Search:
    pages: Sequence[range] | None = None
    ours: Container[Path] = ()
    """What an earlier run wrote, which is no input."""
    charts: dict[str, Found] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    """Each one's hash, by its absolute path."""
    problems: list[str] = field(default_factory=list)
    _names: dict[str, Found] = field(default_factory=dict)

    def through(self, paths: Sequence[Path]) -> "Search":
        if not paths:
            raise BadInput("Nothing is given to read. Name images, documents or folders.")
        for name, file in [named for path in paths for named in self._files(path)]:
            if file.suffix.lower() not in DOCUMENT_SUFFIXES:
                self._add(Found(without_suffix(name) if file.suffix else name, file))
                continue
            try:
                if not (charts := list(self._in_document(name, file))):
                    log.warning(f"No chart was found in {file}.")
                for chart in charts:
                    self._add(chart)
            except BadRecord as error:
                self.problems.append(f"{file} {error}")
            except OSError as error:
                self.problems.append(f"{file} cannot be read ({error.strerror}). Check its rights.")
        return replace(self, ours=(), _names={})

    def _files(self, path: Path) -> list[tuple[str, Path]]:
        """Each under its name, or inside a folder under its relative path."""
        if not path.exists():
            raise BadInput(f"{path} does not exist. Name images, documents or folders.")
        if not path.is_dir():
            return [(path.name, path)]
        names = [name for name in sorted(list_files(path, None)) if (path / name).absolute() not in self.ours]
        others = {name for name in names if not name.lower().endswith((*IMAGE_SUFFIXES, *DOCUMENT_SUFFIXES))}
        others = {name for name in others if not ((path / name).is_file() and is_image(path / name))}
        if len(others) == len(names):
            raise BadInput(
                f"{path} holds no images or documents. Give images, or {', '.join(DOCUMENT_SUFFIXES)} files."
            )
        if others:
            kinds = Counter(Path(name).suffix.lower() or "no suffix" for name in sorted(others)).most_common()
            log.warning(
                f"Passing over {plural(len(others), 'file')} in {path} that can hold no chart we read: "
                f"{', '.join(f'{count:,} × {kind}' for kind, count in kinds[:12])}; such as {min(others)}."
            )
        return [(name, path / name) for name in names if name not in others]

    def _add(self, chart: Found) -> None:
        # Many file systems ignore letter case and how accents are stored.
        first = self._names.setdefault(unicodedata.normalize("NFC", chart.name).casefold(), chart)
        if first.file != chart.file and first.file.resolve() != chart.file.resolve():
            raise BadInput(
                f"{first.file} and {chart.file} would share the output name {chart.name}. Rename one, or name their "
                "parent folder."
            )
        self.charts[first.name] = first

    def _in_document(self, name: str, file: Path) -> Iterator[Found]:
        if (size := file.stat().st_size) > limits.MAX_DOCUMENT_BYTES:
            raise BadRecord(f"has {size:,} bytes; the limit is {limits.MAX_DOCUMENT_BYTES:,}. Split it.", "too_large")
        whole, on_page = Found(name, file, _document_digest(file)), Counter[int | None]()
        for chart in self._in_pdf(whole) if file.suffix.lower() == ".pdf" else self._in_office(whole):
            on_page[chart.page] += 1
            yield replace(chart, name=f"{name}-{f'p{chart.page}-' if chart.page else ''}{on_page[chart.page]}")
        self.documents[str(file.absolute())] = str(whole.document_sha256)

    def _in_pdf(self, whole: Found) -> Iterator[Found]:
        from deplot_ft.documents.pdf import find_charts

        return (replace(whole, page=page, box=box) for page, box in find_charts(whole.file, self.pages))

    def _in_office(self, whole: Found) -> Iterator[Found]:
        from deplot_ft.documents.regions import why_no_chart

        seen, left_alone = set[str](), 0
        with open_package(whole.file, limits.MAX_DOCUMENT_BYTES) as package:
            for link, page, box in office.drawings(package):
                if link.part in seen or (page and self.pages and not any(page in part for part in self.pages)):
                    continue
                seen.add(link.part)
                try:
                    if link.kind == "chart":
                        yield replace(whole, page=page, box=box, table=office.chart_table(package, link.part))
                    elif link.kind != "image":
                        raise BadRecord(
                            "is an embedded object, or a kind of chart from Office 2016, which we cannot read"
                        )
                    else:
                        image = load_image(package.read(link.part, limits.MAX_IMAGE_BYTES), "")
                        if min(image.size) < SMALLEST_PASTED or why_no_chart(image):
                            left_alone += 1
                        else:
                            yield replace(whole, page=page, box=box, part=link.part)
                except BadRecord as error:
                    cause = str(error).strip().partition(". ")[0]
                    log.warning(f"Skipping {link.part} in {whole.file}: it {cause}. Save the file as a PDF to read it.")
        if left_alone:
            log.info(f"{whole.file}: leaving alone {plural(left_alone, 'picture')} that show no chart.")


def picture(chart: Found) -> tuple[bytes, str]:
    """An image file's bytes, and the hash of the very file that they came from."""
    if not chart.document_sha256:
        content = image_bytes(chart.file)
        return content, hashlib.sha256(content).hexdigest()
    try:
        if chart.part:
            with open_package(chart.file, limits.MAX_DOCUMENT_BYTES) as package:
                image = load_image(package.read(chart.part, limits.MAX_IMAGE_BYTES), chart.part)
        else:
            from deplot_ft.documents.pdf import crop

            assert chart.page and chart.box
            image = crop(chart.file, chart.page, chart.box)
        if _document_digest(chart.file) != chart.document_sha256:
            raise BadRecord("has changed since it was searched. Run the command again.")
    except (BadRecord, OSError) as error:
        raise BadRecord(f"{chart.file} {error}") from error
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue(), chart.document_sha256


def _document_digest(file: Path) -> str:
    return _digest_at(file, *stamp(file))


@lru_cache(maxsize=4)
def _digest_at(file: Path, *_stamp: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
