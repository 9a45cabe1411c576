"""A table from an Office file is what its chart shows, or is not called exact."""

import datetime
import io
import re
import zipfile

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from PIL import Image
from pptx.chart.data import BubbleChartData, CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

import deplot_ft
from deplot_ft import BadInput
from deplot_ft.extract.search import Search, picture
from deplot_ft.support import limits
from deplot_ft.tables.read import read_table
from tests.documents import generated
from tests.helpers import require_programs

CITIES = [["City", "Sales"], ["Oslo", 3], ["Lima", 5], ["Rome", 8]]
SALES = {"name": "=Sheet1!$B$1", "categories": "=Sheet1!$A$2:$A$4", "values": "=Sheet1!$B$2:$B$4"}
SHOWN = "|Sales / Oslo|3 / Lima|5 / Rome|8"


@pytest.fixture
def book(tmp_path):
    def write(rows=CITIES, series=(SALES,), kind="column", then=lambda book, sheet, chart: None, **options):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", options) as made:
            sheet, chart = made.add_worksheet(), made.add_chart({"type": kind})
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            for each in series:
                chart.add_series(each)
            then(made, sheet, chart)
            sheet.insert_chart("H2", chart)
        return tmp_path / "book.xlsx"

    return write


def rewrite(file, part, pattern, replacement):
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    (name,) = [name for name in parts if re.search(part, name)]
    text, count = re.subn(pattern, replacement, parts[name].decode(), count=1, flags=re.DOTALL)
    assert count
    with zipfile.ZipFile(file, "w") as archive:
        for each, content in (parts | {name: text}).items():
            archive.writestr(each, content)
    return file


def shown(file):
    (chart,) = deplot_ft.read(file, model="absent")
    assert (chart.origin, chart.flags) == ("file", ())
    return " / ".join("|".join(row) for row in chart.table.rows)


def slide_of(deck):
    return deck.slides.add_slide(deck.slide_layouts[6])


def add_bars(slide):
    data = CategoryChartData()
    data.categories = ["Oslo", "Lima", "Rome"]
    data.add_series("Sales", (3, 5, 8))
    return slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 10**6, 10**6, data)


def test_each_generated_chart_gives_the_data_that_went_in(tmp_path):
    expected = generated.write(tmp_path, range(150))
    assert [file.name for file, rows in expected.items() if generated.outcome(file, rows) != "right"] == []


@pytest.mark.slow
def test_none_is_wrong_once_libreoffice_has_saved_it(tmp_path):
    expected = generated.write(tmp_path, range(45))
    outcomes = generated.outcomes_when_saved_again(expected, tmp_path / "again", *require_programs("soffice"))
    assert [file.name for file, outcome in outcomes.items() if outcome == "wrong"] == []
    assert list(outcomes.values()).count("right") >= 40  # It drops a series that is on a defined name.


def test_a_changed_cell_wins_over_the_charts_copy(book):
    changed = openpyxl.load_workbook(file := book())
    changed.active["B2"] = 999
    changed.save(file)
    assert shown(file) == SHOWN.replace("3", "999")


def test_formulas_that_were_never_calculated_are_named(book, cli):
    file = book([CITIES[0], *([city, f"={value}+0"] for city, value in CITIES[1:])])
    cli("predict", file).refused("book.xlsx", "never calculated")
    with pytest.raises(BadInput, match="formula without a saved value"):
        read_table(file)


def test_a_result_that_a_script_supplied_is_given_and_is_not_exact(book, cli):
    finished = cli(
        "predict", book(then=lambda _, sheet, __: sheet.write_formula("B2", "=1+1", None, 3)), "--format", "jsonl"
    )
    assert (finished.json["exact"], finished.json["flags"], finished.json["rows"][1]) == (
        False,
        ["inexact"],
        ["Oslo", "3"],
    )
    assert "book.xlsx" in finished.err and "may change when the file is opened" in finished.err


@pytest.mark.parametrize(
    "references",
    [
        {"values": "=Sheet1!Amounts"},
        {"values": "=book.xlsx!amounts"},
        {"values": "=(Sheet1!$B$2,Sheet1!$B$3:$B$4)"},
        {"values": "=Sheet1!Cities[Sales]"},
        {"values": "=Sheet1!$B:$B", "categories": "=Sheet1!$A:$A"},
    ],
    ids=str,
)
def test_every_way_to_name_cells(book, references):
    def name_them(made, sheet, _):
        made.define_name("Amounts", "=Sheet1!$B$2:$B$4")
        sheet.add_table("A1:B4", {"name": "Cities", "columns": [{"header": name} for name in CITIES[0]]})

    assert shown(book(series=[SALES | references], then=name_them)) == SHOWN


def test_a_range_that_must_be_calculated_is_named(book, cli):
    growing = lambda made, *_: made.define_name("Amounts", "=OFFSET(Sheet1!$B$2,0,0,3)")  # noqa: E731
    cli("predict", book(series=[SALES | {"values": "=Sheet1!Amounts"}], then=growing)).refused("Sheet1!Amounts")


def test_hidden_cells_are_left_out_unless_the_chart_plots_them(book):
    def hide(_, sheet, chart):
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})

    rows, series = [[*row, 1] for row in CITIES], [SALES, {"values": "=Sheet1!$C$2:$C$4"}]
    assert shown(book(rows, series, then=hide)) == "|Sales / Oslo|3 / Rome|8"
    all_shown = shown(book(rows, series, then=lambda *parts: (hide(*parts), parts[2].show_hidden_data())))
    assert all_shown == "|Sales|Series 2 / Oslo|3|1 / Lima|5|1 / Rome|8|1"


def test_unnamed_series_share_the_first_ones_rows_under_the_axis_title(book):
    series = [{"categories": SALES["categories"], "values": SALES["values"]}, {"values": SALES["values"]}]
    titled = book(series=series, then=lambda _, __, chart: chart.set_x_axis({"name": "City"}))
    assert shown(titled) == "City|Series 1|Series 2 / Oslo|3|3 / Lima|5|5 / Rome|8|8"


def test_thousands_of_labels_on_two_levels(book):
    rows = [[f"G{n // 2}" * (n % 2 == 0), f"H{n % 2}", n] for n in range(3000)]
    file = book(rows, [{"categories": "=Sheet1!$A$1:$B$3000", "values": "=Sheet1!$C$1:$C$3000"}])
    assert shown(file).endswith("G1499 H0|2998 / G1499 H1|2999")


@pytest.mark.parametrize(
    ("labels", "axis", "first"),
    [
        ([44260, 44261, 44262], {"date_axis": True}, "2021-03-05"),
        ([2000, 2005, 2010], {"date_axis": True, "num_format": "0"}, "2000"),
        ([2000, 2005, 2010], {"date_axis": True}, "2000"),
        ([44197, 44228, 44256], {"date_axis": True, "num_format": "mmm yyyy"}, "Jan 2021"),
        ([44260, 44261, 44262], {"num_format": "mmm yyyy"}, "2021-03-05"),
        ([44260, 44261, 44262], {"num_format": "[$-F800]dddd, mmmm dd, yyyy"}, "2021-03-05"),
        ([2019, 2020, 2021], {"num_format": "G/표준"}, "2019"),
        ([0.25, 0.5, 0.75], {"num_format": "[$-412]AM/PM h:mm"}, "오전 6:00"),
        (["007", "1.10", "3"], {}, "007"),
    ],
)
def test_labels_are_as_their_axis_shows_them(book, labels, axis, first):
    def format_axes(_, __, chart):
        chart.set_x_axis(axis)
        chart.set_y_axis({"num_format": "0%"})

    file = book([CITIES[0], *([label, 0.1] for label in labels)], kind="line", then=format_axes)
    assert shown(file).split(" / ")[1] == f"{first}|10%"


def test_x_values_are_not_rounded(book):
    whole = lambda _, __, chart: chart.set_x_axis({"num_format": "0"})  # noqa: E731
    assert (
        shown(book([CITIES[0], [0.6, 3], [1.2, 5], [1.4, 8]], kind="scatter", then=whole))
        == "|Sales / 0.6|3 / 1.2|5 / 1.4|8"
    )


def test_a_bubble_chart_gives_x_y_and_size(tmp_path):
    deck, data = pptx.Presentation(), BubbleChartData()
    data.add_series("Towns").add_data_point(1.5, 2, 30)
    slide_of(deck).shapes.add_chart(XL_CHART_TYPE.BUBBLE, 0, 0, 10**6, 10**6, data)
    deck.save(tmp_path / "deck.ppsx")
    assert shown(tmp_path / "deck.ppsx") == "|Towns|Towns size / 1.5|2|30"


def test_a_slides_chart_without_a_copy_takes_its_embedded_workbook(tmp_path):
    add_bars(slide_of(deck := pptx.Presentation()))
    deck.save(file := tmp_path / "deck.potx")
    assert shown(rewrite(file, r"charts/chart\d+.xml$", "<c:numCache>.*</c:numCache>", "")) == SHOWN


def test_a_chart_past_the_limit_fails_the_command(book, cli, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHART_VALUES", 2)
    cli("predict", book()).refused("book.xlsx", "values")


@pytest.mark.parametrize("suffix", [".ppt", ".xls", ".odp", ".hwpx"])
def test_other_documents_are_to_be_saved_as_pdfs(cli, tmp_path, suffix):
    (file := tmp_path / f"report{suffix}").write_bytes(b"any")
    cli("predict", file).refused(file.name, "Save it as a PDF")


def test_odd_workbooks_are_read(book, tmp_path):
    file = rewrite(book(), "xl/workbook.xml", "</sheets>", '<sheet name="Module1" sheetId="9" r:id=""/></sheets>')
    assert shown(file.rename(tmp_path / "book.xltx")) == SHOWN

    made = openpyxl.Workbook(iso_dates=True)
    made.active.append(["At", "Share"])
    made.active.append([datetime.time(6, 30), 0.25])
    made.active["B2"].number_format = "0%"
    made.save(file)
    choice = r'<mc:AlternateContent xmlns:mc="mc"><mc:Choice Requires="hs">\1</mc:Choice><mc:Fallback>\1</mc:Fallback></mc:AlternateContent>'  # noqa: E501
    rewrite(file, "styles.xml", '(<xf numFmtId="9"[^>]*/>)', choice)
    assert read_table(file).rows[1] == ("6:30:00", "25%")


def test_an_odd_part_costs_only_itself(cli, chart_png, tmp_path):
    deck = pptx.Presentation()
    slide_of(deck).shapes.add_picture(io.BytesIO(chart_png()), 0, 0)
    for _ in range(3):
        add_bars(slide_of(deck))
    deck.save(file := tmp_path / "deck.pptx")
    rewrite(file, "slide1.xml.rels", r"\.\./media/image1.png", "NULL")
    rewrite(file, "slide2.xml$", "</p:sld>", "")
    _, second, _ = sorted(name for name in zipfile.ZipFile(file).namelist() if re.search(r"chart\d+.xml$", name))
    rewrite(file, f"{second}$", '<c:pt idx="0">', '<c:pt idx="first">')
    finished = cli("predict", file, "--format", "jsonl")
    finished.refused("2 of 3", "NULL is linked", "slide2.xml is damaged", f"{second} is damaged")
    assert finished.json["page"] == 4


def pictures_in(file):
    return [
        (found.page, Image.open(io.BytesIO(picture(found)[0]))) for found in Search().through([file]).charts.values()
    ]


def test_a_picture_is_read_as_each_slide_shows_it(chart_png, tmp_path):
    bars, pie = (Image.open(io.BytesIO(chart_png(kind))).convert("RGB") for kind in ("bar", "pie"))
    both, deck = Image.new("RGB", (1000, 340)), pptx.Presentation()
    both.paste(bars), both.paste(pie, (500, 0))
    both.save(tmp_path / "both.png")
    bars.rotate(90, expand=True).save(tmp_path / "lying.png")
    for name, change, amount in (("both", "crop_right", 0.5), ("both", "crop_left", 0.5), ("lying", "rotation", 90)):
        setattr(slide_of(deck).shapes.add_picture(str(tmp_path / f"{name}.png"), 0, 0), change, amount)
    deck.save(tmp_path / "deck.pptx")
    assert [image.tobytes() for _, image in pictures_in(tmp_path / "deck.pptx")] == [
        i.tobytes() for i in (bars, pie, bars)
    ]


def test_what_is_hidden_or_deleted_is_left_out_and_counted(book, cli, chart_png, tmp_path):
    def hide(made, sheet, _):
        made.add_worksheet().activate()
        sheet.hide()

    book(then=hide)
    add_bars(slide := slide_of(deck := pptx.Presentation()))
    slide.element.set("show", "0")
    add_bars(slide_of(deck)).element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    deck.save(tmp_path / "deck.pptx")
    (memo := docx.Document()).add_picture(io.BytesIO(chart_png()))
    memo.save(tmp_path / "memo.docx")
    rewrite(tmp_path / "memo.docx", "word/document.xml$", "(<w:r>.*</w:r>)", r'<w:del w:id="1">\1</w:del>')
    finished = cli("predict", tmp_path, "--model", "absent").succeeded()
    assert finished.out == ""
    assert re.findall(r"(\w+)\.\w+: leaving out (\d)", finished.err) == [("book", "1"), ("deck", "2"), ("memo", "1")]


def test_pictures_in_groups_headers_cells_and_chart_sheets_are_found(chart_png, tmp_path):
    slide = slide_of(deck := pptx.Presentation())
    slide.shapes.add_group_shape().shapes.add_picture(io.BytesIO(chart_png()), 0, 0)
    deck.save(tmp_path / "deck.pptx")
    assert len(pictures_in(tmp_path / "deck.pptx")) == 1

    memo = docx.Document()
    for place in (memo.sections[0].header, memo.sections[0].footer, memo.add_table(1, 1).cell(0, 0)):
        place.paragraphs[0].add_run().add_picture(io.BytesIO(chart_png()))
    memo.save(tmp_path / "memo.docx")
    assert len(pictures_in(tmp_path / "memo.docx")) == 3

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as made:
        sheet, chart = made.add_worksheet(), made.add_chart({"type": "pie"})
        sheet.write_column("B2", [3, 5, 8])
        sheet.embed_image("D1", "a.png", {"image_data": io.BytesIO(chart_png())})
        sheet.set_header("&C&G", {"image_center": "b.png", "image_data_center": io.BytesIO(chart_png("pie"))})
        sheet.write_comment("B2", "A note")
        chart.add_series({"values": SALES["values"]})
        made.add_chartsheet().set_chart(chart)
    found = Search().through([tmp_path / "book.xlsx"]).charts.values()
    assert [(each.page, bool(each.table)) for each in found] == [(1, False), (2, True), (None, False)]
