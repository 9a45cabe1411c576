"""A row of a manifest or a data set, under the column names that people use, to a `Record`."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from deplot_ft.data.images import ImageSource
from deplot_ft.data.records import Record, Target, names_table_file
from deplot_ft.errors import BadRecord
from deplot_ft.tables import Table
from deplot_ft.tables.read import TextFormat
from deplot_ft.tables.table import clean_cell

IMAGE_COLUMNS = ("image", "file_name", "image_path")
ANSWER_COLUMNS = ("answer", "answers", "caption", "label")
TARGET_COLUMNS = ("target", "table", "text", *ANSWER_COLUMNS)
PROMPT_COLUMNS = ("prompt", "question", "query")


def column_name(heading: object) -> str:
    return "_".join(str(heading).lower().replace("-", " ").split())


def find_columns(headings: Iterable[str], where: str) -> tuple[str, str, str | None]:
    """The headings of the image, the target and the prompt."""
    by_name = {column_name(heading): heading for heading in headings}
    images, targets, prompts = (
        [by_name[name] for name in names if name in by_name]
        for names in (IMAGE_COLUMNS, TARGET_COLUMNS, PROMPT_COLUMNS)
    )
    for found, names in ((images, IMAGE_COLUMNS), (targets, TARGET_COLUMNS)):
        if not found:
            raise BadRecord(
                f"{where} has no {names[0]} column, only {list(by_name)}. Call it one of: {', '.join(names)}."
            )
    for found, decisive in ((targets, "target"), (prompts, "prompt")):
        if len(found) > 1 and decisive not in by_name:
            raise BadRecord(f"{where} has both {found[0]!r} and {found[1]!r}. Rename the right one to {decisive!r}.")
    return images[0], targets[0], prompts[0] if prompts else None


def kind_columns(headings: Iterable[str]) -> list[str]:
    return [heading for heading in headings if column_name(heading) == "kind"]


def image_name(image: object, base: Path = Path()) -> str | None:
    if isinstance(image, Mapping):
        image = image.get("path")
    if not isinstance(image, str | Path):
        return None
    path = os.path.normpath(str(image).strip().replace("\\", "/"))
    return os.path.splitext(path.removeprefix(f"{base.absolute()}/") if os.path.isabs(path) else path)[0]


def record_name(image: str | None, prompt: str | None, position: int) -> str:
    """The position tells apart the questions about one image, and images without a name."""
    return str(position) if image is None else f"{image}#{position}" if prompt else image


def to_record(row: Mapping[str, Any], base: Path, where: str, position: int, text_format: TextFormat) -> Record:
    """Paths are relative to `base`."""
    image_column, target_column, prompt_column = find_columns(row, where)
    prompt = (clean_cell(str(row[prompt_column] or "")) or None) if prompt_column else None
    name = record_name(image_name(row[image_column], base), prompt, position)
    targets = _targets(row[target_column], column_name(target_column) in ANSWER_COLUMNS, base, where)
    image = _image(row[image_column], base, where)
    kind = next((clean_cell(str(row[heading])) for heading in kind_columns(row) if row[heading] is not None), "")
    return Record(image, targets[0] if len(targets) == 1 else targets, prompt, name, text_format, kind=kind)


def _image(value: object, base: Path, where: str) -> ImageSource:
    if isinstance(value, Mapping):  # How `datasets` and Parquet hold an image.
        value = value.get("bytes") or value.get("path")
    if isinstance(value, str | Path) and str(value).strip():
        return _path(str(value), base)
    if isinstance(value, bytes | Image.Image):
        return value
    raise BadRecord(f"{where} has no image. Give a path, the file's bytes or a PIL image.")


def _path(text: str, base: Path) -> Path:
    return base / text.strip().replace("\\", "/")


def _targets(value: Any, is_answer: bool, base: Path, where: str) -> list[Target]:
    if is_answer and isinstance(value, str) and value.startswith('["'):
        try:
            value = json.loads(value)  # A CSV cell has no other way to hold a list.
        except ValueError as error:
            raise BadRecord(f"{where} has answers that are not a JSON list ({error}). Fix them.") from error
    if isinstance(value, list | tuple) and value and all(isinstance(row, list | tuple) for row in value):
        return [Table.from_rows([["" if cell is None else str(cell) for cell in row] for row in value])]
    targets: list[Target] = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Table):
            targets.append(item)
        elif isinstance(item, Path) or (isinstance(item, str) and not is_answer and names_table_file(item.strip())):
            targets.append(_path(str(item), base))
        elif isinstance(item, str | int | float):
            targets.append(Table.from_text(str(item)) if is_answer else str(item))
        else:
            raise BadRecord(
                f"{where} has no usable target. Give text, a table file's path, or a list of rows.", "empty"
            )
    return targets
