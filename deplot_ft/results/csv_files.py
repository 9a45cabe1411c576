"""A result's CSV file: the header first, and nothing that pandas or Excel would misread."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from deplot_ft.results.chart import FLAGS
from deplot_ft.tables import Table
from deplot_ft.tables.read import read_own_csv

# Such a table is of no use as it is, and whoever opens only its CSV must see that.
NOTED_FLAGS = ("not_a_chart", "cut_off")
_NOTES = {flag: f"# {FLAGS[flag]}" for flag in NOTED_FLAGS}


def csv_bytes(table: Table, flags: Iterable[str] = ()) -> bytes:
    notes = [(_NOTES[flag],) for flag in flags if flag in _NOTES]
    text = Table([*table.rows, *notes]).rectangular().to_csv()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Without the mark, Excel assumes a local encoding.


def is_as_written(content: bytes, table: Table, flags: Iterable[str]) -> bool:
    """Whether nobody has changed what we wrote for this table. Version 1 wrote the title too, and no notes."""
    return content in (csv_bytes(table, flags), csv_bytes(table), table.to_csv().encode())


def _is_header(row: Sequence[str], original: Table) -> bool:
    return bool(original.rows) and any(original.rows[0][1:]) and row[: len(original.rows[0])] == original.rows[0]


def edited_table(content: bytes, original: Table) -> Table:
    """Cells that are as they were keep their marks of doubt, even where rows have moved."""
    read = read_own_csv(content)
    rows = [row for row in read.rows if row[0] not in _NOTES.values()]
    header = next((number for number, row in enumerate(rows) if _is_header(row, original)), 0)
    above = [row[0] for row in rows[:header]] if not any(any(row[1:]) for row in rows[:header]) else []
    rows = rows[len(above) :]  # A title that was typed above the header.
    if len(rows) > 1 and original.rows and not any(any(row[len(original.rows[0]) :]) for row in rows):
        rows = [row[: len(original.rows[0])] for row in rows]  # Separators at the ends of the lines.
    was = [
        (number, original.rows[number][0], column, original.rows[number][column])
        for number, column in original.doubtful
    ]
    by_place = {(number, column, text) for number, _, column, text in was}
    by_label = {(label, text) for _, label, _, text in was}
    doubtful = frozenset(
        (number, column)
        for number, row in enumerate(rows)
        for column, text in enumerate(row)
        if (number, column, text) in by_place or (row[0], text) in by_label
    )
    is_still_cut = any(row[0] == _NOTES["cut_off"] for row in read.rows)
    title = read.title or " ".join(filter(None, above)) or original.title
    return replace(original, rows=rows, title=title, doubtful=doubtful, truncated=is_still_cut).rectangular()
