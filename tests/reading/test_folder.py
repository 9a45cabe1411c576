"""The folder of results: it opens right, it can be moved, and nobody's work in it is lost."""

import csv
import json
import shutil
import subprocess

import openpyxl
import pandas
import pytest
from matplotlib.backends.backend_pdf import PdfPages

import deplot_ft
from deplot_ft import Chart, Table
from deplot_ft.data.sources import open_records
from deplot_ft.reading.workbook import WorkbookWriter
from deplot_ft.results.csv_files import edited_table
from deplot_ft.results.folder import ResultsFolder, sha256_of
from tests import tiny
from tests.helpers import require_programs, snapshot

CORRECTED = Table([("도시", "v"), ("a", "1,234"), ("b", "2,5"), ("c", "5,678")], "A title")
AWKWARD = Table(
    [("도시", "2021", "=B1"), ("007", "1,234.50", "40%"), ("=1+1", "-3", "n.a."), ("1.10", "", "$5")],
    "=Title",
    confidence=0.8,
    doubtful=frozenset({(2, 1)}),
)


def work_on(out, name, table=CORRECTED):
    with ResultsFolder.claimed(out) as folder:
        (entry,) = [entry for entry in folder.entries.values() if entry.name == name]
        folder.save(entry, table)
        folder.decide(entry, "accepted")
        return folder.picture_file(entry).read_bytes()


def accepted(out):
    return [(record.name, record.image.read_bytes(), *record.references()) for record in open_records(out)]


def save(pages, file):
    with PdfPages(file) as pdf:
        for page in pages:
            pdf.savefig(page, dpi=150)


def names(out):
    return sorted(file.name for file in out.glob("*.csv"))


@pytest.fixture
def out(predict, report):
    predict(report, "--out", report.parent / "out").succeeded()
    return report.parent / "out"


def test_a_correction_follows_its_picture_to_other_pages(predict, report, report_pages, out):
    picture = work_on(out, "report.pdf-p3-1")
    save([report_pages[0], *report_pages], report)
    assert "Read 0 charts" in predict(report, "--out", out).succeeded().err
    assert names(out) == ["report.pdf-p3-1.csv", "report.pdf-p3-2.csv", "report.pdf-p4-1.csv"]
    assert accepted(out) == [("report.pdf-p4-1", picture, CORRECTED)]

    report.write_bytes(report.read_bytes() + b"\n")
    predict(report, "--out", out).succeeded()
    assert accepted(out) == [("report.pdf-p4-1", picture, CORRECTED)]

    predict(shutil.copy(report, report.with_name("next.pdf")), "--out", out).succeeded()
    assert accepted(out) == [(f"{name}.pdf-p4-1", picture, CORRECTED) for name in ("next", "report")]


def test_an_edit_outlasts_an_edition_without_its_chart_and_finds_it_again(predict, report, report_pages, out):
    (out / "report.pdf-p3-1.csv").write_text("k,v\nmine,1\n")
    picture = (out / "report.pdf-p3-1.png").read_bytes()
    save([report_pages[0], report_pages[0], report_pages[1]], report)
    assert "Keeping 1 table" in predict(report, "--out", out).succeeded().err
    assert names(out) == ["report.pdf-p3-1.csv", "report.pdf-p3-1~2.csv", "report.pdf-p3-2.csv"]
    assert (out / "report.pdf-p3-1.png").read_bytes() == picture

    save(report_pages[2:], report)
    predict(report, "--out", out).succeeded()
    assert names(out) == ["report.pdf-p1-1.csv"]
    assert (out / "report.pdf-p1-1.csv").read_text() == "k,v\nmine,1\n"


@pytest.mark.parametrize("step", ["_delete", "_placed", "_keep"])
def test_a_kill_while_charts_move_loses_no_work(predict, report, report_pages, out, monkeypatch, step):
    picture, method = work_on(out, "report.pdf-p2-1"), getattr(ResultsFolder, step)
    (out / "report.pdf-p2-1.csv").write_text("k,v\nby hand,1\n")
    save([report_pages[0], *report_pages], report)

    def die(*arguments):
        method(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ResultsFolder, step, die)
        assert predict(report, "--out", out).status == 130
    predict(report, "--out", out).succeeded()
    assert accepted(out) == [("report.pdf-p3-1", picture, Table([("k", "v"), ("by hand", "1")], "A title"))]
    assert len(names(out)) == len(list(out.glob("*.png"))) == 3


def test_another_model_reads_again_only_what_nobody_has_worked_on(predict, report, untrained, out):
    picture = work_on(out, "report.pdf-p2-2")
    assert "Read 2 charts" in predict(report, "--out", out, "--model", untrained).succeeded().err
    assert accepted(out) == [("report.pdf-p2-2", picture, CORRECTED)]


def test_the_folder_works_when_it_is_moved_and_its_images_are_gone(predict, tmp_path):
    images = tiny.write_charts(tmp_path / "data", [(4, 2), (9, 0)]) / "images"
    predict(images, "--out", tmp_path / "out").succeeded()
    picture = work_on(tmp_path / "out", "42")
    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    assert "2 were done" in predict(images.rename(tmp_path / "elsewhere"), "--out", moved).succeeded().err
    shutil.rmtree(tmp_path / "elsewhere")
    assert accepted(moved) == [("42", picture, CORRECTED)]


def test_the_users_own_picture_and_edited_workbook_are_kept(predict, report, tmp_path):
    (out := tmp_path / "out").mkdir()
    tiny.draw((1, 2)).save(out / "report.pdf-p2-1.png")
    predict(report, "--out", out).succeeded()
    (book := openpyxl.load_workbook(out / "tables.xlsx")).active["H1"] = "mine"
    book.save(out / "tables.xlsx")
    mine = {file: file.read_bytes() for file in (out / "tables.xlsx", out / "report.pdf-p2-1.png")}
    assert "tables~2.xlsx" in predict(report, "--out", out).succeeded().err
    assert mine.items() <= snapshot(out).items() and work_on(out, "report.pdf-p2-1") not in mine.values()


def test_results_may_lie_among_their_images_and_have_the_longest_names(predict, tmp_path):
    for name in ("x" * 251 + ".png", "y" * 255, "z.png"):
        tiny.draw((4, 2)).save(tmp_path / name, "PNG")
    before = snapshot(tmp_path)
    assert "Read 3 charts" in predict(tmp_path, "--out", tmp_path).succeeded().err
    assert "3 were done" in predict(tmp_path, "--out", tmp_path).succeeded().err
    assert len(names(tmp_path)) == 3 and before.items() <= snapshot(tmp_path).items()


def test_a_failure_stands_until_its_file_is_mended(predict, tmp_path):
    def failures():
        return (tmp_path / "out" / "report.html").read_text().partition(" not read")[0][-1]

    (tmp_path / "bad.png").write_bytes(b"no image")
    tiny.draw((4, 2)).save(tmp_path / "good.png")
    predict(tmp_path / "bad.png", "--out", tmp_path / "out").refused("bad.png")
    predict(tmp_path / "good.png", "--out", tmp_path / "out").succeeded()
    assert failures() == "1"
    tiny.draw((4, 2)).save(tmp_path / "bad.png")
    predict(tmp_path / "bad.png", "--out", tmp_path / "out").succeeded()
    assert failures() == "0"


def test_a_table_of_an_earlier_office_reader_is_read_again(predict, tmp_path):
    from tests.documents import generated

    ((file, rows),) = generated.write(tmp_path, [0]).items()
    (out := tmp_path / "out").mkdir()
    name, stale = f"{file.name}-p1-1", Table([("k", "v"), ("a", "0")], "Stale")
    line = {"format_version": 1, "name": name, "image": None, "title": "Stale", "rows": stale.rows, "confidence": None}
    line |= {"doubtful": [], "truncated": False, "document": str(file), "page": 1, "box": None, "exact": True}
    (out / "predictions.jsonl").write_text(json.dumps(line | {"image_sha256": sha256_of(file), "reader": None}) + "\n")
    (out / f"{name}.csv").write_text(stale.to_csv())
    predict(file, "--out", out).succeeded()
    assert [entry.chart.table.rows for entry in ResultsFolder(out).entries.values()] == [rows]
    assert names(out) == [f"{name}.csv"]


def test_a_cut_off_table_says_so_in_its_csv_and_is_scored_without_that(predict, cli, tmp_path):
    data = tiny.write_charts(tmp_path / "data", [(4, 2, 7)])
    predict(data / "images", "--out", tmp_path / "out", "--max-tokens", 12).succeeded()
    assert "cut off" in pandas.read_csv(tmp_path / "out" / "427.csv").iloc[-1, 0]
    scores = cli("evaluate", "--data", data, "--predictions", tmp_path / "out", "--json").json
    assert scores["errors"]["cut_off"] == 1 and scores["errors"]["extra_row"] == 0


@pytest.fixture
def awkward(tmp_path, chart_png):
    with ResultsFolder.claimed(tmp_path / "out") as folder:
        folder.add(
            Chart(name="it's [a]: chart", table=AWKWARD, origin="model", flags=("unsure",), picture=chart_png()), ""
        )
        WorkbookWriter(folder).write()
    return tmp_path / "out"


def test_the_csv_begins_with_its_header_and_the_workbook_has_numbers_and_text(awkward):
    assert list(pandas.read_csv(awkward / "it's [a]: chart.csv").columns) == ["도시", "2021", "'=B1"]
    assert (awkward / "it's [a]: chart.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    index, sheet = openpyxl.load_workbook(awkward / "tables.xlsx")
    assert [cell.value for cell in index[2]][:2] == ["it's [a]: chart", "=Title"]
    rows = [["도시", "2021", "=B1"], ["007", 1234.5, 0.4], ["=1+1", -3, "n.a."], ["1.10", None, 5]]
    assert [[cell.value for cell in row] for row in sheet["A5:C8"]] == rows
    assert not any(cell.data_type == "f" for each in (index, sheet) for row in each for cell in row)
    assert [cell.coordinate for row in sheet for cell in row if cell.fill.fill_type] == ["B7"]
    assert len(sheet._images) == 1


@pytest.mark.slow
def test_libreoffice_shows_the_workbooks_cells_as_the_chart_had_them(awkward, tmp_path):
    words = [*require_programs("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,2"
    subprocess.run([*words, "--convert-to", as_shown, "--outdir", tmp_path, awkward / "tables.xlsx"], check=True)
    (file,) = tmp_path.glob("tables*.csv")
    assert [tuple(row[:3]) for row in csv.reader(file.open(encoding="utf-8"))][4:8] == list(AWKWARD.rows)


def test_python_reads_documents_and_folders(report, trained, tmp_path):
    assert [(chart.page, chart.origin) for chart in deplot_ft.read(report, model=trained, pages="2")] == [
        (2, "model")
    ] * 2
    images = tiny.write_charts(tmp_path / "data", [(4, 2), (9, 0)]) / "images"
    first, second = deplot_ft.read(images, trained)
    assert first.to_pandas().to_dict("list") == {"k": ["a", "b"], "v": [4, 2]}
    assert (second.title, second.to_markdown().splitlines()[2]) == (None, "| a | 9 |")
    with pytest.raises(deplot_ft.BadInput, match=r"42\.csv"):
        deplot_ft.read(tmp_path / "data" / "targets" / "42.csv", trained)


@pytest.mark.parametrize("content", [b"Mine,\nk,v\na,2\n", b"Mine\r\n\r\nk,v,\r\na,2,\r\n"])
def test_a_title_that_is_typed_above_the_header_is_no_row(content):
    assert edited_table(content, Table([("k", "v"), ("a", "1")])) == Table([("k", "v"), ("a", "2")], "Mine")
