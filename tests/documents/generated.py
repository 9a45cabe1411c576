"""Seeded Office files from three programs, each with the table that went into its chart.

`python -m tests.documents.generated COUNT` checks so many, a fifth of them also as LibreOffice saves them.
"""

import datetime
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from random import Random

import openpyxl
import pptx
import xlsxwriter
from openpyxl import chart as charts
from openpyxl.utils import get_column_letter, quote_sheetname
from pptx.chart import data as slide_data
from pptx.enum.chart import XL_CHART_TYPE

from deplot_ft.extract.search import Search

WORDS = ["North", "서울", "北京", "007", "1.10", "=A1", "R&D <x>", "it's", "a, b", "Köln", "50%", "TRUE", "Q1", "x y"]
SHEETS = ["Data", "My data", "it's", "자료", "2021", "a-b (c)"]
KINDS = ["column", "bar", "line", "area", "radar", "pie", "doughnut", "scatter"]


@dataclass
class Case:
    kind: str
    labels: list
    """For each point one, or an outer and an inner one."""
    names: list
    columns: list
    is_percent: bool
    hidden: set
    """Points."""
    is_across: bool
    corner: tuple
    sheet: str
    is_1904: bool
    only_first_has_labels: bool
    reference: str

    @classmethod
    def drawn(cls, rng, program):
        kind, count, is_sheet = rng.choice(KINDS), rng.randint(2, 9), program != "pptx"
        label_kinds = ["text", "text", "year", "date", "two", "none"][: 6 if is_sheet else 5]
        label_kind = "x" if kind == "scatter" else rng.choice(label_kinds)
        labels = {
            "text": lambda: [(word,) for word in rng.sample(WORDS, count)],
            "year": lambda: [(1990 + n,) for n in range(count)],
            "date": lambda: [(datetime.date(2021, 3, 5) + datetime.timedelta(9 * n),) for n in range(count)],
            "two": lambda: [(f"Group {n // 3}", word) for n, word in enumerate(rng.sample(WORDS, count))],
            "x": lambda: [(x / 8,) for x in sorted(rng.sample(range(-50, 50), count))],
            "none": lambda: [()] * count,
        }[label_kind]()
        series = 1 if kind == "pie" else rng.randint(1, 4)
        digits, size = rng.choice((0, 1, 3)), 10 ** rng.randint(1, 6)
        columns = [[round(rng.uniform(-0.2, 1) * size, digits) for _ in labels] for _ in range(series)]
        hidden = set(rng.sample(range(1, count), 1)) if is_sheet and count > 2 and rng.random() < 0.25 else set()
        if count > 3 and kind != "scatter" and rng.random() < 0.3:
            columns[-1][rng.randrange(1, count - 1)] = None
        names = [None] * series if is_sheet and rng.random() < 0.15 else rng.sample(WORDS, series)
        is_plain = label_kind == "two" or program != "xlsxwriter"
        return cls(
            *(kind, labels, names, columns, rng.random() < 0.2, hidden, rng.random() < 0.3),
            corner=(rng.randint(1, 4), rng.randint(1, 4)),
            sheet=rng.choice(SHEETS),
            is_1904=rng.random() < 0.2,
            only_first_has_labels=kind != "scatter" and rng.random() < 0.3,
            reference="range" if is_plain else rng.choice(("range", "range", "name", "areas")),
        )

    def expected(self):
        def number(value):
            scaled = Decimal(str(value)).scaleb(2 * self.is_percent).normalize()
            return f"{scaled + 0:f}" + "%" * self.is_percent

        def label(parts):
            return " ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in parts)

        shown = [point for point in range(len(self.labels)) if point not in self.hidden]
        rows = [
            (
                label(self.labels[point]) or str(place),
                *("" if c[point] is None else number(c[point]) for c in self.columns),
            )
            for place, point in enumerate(shown, start=1)
        ]
        return (("", *(name or f"Series {n}" for n, name in enumerate(self.names, start=1))), *rows)

    def place(self, point, line):
        """Row and column, from 1. Point -1 is the heading."""
        row, column = (line, point + 1) if self.is_across else (point + 1, line)
        return self.corner[0] + row, self.corner[1] + column

    def cells(self):
        levels = len(self.labels[0])
        for point, parts in enumerate(self.labels):
            for level, part in enumerate(parts):
                if level == levels - 1 or point % 3 == 0:
                    yield self.place(point, level), part, "yyyy-mm-dd" if isinstance(part, datetime.date) else "General"
        for line, (name, column) in enumerate(zip(self.names, self.columns, strict=True), levels):
            yield self.place(-1, line), name, "General"
            for point, value in enumerate(column):
                yield self.place(point, line), value, "0%" if self.is_percent else "General"

    def area(self, first_line, last_line, first=0, last=None):
        ends = self.place(first, first_line), self.place(len(self.labels) - 1 if last is None else last, last_line)
        return f"{quote_sheetname(self.sheet)}!" + ":".join(
            f"${get_column_letter(c)}${r}" for r, c in dict.fromkeys(ends)
        )

    def series(self):
        """Each one's name, labels and values, as references."""
        levels = len(self.labels[0])
        for number, name in enumerate(self.names):
            has_labels = levels and not (number and self.only_first_has_labels)
            line = levels + number
            yield name and self.area(line, line, -1, -1), has_labels and self.area(0, levels - 1), line

    @property
    def is_dated(self):
        return any(isinstance(part, datetime.date) for part in self.labels[0])


def with_xlsxwriter(case, file):
    with xlsxwriter.Workbook(file, {"date_1904": case.is_1904, "strings_to_formulas": False}) as book:
        sheet, chart = book.add_worksheet(case.sheet), book.add_chart({"type": case.kind})
        for (row, column), value, pattern in case.cells():
            sheet.write(row - 1, column - 1, value, book.add_format({"num_format": pattern}))
        for row, column in (case.place(point, 0) for point in case.hidden):
            hide = {"options": {"hidden": True}}
            sheet.set_column(column - 1, column - 1, **hide) if case.is_across else sheet.set_row(row - 1, **hide)
        for name, labels, line in case.series():
            values = case.area(line, line)
            if case.reference == "name":
                book.define_name(f"values_{line}", f"={values}")
                values = f"{quote_sheetname(case.sheet)}!values_{line}"
            elif case.reference == "areas":
                values = f"({case.area(line, line, 0, 0)},{case.area(line, line, 1)})"
            references = {"name": name, "categories": labels, "values": values}
            chart.add_series({key: f"={formula}" for key, formula in references.items() if formula})
        if case.is_dated and case.kind in ("line", "column"):
            chart.set_x_axis({"date_axis": True})
        sheet.insert_chart("T30", chart)


def with_openpyxl(case, file):
    book = openpyxl.Workbook()
    sheet, book.active.title = book.active, case.sheet
    book.epoch = datetime.datetime(1904, 1, 1) if case.is_1904 else book.epoch
    for (row, column), value, pattern in case.cells():
        cell = sheet.cell(row, column, value)
        cell.number_format, cell.data_type = pattern, "s" if isinstance(value, str) else cell.data_type
    for row, column in (case.place(point, 0) for point in case.hidden):
        (
            sheet.column_dimensions[get_column_letter(column)] if case.is_across else sheet.row_dimensions[row]
        ).hidden = True
    chart = getattr(charts, f"{'Bar' if case.kind == 'column' else case.kind.title()}Chart")()
    for number, (name, labels, line) in enumerate(case.series()):
        values = charts.data_source.NumDataSource(charts.data_source.NumRef(f=case.area(line, line)))
        labels = charts.data_source.AxDataSource(charts.data_source.NumRef(f=labels)) if labels else None
        data = {"xVal": labels, "yVal": values} if case.kind == "scatter" else {"cat": labels, "val": values}
        title = name and charts.series.SeriesLabel(charts.data_source.StrRef(name))
        chart.series.append(charts.series.Series(number, number, title, **data))
    sheet.add_chart(chart, "T30")
    book.save(file)


def with_pptx(case, file):
    pattern = "0%" if case.is_percent else "General"
    if case.kind == "scatter":
        data = slide_data.XyChartData()
        for name, column in zip(case.names, case.columns, strict=True):
            series = data.add_series(name)
            for (x,), y in zip(case.labels, column, strict=True):
                series.add_data_point(x, y)
        case.is_percent = False  # Its one format would be that of the x values too.
    else:
        data = slide_data.CategoryChartData(number_format=pattern)
        for point, (first, *inner) in enumerate(case.labels):
            if not inner or point % 3 == 0:
                category = data.add_category(first)
            for word in inner:
                category.add_sub_category(word)
        for name, column in zip(case.names, case.columns, strict=True):
            data.add_series(name, column)
    kinds = {"column": "COLUMN_STACKED", "bar": "BAR_CLUSTERED", "scatter": "XY_SCATTER"}
    deck, kind = pptx.Presentation(), XL_CHART_TYPE[kinds.get(case.kind, case.kind.upper())]
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(kind, 0, 0, 6 * 10**6, 4 * 10**6, data)
    deck.save(file)


PROGRAMS = {"xlsxwriter": (with_xlsxwriter, "xlsx"), "openpyxl": (with_openpyxl, "xlsx"), "pptx": (with_pptx, "pptx")}


def write(folder, seeds):
    """Each file, with the rows that it must give."""
    expected = {}
    for seed in seeds:
        program = list(PROGRAMS)[seed % 3]
        (writer, suffix), case = PROGRAMS[program], Case.drawn(Random(seed), program)
        writer(case, file := folder / f"{seed}-{program}.{suffix}")
        expected[file] = case.expected()
    return expected


def saved_again(files, folder, program="soffice"):
    for suffix in {file.suffix for file in files}:
        alike = [file for file in files if file.suffix == suffix]
        for start in range(0, len(alike), 100):
            words = [f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", suffix[1:]]
            subprocess.run(
                [program, *words, "--outdir", folder, *alike[start : start + 100]], check=True, capture_output=True
            )
    return [folder / file.name for file in files]


def outcome(file, rows, has_formats=True):
    """LibreOffice saves a slide's chart without its number formats, so there only the numbers can be the same."""
    charts = list(Search().through([file]).charts.values())
    if len(charts) != 1 or charts[0].flags:
        return "not exact"
    read, written = (
        [[c if has_formats else unformatted(c) for c in row] for row in t] for t in (charts[0].table.rows, rows)
    )
    return "right" if read == written else "wrong"


def unformatted(cell):
    with suppress(ValueError):
        return str((datetime.date.fromisoformat(cell) - datetime.date(1899, 12, 30)).days)
    with suppress(ArithmeticError):
        return f"{Decimal(cell[:-1]).scaleb(-2).normalize():f}" if cell.endswith("%") else cell
    return cell


def outcomes_when_saved_again(expected, folder, program="soffice"):
    files = zip(saved_again(list(expected), folder, program), expected.values(), strict=True)
    return {file: outcome(file, rows, file.suffix != ".pptx") for file, rows in files}


def main(count):
    with tempfile.TemporaryDirectory() as name:
        expected = write(Path(name), range(1000, 1000 + count))
        as_written = {file: outcome(file, rows) for file, rows in expected.items()}
        again = outcomes_when_saved_again(dict(list(expected.items())[: count // 5]), Path(name, "again"))
    for title, outcomes in (("As written", as_written), ("Saved again", again)):
        wrong = [file.name for file, result in outcomes.items() if result == "wrong"]
        print(title, dict(Counter(outcomes.values())), *wrong[:20])


if __name__ == "__main__":
    main(int(sys.argv[1]))
