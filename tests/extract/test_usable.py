"""What a measured chart carries to the journal, the workbook, the review and Python; and when it may be trained on."""

import json
import zipfile
from datetime import datetime

import openpyxl
import pandas
import pytest
from matplotlib.figure import Figure

import deplot_ft
from deplot_ft import Chart
from deplot_ft.documents.chart import FLAGS
from deplot_ft.extract import thumbnails
from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.extract.workbook import TABLE_ROW, WorkbookWriter
from deplot_ft.sources.find import open_records
from deplot_ft.support.errors import BadInput
from deplot_ft.tables import Table
from tests.pages import index_of


def chart_of(labels, name="a", **known):
    return Chart(name=name, table=Table([("", "v"), *((label, "1") for label in labels)]), origin="file", **known)


def written(path, *charts):
    with ResultsFolder.claimed(path) as folder:
        for chart in charts:
            folder.add(chart, None)
        return WorkbookWriter(folder).write()


def labels_in(sheet):
    return [row[0] for row in sheet.iter_rows(min_row=TABLE_ROW + 2)]


@pytest.mark.parametrize(
    ("labels", "dates", "pattern"),
    [
        (["2010-11", "2010-12"], [(2010, 11, 1), (2010, 12, 1)], "yyyy-mm"),
        (["2020-02-29", "2020-03-01"], [(2020, 2, 29), (2020, 3, 1)], "yyyy-mm-dd"),
        (["2020-04-15 07:00"], [(2020, 4, 15, 7)], "yyyy-mm-dd hh:mm"),
    ],
)
def test_dates_are_dates(tmp_path, labels, dates, pattern):
    chart, dates = chart_of(labels), [datetime(*date) for date in dates]
    column = chart.to_pandas().iloc[:, 0]
    assert pandas.api.types.is_datetime64_dtype(column) and list(column) == dates
    cells = labels_in(openpyxl.load_workbook(written(tmp_path, chart)).worksheets[1])
    assert [(cell.value, cell.number_format) for cell in cells] == [(date, pattern) for date in dates]


@pytest.mark.parametrize("labels", [["2009-10", "2010-11"], ["2020-1", "2020-2"], ["2020-04", "Total"], ["2021-02-30"]])
def test_what_only_looks_like_dates_stays_text(labels):
    assert list(chart_of(labels).to_pandas().iloc[:, 0]) == labels


def test_a_date_that_excel_cannot_hold_stays_text_there(tmp_path):
    sheet = openpyxl.load_workbook(written(tmp_path, chart_of(["1899-12", "1900-03"]))).worksheets[1]
    assert [cell.value for cell in labels_in(sheet)] == ["1899-12", datetime(1900, 3, 1)]


def test_the_workbook_explains_every_flag(tmp_path):
    written(tmp_path, *(chart_of("x", flag, flags=(flag,)) for flag in FLAGS))
    assert {row[0]: row[5] for row in index_of(tmp_path)} == FLAGS


def test_a_picture_is_shrunk_once_and_again_when_it_changes(tmp_path, chart_png, monkeypatch):
    def pictures():
        with zipfile.ZipFile(written(tmp_path)) as archive:
            return [archive.read(name) for name in archive.namelist() if "media" in name]

    written(tmp_path, chart_of("x", "a", picture=chart_png("bar")), chart_of("x", "b", picture=chart_png("pie")))
    before, loaded, load_image = pictures(), [], thumbnails.load_image
    monkeypatch.setattr(thumbnails, "load_image", lambda file: loaded.append(file.name) or load_image(file))
    (tmp_path / "b.png").write_bytes(chart_png("plot"))
    after = pictures()
    assert (loaded, after[0] == before[0], after[1] == before[1]) == (["b.png"], True, False)


def test_an_earlier_readers_tables_are_doubted_and_read_again_but_edits_stay(cli, vector_report, tmp_path):
    cli("predict", vector_report, "--out", out := tmp_path / "out").succeeded()
    journal = out / "predictions.jsonl"
    right = [json.loads(line) for line in journal.read_text().splitlines()]
    wrong = [["", ""], ["Oslo", "400"]]
    journal.write_text("".join(json.dumps(row | {"reader": "drawing-1", "rows": wrong}) + "\n" for row in right))
    for row in right:
        (out / f"{row['name']}.csv").write_text(",\nOslo,400\n")
    (out / f"{right[0]['name']}.csv").write_text(",\nOslo,41\n")
    with pytest.raises(BadInput, match="no accepted picture"):
        open_records(out)
    written(out)
    assert ["An earlier release" in row[5] for row in index_of(out)] == [True] * 3

    assert "Read 2 charts" in cli("predict", vector_report, "--out", out).succeeded().err
    folder = ResultsFolder(out)
    tables = [list(map(list, folder.table(folder.at(row["name"])).rows)) for row in right]
    assert tables == [[["", ""], ["Oslo", "41"]], right[1]["rows"], right[2]["rows"]]
    assert [bool(row[5]) for row in index_of(out)] == [True, False, False]


def test_a_flagged_chart_is_never_trained_on(cli, tmp_path):
    axes = (figure := Figure((5, 3.4))).add_subplot()
    axes.bar_label(axes.bar(["Oslo", "Lima", "Rome", "Graz"], (4, 9, 6, 5)), ["8", "1", "2", "7"])
    figure.savefig(file := tmp_path / "report.pdf")
    (chart,) = deplot_ft.read(file)
    assert chart.origin == "drawing" and chart.flags
    cli("check", "--data", file).refused("0 of them can be trained on")


def test_a_charts_heading_and_unit_reach_python_the_journal_and_the_workbook(cli, tmp_path):
    axes = (figure := Figure((5, 3.4))).add_subplot(title="Visitors by city", ylabel="Thousands")
    axes.bar(["Oslo", "Lima", "Rome"], (4, 9, 6))
    figure.savefig(file := tmp_path / "report.pdf")
    (chart,) = deplot_ft.read(file)
    cli("predict", file, "--out", out := tmp_path / "out").succeeded()
    line, (row,) = json.loads((out / "predictions.jsonl").read_text()), index_of(out)
    sheet, stored = openpyxl.load_workbook(out / "tables.xlsx").worksheets[1], ResultsFolder(out).at(chart.name).chart
    told = {(chart.title, chart.unit), (line["title"], line["unit"]), (row[1], row[6]), (stored.title, stored.unit)}
    assert told == {("Visitors by city", "Thousands")}
    assert (sheet["A1"].value, sheet["A4"].value) == ("Visitors by city", "Unit: Thousands")
