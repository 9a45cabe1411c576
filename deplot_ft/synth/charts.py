"""What a chart says: invented from a word list, or taken from the user's table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice, pairwise
from random import Random

from babel.numbers import format_decimal

from deplot_ft.config import ChartKind
from deplot_ft.synth.words import Words
from deplot_ft.tables.delimited import with_point
from deplot_ft.tables.table import NO_HEADER, Table, is_data_row

MOST_VALUES = 200  # More do not stay legible at the model's patch count.
MOST_SERIES = 8  # Each needs a colour of its own.
SMALLEST_SLICE = 0.05  # Of a pie or a stack: room for its printed value.
ROUND = ("pie", "doughnut")
DICTIONARY_CHANCE = 0.6  # Words that go together can be guessed from each other, so most labels are not such.
BANDS_CHANCE, SLASH_CHANCE = 0.08, 0.06  # Labels such as "5-10 hours", and "Art/Design".
_NUMBER = re.compile(r"(-?)[$€£¥₩]?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+) ?%?")


@dataclass(frozen=True)
class Chart:
    kind: ChartKind
    table: Table
    measure: str = ""
    """The value axis's title, where the header names several series instead."""
    tick: int | None = None
    """If set, no value is printed, and each lies on a grid line this far apart or halfway between two."""
    are_percents_plain: bool = False
    """The target leaves out the % that the chart prints, so that its cells are numbers."""
    unit: str = ""
    source: str = ""
    """Lines of text that are drawn and are no part of the table."""
    locale: str = ""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """How the user's file wrote the numbers that have a decimal comma."""

    @property
    def text(self) -> str:
        return " ".join([self.table.to_text().replace("|", ""), self.measure, self.unit, self.source])

    def shown(self, number: str) -> str:
        """With the locale's decimal and thousands marks. The target keeps the plain number."""
        if self.spellings:
            return self.spellings.get(number, number.replace(".", ","))
        if not self.locale or not number:
            return number
        digits = number.removesuffix("%")
        decimals = "0" * len(digits.partition(".")[2])
        local = format_decimal(Decimal(digits), f"#,##0.{decimals}".rstrip("."), self.locale)
        return re.sub("[\u200e\u200f\u061c]", "", local).replace("\u202f", "\u00a0") + number[len(digits) :]

    @property
    def columns(self) -> list[list[str]]:
        return [list(column) for column in zip(*self.table.rows[1:], strict=True)][1:]

    @property
    def target(self) -> Table:
        """A pie has no axis on which to name its categories."""
        header, *rows = self.table.rows
        rows = [
            tuple(
                cell.removesuffix("%") if self.are_percents_plain and column else cell
                for column, cell in enumerate(row)
            )
            for row in rows
        ]
        return Table([("", *header[1:]) if self.kind in ROUND else header, *rows], self.table.title)


def value_of(cell: str) -> float | None:
    number = _NUMBER.fullmatch(cell) or _NUMBER.fullmatch(with_point(cell))
    return float(number[1] + number[2].replace(",", "")) if number else None


def invent_simple(words: Words, rng: Random) -> Chart:
    category, labels = _labels(words, rng.randint(3, 5), rng, longest_phrase=1)
    rows = [(label, str(rng.randint(5, 99))) for label in labels]
    return Chart("bar", Table([(category, _measure(words, rng)), *rows]))


def invent(kind: ChartKind, words: Words, rng: Random) -> Chart:
    measure, series = _measure(words, rng), []
    if kind in ("grouped", "stacked", "combo") or (kind == "line" and rng.random() < 0.4):
        count = 2 if kind == "combo" else rng.choice((2, 2, 3))
        is_free = _uses_dictionary(words, words.series, rng)
        series = _phrases(words, count, 1, rng) if is_free else rng.sample(rng.choice(words.series), count)

    most = 8 if series or kind in ROUND else 20
    count = rng.randint(7, most) if rng.random() < 0.2 else rng.randint(3, 5 if series else 6)
    is_sequence = bool(words.sequences) and rng.random() < (0.5 if kind in ("line", "combo") else 0.15)
    if is_sequence:
        category, sequence = rng.choice(words.sequences)
        labels = sequence[rng.randint(0, max(0, len(sequence) - count)) :][:count]
    else:
        category, labels = _labels(words, count, rng, rng.choice((1, 2, 3, 5) if kind == "horizontal" else (1, 1, 2)))

    is_printed = kind in (*ROUND, "combo") or rng.random() < (0.3 if kind == "line" and series else 0.8)
    is_percent = kind != "combo" and rng.random() < (0.7 if kind in ROUND else 0.3)
    tick = None if is_printed else rng.choice((2, 10) if is_percent else (2, 10, 20, 100, 200))
    columns = _values(kind, len(series) or 1, len(labels), tick, is_percent, rng)
    if kind == "combo":
        columns[1] = _values("line", 1, len(labels), None, True, rng)[0]
    elif not (is_sequence or series or kind == "line") and rng.random() < 0.5:
        columns[0].sort(key=lambda cell: -(value_of(cell) or 0))

    is_named_by_title = not series and rng.random() < 0.5  # As office programs draw one series.
    title = None
    if is_named_by_title or rng.random() < 0.35:
        is_free = _uses_dictionary(words, words.title, rng)
        title = _phrases(words, 1, 4, rng)[0] if is_free else words.title.format(category=category, measure=measure)
    header = (category if rng.random() < 0.4 else "", *(series or [measure]))
    if is_named_by_title and is_data_row((labels[0], columns[0][0])):
        header = NO_HEADER
    return Chart(
        kind,
        Table([header, *zip(labels, *columns, strict=True)], title),
        measure if series and kind != "combo" and rng.random() < 0.5 else "",
        tick,
        True,
        rng.choice(words.unit_lines) if words.unit_lines and not is_percent and rng.random() < 0.3 else "",
        words.source_line.format(*_phrases(words, 1, 2, rng)) if words.source_line and rng.random() < 0.25 else "",
        words.locale if rng.random() < 0.7 else "",
    )


def _uses_dictionary(words: Words, otherwise: object, rng: Random) -> bool:
    return bool(words.dictionary) and (not otherwise or rng.random() < DICTIONARY_CHANCE)


def _measure(words: Words, rng: Random) -> str:
    is_free = _uses_dictionary(words, words.measures, rng)
    return _phrases(words, 1, 3, rng)[0] if is_free else rng.choice(words.measures)


def _labels(words: Words, count: int, rng: Random, longest_phrase: int) -> tuple[str, list[str]]:
    """An axis's title, and up to so many labels for it."""
    topics = [*words.topics.items(), *words.names.items()]
    if _uses_dictionary(words, topics, rng):
        category, *labels = _phrases(words, 1, 1, rng) + _phrases(words, count, longest_phrase, rng)
        if rng.random() < BANDS_CHANCE:
            edges, unit = (
                sorted(rng.sample(range(0, 100, rng.choice((1, 2))), count + 1)),
                _phrases(words, 1, 1, rng)[0],
            )
            pattern = rng.choice(("{}-{}{}", "{}~{}{}", "{}-{} {}"))
            labels = [pattern.format(low, high, unit) for low, high in pairwise(edges)]
        return category, labels
    # A long list comes more often, but not so often that the short ones vanish.
    category, labels = rng.choices(topics, [min(len(labels), 40) for _, labels in topics])[0]
    # On the test side of a split, the axis cannot have its usual title.
    return category if words.topics else "", rng.sample(labels, min(count, len(labels)))


def _phrases(words: Words, count: int, longest: int, rng: Random) -> list[str]:
    lengths = [rng.randint(1, longest) for _ in range(count)]
    drawn = iter(rng.sample(words.dictionary, sum(lengths)))
    phrases = (("/" if rng.random() < SLASH_CHANCE else words.joiner).join(islice(drawn, length)) for length in lengths)
    return [phrase[0].upper() + phrase[1:] for phrase in phrases]


def _values(
    kind: ChartKind, series: int, count: int, tick: int | None, is_percent: bool, rng: Random
) -> list[list[str]]:
    are_parts = kind in (*ROUND, "stacked")
    least = (
        rng.choice((0.1, 0.3))
        if kind in ROUND
        else 0.3
        if are_parts
        else -0.6
        if kind != "combo" and rng.random() < 0.15
        else 0.03
    )
    top = 10 ** rng.uniform(0.8, 2 if is_percent else 4.7) / (series if are_parts else 1)
    decimals = 0 if tick or top > 300 else rng.choice((1, 1, 2) if top < 15 else (0, 0, 1, 1, 2))
    columns = []
    for _ in range(series):
        shares = [rng.uniform(least, 1) for _ in range(count)]
        if tick:  # Never zero: a bar of no height shows nothing.
            values = [(round(share * (6 if are_parts else 12)) or 1) * tick / 2 for share in shares]
        else:
            values = [share * (100 / sum(shares) if kind in ROUND and is_percent else top) for share in shares]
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
        kinds += ["pie", "doughnut"] if is_single else ["stacked"]
    if len(values[0]) == 2 and min(row[0] for row in values) >= 0:
        kinds.append("combo")
    return kinds
