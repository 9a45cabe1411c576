"""What a chart says: invented from a word list, or taken from the user's table."""

import re
from dataclasses import dataclass
from random import Random

from deplot_ft.config import ChartKind
from deplot_ft.synth.words import Words
from deplot_ft.tables import Table

MOST_VALUES = 200  # More do not stay legible at the model's patch count.
MOST_SERIES = 8  # Each needs a colour of its own.
SMALLEST_SLICE = 0.05  # Of a pie or a stack: room for its printed value.
_SEVERAL_SERIES = ("grouped", "stacked")
_NUMBER = re.compile(r"(-?)[$€£¥₩]?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+) ?%?")


@dataclass(frozen=True)
class Chart:
    kind: ChartKind
    table: Table
    measure: str = ""
    """The value axis's title, where the header names several series instead."""
    tick: int | None = None
    """If set, no value is printed, and each lies on a grid line this far apart or halfway between two."""

    @property
    def columns(self) -> list[list[str]]:
        return [list(column) for column in zip(*self.table.rows[1:], strict=True)][1:]

    @property
    def target(self) -> Table:
        """A pie has no axis on which to name its categories."""
        header, *rows = self.table.rows
        return Table([("", *header[1:]), *rows], self.table.title) if self.kind == "pie" else self.table


def value_of(cell: str) -> float | None:
    number = _NUMBER.fullmatch(cell)
    return float(number[1] + number[2].replace(",", "")) if number else None


def invent_simple(words: Words, rng: Random) -> Chart:
    category, labels = _topic(words, rng)
    rows = [(label, str(rng.randint(5, 99))) for label in rng.sample(labels, min(rng.randint(3, 5), len(labels)))]
    return Chart("bar", Table([(category, rng.choice(words.measures)), *rows]))


def invent(kind: ChartKind, words: Words, rng: Random) -> Chart:
    measure, names = rng.choice(words.measures), rng.choice(words.series)
    has_legend = kind in _SEVERAL_SERIES or (kind == "line" and rng.random() < 0.4)
    series = rng.sample(names, rng.choice((2, 2, 3))) if has_legend else [measure]

    most = 8 if has_legend or kind == "pie" else 20
    count = rng.randint(7, most) if rng.random() < 0.15 else rng.randint(3, 5 if has_legend else 6)
    if words.year and kind != "pie" and rng.random() < (0.5 if kind == "line" else 0.1):
        first = rng.randint(1980, 2025 - count)
        category, labels = words.year, [str(first + offset) for offset in range(count)]
    else:
        category, labels = _topic(words, rng)
        labels = rng.sample(labels, min(count, len(labels)))

    is_printed = kind == "pie" or rng.random() < (0.3 if kind == "line" and has_legend else 0.75)
    is_percent = rng.random() < (0.7 if kind == "pie" else 0.25)
    tick = None if is_printed else rng.choice((2, 10) if is_percent else (2, 10, 20, 100, 200))
    columns = _values(kind, len(series), len(labels), tick, is_percent, rng)
    title = words.title.format(category=category, measure=measure) if rng.random() < 0.15 else None
    table = Table([(category, *series), *zip(labels, *columns, strict=True)], title)
    return Chart(kind, table, measure if has_legend else "", tick)


def _topic(words: Words, rng: Random) -> tuple[str, list[str]]:
    """Weighted by size, so that every label is about as common as any other."""
    return rng.choices(list(words.topics.items()), [len(labels) for labels in words.topics.values()])[0]


def _values(
    kind: ChartKind, series: int, count: int, tick: int | None, is_percent: bool, rng: Random
) -> list[list[str]]:
    are_parts = kind in ("pie", "stacked")
    least = 0.3 if are_parts else -0.6 if rng.random() < 0.2 else 0.08
    top = 10 ** rng.uniform(0.8, 2 if is_percent else 3.7) / (series if are_parts else 1)
    decimals = 0 if tick or top > 300 else rng.choice((1, 1, 2) if top < 15 else (0, 0, 1))
    columns = []
    for _ in range(series):
        shares = [rng.uniform(least, 1) for _ in range(count)]
        if tick:  # Never zero: a bar of no height shows nothing.
            values = [(round(share * (6 if are_parts else 12)) or 1) * tick / 2 for share in shares]
        else:
            values = [share * (100 / sum(shares) if kind == "pie" and is_percent else top) for share in shares]
        columns.append([f"{value:z.{decimals}f}" + "%" * is_percent for value in values])
    return columns


def fault_in(table: Table) -> str | None:
    """Why no chart can show this table in full."""
    if not table.has_entries or len({len(row) for row in table.rows}) > 1:
        return "is not a header above rows of the same length"
    if (len(table.rows) - 1) * (len(table.rows[0]) - 1) > MOST_VALUES:
        return f"has more than {MOST_VALUES} values"
    if len(table.rows[0]) - 1 > MOST_SERIES:
        return f"has more than {MOST_SERIES} columns of values"
    if len(table.rows[0]) > 2 and not all(table.rows[0][1:]):
        return "has a column without a name"
    for label, *cells in table.rows[1:]:
        if wrong := [cell for cell in cells if cell and value_of(cell) is None]:
            return f"has {wrong[0]!r} where a number belongs, in the row {label!r}"
    return None


def kinds_for(table: Table) -> list[ChartKind]:
    cells = [[value_of(cell) for cell in row[1:]] for row in table.rows[1:]]
    values = [[value or 0 for value in row] for row in cells]
    is_single = len(values[0]) == 1
    whole = sum(map(sum, values)) if is_single else max(map(sum, values))
    kinds: list[ChartKind] = ["bar", "horizontal", "line"] if is_single else ["grouped", "line"]
    # A pie shows nothing of the header but its second cell.
    if min(map(min, values)) >= SMALLEST_SLICE * whole > 0 and table.rows[0][1]:
        kinds.append("pie" if is_single else "stacked")
    return kinds
