"""Vector charts are measured from their paths. figures/ was drawn by scripts/benchmarks/figure_programs.py."""

import json
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from matplotlib.figure import Figure as Canvas
from PIL import Image

import deplot_ft
from deplot_ft.documents.pdf.file import find_charts
from deplot_ft.sources.find import open_records
from deplot_ft.support import limits
from scripts.benchmarks.figure_programs import with_matplotlib
from tests.figures import KINDS, Figure
from tests.pages import add_prose, add_table, draw_chart

VISITORS = [("Oslo", "4"), ("Lima", "9"), ("Cairo", "6"), ("Delhi", "7"), ("Rome", "2")]


@pytest.fixture
def measure(tmp_path):
    def saved_and_read(canvas):
        canvas.savefig(tmp_path / "figure.pdf")
        return deplot_ft.read(tmp_path / "figure.pdf", model=tmp_path / "absent")

    return saved_and_read


def assert_all_right(file, figure):
    ((_, chart),) = find_charts(file, None)
    right, total = figure.score(chart.table)
    assert (right, chart.flags, len(chart.points)) == (total, (), total)


@pytest.mark.parametrize("seed", range(len(KINDS)), ids=KINDS)
def test_every_kind_is_measured(seed, tmp_path):
    with_matplotlib({tmp_path / "figure.pdf": Figure.random(seed)})
    assert_all_right(tmp_path / "figure.pdf", Figure.random(seed))


@pytest.mark.parametrize("file", sorted((Path(__file__).parent / "figures").iterdir()), ids=lambda file: file.stem)
def test_other_programs_figures_are_measured(file):
    assert_all_right(file, Figure.random(int(file.stem.rpartition("-")[2])))


def test_the_score_counts_a_value_in_the_wrong_row_or_series_as_wrong():
    figure = Figure("grouped", ["a", "b"], {"x": [1, 2], "y": [3, 4]}, "", (1, 1), 0)
    tables = ("| x | y\na | 1 | 3\nb | 2 | 4", "| y | x\na | 1 | 3\nb | 2 | 4", "| x | y\nb | 1 | 3\na | 2 | 4")
    assert [figure.score(deplot_ft.Table.from_text(f" {text}")) for text in tables] == [(4, 4), (0, 4), (0, 4)]


def test_a_report_needs_no_model_and_its_points_lie_on_its_marks(cli, vector_report, tmp_path):
    words = ("predict", vector_report, "--model", tmp_path / "absent", "--out", (out := tmp_path / "out"))
    cli(*words).succeeded()
    bars, line, pie = map(json.loads, (out / "predictions.jsonl").read_text().splitlines())
    assert [(row["origin"], row["flags"], row["exact"]) for row in (bars, line, pie)] == [("drawing", [], False)] * 3
    assert (bars["title"], [tuple(row) for row in bars["rows"][1:]]) == ("Visitors (bar)", VISITORS)
    assert line["rows"][1:] == bars["rows"][1:] and ["Lima", "32.1"] in pie["rows"]
    picture = Image.open(out / line["image"])
    assert {picture.getpixel((x * picture.width, y * picture.height)) for x, y in line["points"]} == {(31, 119, 180)}
    assert "Read 0 charts" in cli(*words).succeeded().err


def test_reports_are_training_data(cli, vector_report, trained):
    (canvas := Canvas()).subplots().plot(np.sin(np.arange(300) / 9))  # Its rows have no labels for a model to read.
    canvas.savefig(vector_report.parent / "wave.pdf")
    records = open_records(vector_report.parent)
    assert [record.name for record in records] == ["report.pdf-p2-1", "report.pdf-p2-2", "report.pdf-p3-1"]
    assert list(records[0].references()[0].rows[1:]) == VISITORS and min(records[0].load_image().size) > 600
    checked = cli("check", "--data", vector_report.parent, "--model", trained, "--max-tokens", 1024).succeeded()
    assert "4 charts that could be measured, and 3 of them" in checked.err
    cli("check", "--data", vector_report.parent / "wave.pdf", "--model", trained).refused("0 of them", "review")


def test_a_printed_value_wins_and_one_that_does_not_fit_is_flagged(measure):
    axes = (canvas := Canvas()).subplots()
    texts = axes.bar_label(axes.bar(["a", "b", "c"], [1234.56, 2345.67, 3456.78]), fmt="%.2f")
    (chart,) = measure(canvas)
    assert ([row[1] for row in chart.table.rows[1:]], chart.flags) == (["1234.56", "2345.67", "3456.78"], ())
    for text in texts:
        text.set_text("77")
    assert measure(canvas)[0].flags == ("printed_differs",)


def test_bars_without_an_axis_are_scaled_by_their_printed_values(measure):
    axes = (canvas := Canvas()).subplots()
    axes.bar_label(axes.bar(*zip(*((name, int(value)) for name, value in VISITORS), strict=True)))
    axes.set_yticks([])
    assert list(measure(canvas)[0].table.rows[1:]) == VISITORS


def test_marks_that_fit_no_series_are_flagged(measure):
    axes = (canvas := Canvas()).subplots()
    axes.bar(["a", "b", "c", "d"], [5, 2, 3, 10], bottom=[0, 5, 7, 0])  # A waterfall.
    assert "unmeasured_marks" in measure(canvas)[0].flags


@pytest.mark.parametrize("turn", [90, 270])
def test_a_figure_on_its_side_is_set_upright(turn, tmp_path):
    draw_chart((canvas := Canvas((5, 4))).subplots(), "bar")
    canvas.savefig(tmp_path / "upright.pdf")
    source, document = pdfium.PdfDocument(tmp_path / "upright.pdf"), pdfium.PdfDocument.new()
    figure, page = source.page_as_xobject(0, document).as_pageobject(), document.new_page(600, 800)
    figure.transform(pdfium.PdfMatrix().translate(-180, -144).rotate(turn, ccw=True).translate(250, 300))
    page.insert_obj(figure)
    page.gen_content()
    document.save(tmp_path / "turned.pdf")
    (upright,), (turned,) = (deplot_ft.read(tmp_path / f"{name}.pdf") for name in ("upright", "turned"))
    assert list(turned.table.rows[1:]) == VISITORS
    one, other = (np.asarray(deplot_ft.Record(c.picture, "").load_image().resize((40, 30))) for c in (upright, turned))
    assert np.abs(one.astype(int) - other).mean() < 4


def test_each_panel_is_a_chart_with_its_own_title_and_a_table_is_none(measure):
    canvas = Canvas((8.27, 11.69))
    for number, axes in enumerate(canvas.subplots(2, 2, gridspec_kw={"bottom": 0.55, "hspace": 0.4}).flat):
        axes.plot([2001, 2002, 2003, 2004], [1, 3, 2, 4 + number])
        axes.set(title=f"Panel {number}", xticks=[2001, 2002, 2003, 2004])
    add_table(canvas, (0.1, 0.25, 0.8, 0.25))
    add_prose(canvas, 0.2)
    found = [(chart.title, chart.table.rows[0][0], chart.table.rows[-1]) for chart in measure(canvas)]
    assert found == [(f"Panel {number}", "", ("2004", str(4 + number))) for number in range(4)]


def test_a_page_with_too_many_paths_is_still_searched(vector_report, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PATH_POINTS", 10)
    assert [(page, chart.table) for page, chart in find_charts(vector_report, None)] == [(2, None)] * 2 + [(3, None)]
