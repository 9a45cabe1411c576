"""Random figures with known tables, and how much of such a table a measurement got right."""

import math
import random
import re
from dataclasses import dataclass, replace

import numpy as np

KINDS = ("bars", "grouped", "stacked", "lying", "negative", "lines", "area", "points", "pie", "log", "dates", "two")
KINDS += ("percent", "large")
PLACES = ["Oslo", "Lima", "Cairo", "Quito", "Dakar", "Hanoi", "Perth", "Tunis", "Sofia", "Accra", "Osaka", "Delhi"]
NAMES = ["Wheat", "Barley", "Rice", "Maize", "Oats", "Millet", "Lentils", "Soy", "Cotton", "Cocoa"]
TOLERANCE = 0.01


@dataclass
class Figure:
    kind: str
    labels: list
    series: dict[str, list[float]]
    """Of the kind `two`, the first has bars on the left axis, and the second a line on the right one."""
    title: str
    inches: tuple[float, float]
    style: int
    """For each program to choose its looks by."""
    locale: str = "en"
    """Of the numbers on its value axis."""
    note: str = ""
    """A text that points at one of its values."""
    highlighted: int | None = None
    """The bar that has a colour of its own."""
    neighbour: "Figure | None" = None
    """A second panel."""

    @classmethod
    def random(cls, seed):
        rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
        count, year = rng.randint(3, 8), rng.randint(1960, 2000)
        labels = {
            "lines": list(range(year, year + rng.randint(5, 25))),
            "points": sorted(number / 10 for number in rng.sample(range(1000), 4 * count)),
            "dates": [f"{year + month // 12}-{month % 12 + 1:02}-01" for month in range(rng.randint(50, 120))],
        }
        labels = labels.get("lines" if kind in ("area", "log") else kind, rng.sample(PLACES, count))
        is_single = kind in ("bars", "pie", "large")
        names = rng.sample(NAMES, 1 if is_single else 2 if kind == "two" else rng.randint(2, 3))
        top = {"percent": 90, "large": 8e6}.get(kind, rng.choice([0.8, 9, 45, 300, 7000]))
        low = -0.7 if kind == "negative" else 0.1
        series = {name: [float(f"{top * rng.uniform(low, 1):.3g}") for _ in labels] for name in names}
        if kind == "log":
            series = {name: [float(f"{10 ** rng.uniform(0, 4):.3g}") for _ in labels] for name in names}
        if kind == "two":
            series[names[1]] = [round(value / 20, 6) for value in series[names[1]]]
        size = round(rng.uniform(4.5, 7), 1), round(rng.uniform(3, 4.5), 1)
        return cls(kind, labels, series, rng.choice(["", "Harvest by place"]), size, rng.randrange(1000))

    @classmethod
    def varied(cls, seed):
        """By chance with a second panel, an offset, a locale, a note or a highlighted bar."""
        rng, figure = random.Random(f"varied {seed}"), cls.random(seed)
        if figure.kind in ("lines", "points", "dates") and rng.random() < 0.4:
            offset = 10 ** (math.ceil(math.log10(max(map(max, figure.series.values())))) + rng.randint(1, 4))
            figure.series = {name: [offset + value for value in own] for name, own in figure.series.items()}
        if figure.kind not in ("pie", "log", "percent", "two"):
            figure.locale = rng.choice(["en", "en", "en", "de", "fr"])
        if figure.kind != "pie" and rng.random() < 0.25:
            figure.note = rng.choice(["Drought", "New tariff", "Record in 2019"])
        if figure.kind in ("bars", "large") and rng.random() < 0.5:
            figure.highlighted = rng.randrange(len(figure.labels))
        if rng.random() < 0.25:
            other = cls.random(rng.randrange(10**9))
            figure.neighbour = replace(other, inches=figure.inches, style=figure.style, title="Yield by place")
        return figure

    @property
    def panels(self):
        return [self, self.neighbour] if self.neighbour else [self]

    @property
    def noted(self):
        """The row and the value that its note points at."""
        row = self.style % len(self.labels)
        return row, next(iter(self.series.values()))[row]

    @property
    def rows(self):
        """A pie prints no values, so it shows only shares."""
        columns = [[100 * v / sum(own) for v in own] if self.kind == "pie" else own for own in self.series.values()]
        return [["", *self.series], *([str(cell) for cell in row] for row in zip(self.labels, *columns, strict=True))]

    def score(self, table):
        return right_values(self.rows, table.rows if table else [], self.kind == "log")

    def is_all_in(self, table):
        """Whether the table has every value right, and nothing else."""
        right, total = self.score(table)
        return right == total == sum(bool(cell) for row in table.rows[1:] for cell in row[1:])


def right_values(true, measured, is_log=False):
    """How many values are in the right row and series, and within 1% of their series' range; and of how many.

    No axis is shorter than the range of a series on it. Series without names are matched in their order.
    """
    header, *body = true
    level = (lambda value: math.log10(max(value, 1e-9))) if is_log else float
    right = total = 0
    for column, name in enumerate(header[1:], start=1):
        wanted = [(row[0], level(float(row[column]))) for row in body if row[column]]
        total += len(wanted)
        if (own := _column(header, measured, column, name)) is None:
            continue
        found = [(row[0], level(float(row[own]))) for row in measured[1:] if row[own]]
        reach = TOLERANCE * np.ptp([value for _, value in wanted])
        places = sorted({place for row in body if (place := _place(row[0])) is not None})
        near = min(0.4 * np.median(np.diff(places)), TOLERANCE * np.ptp(places)) if places[1:] else 0
        for label, value in wanted:
            right += any(abs(value - other) <= reach and _is_same(label, text, near) for text, other in found)
    return right, total


def _column(header, measured, column, name):
    names = list(measured[0]) if measured else []
    if len(header) == len(names) and (len(names) == 2 or not name):
        return column
    return names.index(name, 1) if name in names[1:] else None


def _place(label):
    """A number, or an ISO date in years."""
    if date := re.fullmatch(r"(\d{4})-(\d\d)(?:-(\d\d))?", label):
        return int(date[1]) + (int(date[2]) - 1) / 12 + (int(date[3] or 1) - 1) / 365
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else None


def _is_same(label, other, near):
    one, two = _place(label), _place(other)
    return label == other or (one is not None and two is not None and abs(one - two) <= near)
