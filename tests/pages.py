"""Reports and charts that tests search, and a browser."""

import io

import numpy as np
import openpyxl
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

PROSE = "The harvest was larger than in any year since the orchard began to keep its books, and prices held up well."


def draw_chart(axes, kind):
    values, labels = [4, 9, 6, 7, 2], ["Oslo", "Lima", "Cairo", "Delhi", "Rome"]
    if kind == "pie":
        axes.pie(values, labels=labels)
    else:
        getattr(axes, kind)(labels, values)
    axes.set_title(f"Visitors ({kind})")


def add_prose(figure, top, lines=9):
    figure.text(0.08, top, "\n".join([PROSE] * lines), va="top", size=9)


def add_table(figure, place):
    axes = figure.add_axes(place)
    axes.set_axis_off()
    axes.table(np.arange(100, 124).reshape(6, 4), colLabels=list("ABCD"), colColours=["#ccd"] * 4, loc="center")


def png_of(figure):
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def index_of(out):
    """The filled rows of the workbook's first sheet, below its header."""
    return [row for row in openpyxl.load_workbook(out / "tables.xlsx").active.values if any(row)][1:]


@pytest.fixture
def chart_png():
    def draw(kind="bar"):
        draw_chart((figure := Figure((5, 3.4))).add_subplot(), kind)
        return png_of(figure)

    return draw


@pytest.fixture
def report_pages():
    """Prose and a ruled table; two panels side by side; a pie between paragraphs."""
    pages = [Figure((8.27, 11.69)) for _ in range(3)]
    for page in pages:
        add_prose(page, 0.95)
        add_prose(page, 0.25)
    add_table(pages[0], (0.1, 0.4, 0.8, 0.3))
    draw_chart(pages[1].add_axes((0.1, 0.45, 0.35, 0.22)), "bar")
    draw_chart(pages[1].add_axes((0.58, 0.45, 0.35, 0.22)), "plot")
    draw_chart(pages[2].add_axes((0.3, 0.4, 0.4, 0.3)), "pie")
    return pages


@pytest.fixture
def vector_report(tmp_path, report_pages):
    with PdfPages(tmp_path / "report.pdf") as pdf:
        for page in report_pages:
            pdf.savefig(page, dpi=150)
    return tmp_path / "report.pdf"


@pytest.fixture
def report(report_pages, request):
    """Its charts are bitmaps, so they go to the model."""
    for axes in (*report_pages[1].axes, *report_pages[2].axes):
        axes.set_rasterized(True)
    return request.getfixturevalue("vector_report")


@pytest.fixture
def predict(cli, trained):
    return lambda *words: cli("predict", "--model", trained, *words)


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    from tests.helpers import require_programs

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require_programs("chromium")[0])
