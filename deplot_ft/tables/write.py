"""Tables to Markdown and JSON, with every cell staying text in the program that opens them."""

import re
from collections.abc import Mapping
from typing import Any

from deplot_ft.tables.table import TITLE, Table

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#]")


def to_markdown(table: Table) -> str:
    """Doubtful cells are in italics."""
    lines = [f"{TITLE} | {escape_markdown(table.title)}", ""] if table.title else []
    width = max(map(len, table.rows), default=0)
    for row_number, row in enumerate(table.rows):
        cells = [
            f"*{escape_markdown(cell)}*" if cell and (row_number, column) in table.doubtful else escape_markdown(cell)
            for column, cell in enumerate(row)
        ]
        lines.append("| " + " | ".join(cells + [""] * (width - len(cells))) + " |")
        if row_number == 0:
            lines.append("|" + " --- |" * width)
    return "".join(line + "\n" for line in lines)


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def to_json(table: Table) -> dict[str, Any]:
    return {
        "title": table.title,
        "rows": [list(row) for row in table.rows],
        "confidence": None if table.confidence is None else round(table.confidence, 4),
        "doubtful": sorted(map(list, table.doubtful)),
        "truncated": table.truncated,
    }


def from_json(content: Mapping[str, Any]) -> Table:
    doubtful = frozenset((row, column) for row, column in content["doubtful"])
    return Table(content["rows"], content["title"], content["truncated"], content["confidence"], doubtful)
