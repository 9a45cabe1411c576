"""Targets that are code and not a table's own text. They are unwrapped or refused, or a model would learn the code."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from deplot_ft.support.errors import BadRecord
from deplot_ft.tables.cells import Exact, cell_text
from deplot_ft.tables.delimited import Grid

_JSON_START = re.compile(r"""\s*+(\{\s*+["']|\[\s*+(\{\s*+["']|\[\s*+["'\d]|["']))|"(?=[^"\n]*\\n)[^"\n]*"\s*\Z""")
_MARKUP = re.compile(r"</t[dh]>|\\begin\{tabular|\A\s*<s_\w+>|<\|im_(start|end)\|>", re.IGNORECASE)
_WRAPPERS = {"gt_parse", "ground_truth", "text_sequence", "table", "target", "text", "csv", "markdown"}
_WRAPPERS |= {"data", "rows", "answer", "caption"}
_HEADERS_AND_BODIES = [(head, body) for head in ("columns", "header", "headers") for body in ("data", "rows")]
_CURE = "Give the table as CSV, Markdown, DePlot's text or a list of rows."


def is_wrapped(text: str) -> bool:
    return bool(_JSON_START.match(text) or _MARKUP.search(text) or _has_escaped_rows(text))


def unwrapped(text: str) -> str | Grid:
    """The text or the rows inside, or else the text as it is."""
    if _JSON_START.match(text):
        return _inside(_parsed(text.strip()))
    if _MARKUP.search(text):
        raise BadRecord(f"is markup ({text.strip()[:30]!r}), and no table or caption. {_CURE}")
    return text.replace("\\n", "\n").replace("\\t", "\t") if _has_escaped_rows(text) else text


def _has_escaped_rows(text: str) -> bool:
    """One line in which a backslash and an n stand between rows, as after one `json.dumps` too many."""
    rows = text.strip().split("\\n", 2)[:2]
    is_one_line = "\n" not in text.strip() and "<0x0A>" not in text
    return is_one_line and len(rows) == 2 and any(all(mark in row for row in rows) for mark in (" | ", "\\t"))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=Exact)
    try:
        return ast.literal_eval(text)  # As Python prints it.
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise BadRecord(f"begins like JSON ({text[:30]!r}), but is not whole. {_CURE}") from error


def _inside(value: Any) -> str | Grid:
    if isinstance(value, str):
        return unwrapped(value)
    if isinstance(value, dict):
        if len(value) == 1 and value.keys() <= _WRAPPERS:
            return _inside(*value.values())
        for head, body in _HEADERS_AND_BODIES:
            if value.keys() == {head, body} and isinstance(value[body], list):
                return _inside([value[head], *value[body]])
    elif isinstance(value, list) and value:
        if all(isinstance(row, list) for row in value):
            return [[cell_text(cell) for cell in row] for row in value]
        if all(isinstance(row, dict) and row.keys() == value[0].keys() for row in value) and len(value[0]) > 1:
            return _inside([[*value[0]], *([row[name] for name in value[0]] for row in value)])
        if len(value) == 1:
            return _inside(value[0])
    raise BadRecord(f"is JSON ({str(value)[:30]!r}) in which no one table can be told. {_CURE}")
