"""A row of a manifest or a data set, under the column names that people use, to a `Record`."""

import ast
import base64
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from PIL import Image

from deplot_ft.data.images import ImageSource
from deplot_ft.data.records import Record, Target, names_table_file
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables import Table
from deplot_ft.tables.cells import Exact, cell_text
from deplot_ft.tables.read import TABLE_SUFFIXES, TextFormat, parse_answer, table_of_values

IMAGE_COLUMNS = ("image", "file_name", "image_path")
ANSWER_COLUMNS = ("answer", "answers", "caption", "label")
TARGET_COLUMNS = ("target", "table", "text", *ANSWER_COLUMNS)
PROMPT_COLUMNS = ("prompt", "question", "query")
_OTHER_FILE = re.compile(r"\S+\.(jsonl?|html?|xml|xls|ods|tex|png|jpe?g)", re.IGNORECASE)
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")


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


def has_own_columns(headings: Iterable[str]) -> bool:
    """Whether an image and a target are given as such, and not inside an annotation or a conversation."""
    names = set(map(column_name, headings))
    return not (names.isdisjoint(IMAGE_COLUMNS) or names.isdisjoint(TARGET_COLUMNS))


def split_column(headings: Iterable[str]) -> str | None:
    return next((heading for heading in headings if column_name(heading) == "split"), None)


def kind_columns(headings: Iterable[str]) -> list[str]:
    return [heading for heading in headings if column_name(heading) == "kind"]


def image_name(image: object, base: Path = Path()) -> str | None:
    if isinstance(image, Mapping):
        image = image.get("path")
    if not isinstance(image, str | Path) or _DATA_URL.match(str(image)):
        return None
    path = os.path.normpath(str(image).strip().replace("\\", "/"))
    return os.path.splitext(path.removeprefix(f"{base.absolute()}/") if os.path.isabs(path) else path)[0]


def record_name(image: str | None, prompt: str | None, position: int) -> str:
    """The position tells apart the questions about one image, and images without a name."""
    return str(position) if image is None else f"{image}#{position}" if prompt else image


def to_record(row: Mapping[str, Any], base: Path, where: str, position: int, text_format: TextFormat) -> Record:
    """Paths are relative to `base`."""
    image_column, target_column, prompt_column = find_columns(row, where)
    try:
        prompt = (str(cell_text(row[prompt_column])) or None) if prompt_column else None
        kind = next((str(cell_text(row[heading])) for heading in kind_columns(row)), "")
        targets = to_targets(row[target_column], column_name(target_column) in ANSWER_COLUMNS, base, text_format)
    except BadRecord as error:
        raise BadRecord(f"{where} {error}", error.kind) from error
    name, image = (
        record_name(image_name(row[image_column], base), prompt, position),
        _image(row[image_column], base, where),
    )
    return Record(image, targets[0] if len(targets) == 1 else targets, prompt, name, text_format, kind=kind)


def _image(value: object, base: Path, where: str) -> ImageSource:
    if isinstance(value, Mapping):  # How `datasets` and Parquet hold an image.
        value = value.get("bytes") or value.get("path")
    if isinstance(value, str) and (start := _DATA_URL.match(value)):
        with suppress(ValueError):
            return base64.b64decode(value[start.end() :])
        raise BadRecord(f"{where} has an image whose base64 is damaged. Write it again.")
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        raise BadRecord(f"{where} has its image on the web. Download it, and give its path.")
    if isinstance(value, str | Path) and str(value).strip():
        return _path(str(value), base)
    if isinstance(value, bytes | Image.Image):
        return value
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim in (2, 3):
        return Image.fromarray(value)
    raise BadRecord(f"{where} has no image. Give a path, the file's bytes or a PIL image.")


def _path(text: str, base: Path) -> Path:
    """Systems store accents and Hangul composed or decomposed, and a manifest may come from the other kind."""
    path = base / text.strip().replace("\\", "/")
    if text.isascii() or os.path.exists(path):
        return path
    found = Path()
    for part in path.parts:
        spellings = (found / spelling for spelling in (part, normalize("NFC", part), normalize("NFD", part)))
        found = next(filter(os.path.exists, spellings), found / part)
    return found


def to_targets(value: Any, is_answer: bool, base: Path, text_format: TextFormat) -> list[Target]:
    if isinstance(value, str) and re.match(r"\[['\"]" if is_answer else r"\[ ?\[ ?['\"]", value):
        value = _written_list(value)
    if hasattr(value, "itertuples"):  # A DataFrame. An index that only counts the rows is no column.
        frame = (
            value
            if type(value.index).__name__ == "RangeIndex" and not value.index.name
            else value.reset_index(names=value.index.name or "")
        )
        value = [list(frame.columns), *frame.itertuples(index=False)]
    items = list(value) if _is_list(value) else [value]
    if items and all(map(_is_list, items)):
        return [table_of_values(items, text_format)]
    targets: list[Target] = []
    for item in items:
        if isinstance(item, Table):
            targets.append(item)
        elif isinstance(item, Path) or (isinstance(item, str) and not is_answer and names_table_file(item.strip())):
            targets.append(_path(str(item), base))
        elif isinstance(item, str) and not is_answer and _OTHER_FILE.fullmatch(item.strip()):
            raise BadRecord(f"has {item!r} as its target, which is no table file. Give {', '.join(TABLE_SUFFIXES)}.")
        elif isinstance(item, str) and not isinstance(item, Exact):
            targets.append(parse_answer(item, text_format) if is_answer else item)
        elif text := cell_text(item):
            targets.append(Table([[text]]))
        else:
            raise BadRecord("has no usable target. Give text, a table file's path, or a list of rows.", "empty")
    return targets


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _written_list(text: str) -> list[Any]:
    """A CSV cell has no other way to hold a list than as JSON, or as pandas prints it."""
    try:
        with suppress(ValueError):
            return json.loads(text, parse_float=Exact)
        if re.search(r"'\s+'", re.sub(r"'[^']*'|\"[^\"]*\"", "''", text)):
            raise ValueError("its items have no commas between them")  # Python would join them.
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, RecursionError, MemoryError) as error:
        raise BadRecord(f"has a list that cannot be read ({error}). Write it as JSON.") from error
