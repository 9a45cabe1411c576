"""The review page by keyboard alone: it acts as a spreadsheet does, and no text is ever taken for a decision."""

import openpyxl
import pytest
from playwright.sync_api import expect

from deplot_ft import Chart, Table
from deplot_ft.extract.results.folder import ResultsFolder
from tests.extract.reviewing import compose, has_counts, is_at, on_disk, opened, paste, press, reviewing, shown_rows

pytestmark = pytest.mark.slow
UNTOUCHED = "k,v\na,1\nb,2\nc,3\n"


def is_showing(page, name):
    expect(page.locator("#name")).to_have_text(name)


def is_saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def test_escape_cancels_and_stays_in_the_cell_and_typing_never_decides(page, folder):
    page.keyboard.type("France")  # With no cell chosen.
    page.wait_for_timeout(1100)
    page.keyboard.type("etypo")
    on_disk(folder, 0, "k,v\na,typo\nb,2\nc,3\n")
    press(page, "Escape", "Escape")
    on_disk(folder, 0, UNTOUCHED)
    expect(page.locator("td.doubtful")).to_have_text(["1", "c"])
    expect(page.locator("#undo")).to_be_disabled()
    page.keyboard.type("France\n")
    page.click("#image")
    page.keyboard.type("Iran\n")
    page.click("#counts")
    page.keyboard.type("aruba")
    on_disk(folder, 0, "k,v\na,France\nb,Iran\nc,aruba\n")
    has_counts(page, "4 left")
    is_showing(page, "0")


def test_a_refused_accept_and_too_many_undos_decide_nothing(page, folder):
    press(page, "r")
    is_showing(page, "1")
    press(page, "e", "Control+a", "Delete", "Control+Enter")
    expect(page.locator("#error")).to_contain_text("to be accepted")
    page.keyboard.type("ra")
    press(page, *["Control+z"] * 4)
    is_saved(page)
    on_disk(folder, 1, UNTOUCHED)
    has_counts(page, "0 accepted, 1 rejected")
    is_showing(page, "1")


def test_typing_ahead_of_a_slow_chart_decides_nothing_and_changes_no_other(page, folder):
    held = []
    page.route("**/charts/*", lambda route: held.append(route), times=1)
    press(page, "e", "Control+Enter")
    compose(page, "ㄱ가")()
    page.keyboard.type("Iran")
    page.route("**/picture", lambda route: held.append(route), times=1)
    held[0].continue_()
    has_counts(page, "1 accepted")
    page.keyboard.type("eIran")
    page.wait_for_timeout(200)
    held[1].continue_()
    is_showing(page, "1")
    is_at(page, "Row 1, column 2")
    press(page, "F8")
    is_at(page, "Row 3, column 1")
    has_counts(page, "3 left: 1 accepted")
    on_disk(folder, 0, UNTOUCHED)


def test_the_title_takes_letters_until_its_chart_is_decided(page, folder):
    page.keyboard.type("tTypo")
    press(page, "Escape")
    page.keyboard.type("Area\n")
    is_at(page, "Row 1, column 2")
    press(page, "F6", "t", "End", "s", "Control+Enter")
    is_showing(page, "1")
    press(page, "a")
    is_showing(page, "2")
    results = ResultsFolder(folder)
    assert [results.table(results.at(name)).title for name in "012"] == ["Areas", None, None]
    has_counts(page, "2 accepted")


def test_composed_korean_goes_into_its_cell_or_the_title_and_nowhere_else(page, folder):
    press(page, "e")
    finish = compose(page, "ㄱ가강", "ㅁ무문")  # On the keys R and A.
    page.dispatch_event("#cell", "keydown", {"key": "Enter", "keyCode": 229, "isComposing": True})
    is_at(page, "Row 1, column 2")
    finish()
    press(page, "Enter")
    compose(page, "ㅅ서")()
    press(page, "Escape", "Enter")
    compose(page, "ㅂ부", "ㅅ사산")
    page.click("td:text-is('a')")  # Amid a syllable.
    press(page, "F6", "t")
    compose(page, "ㄱ구", "ㅁ미")()
    on_disk(folder, 0, "k,v\na,강문\nb,2\nc,부산\n")
    is_saved(page)
    results = ResultsFolder(folder)
    assert results.table(results.at("0")).title == "구미"
    assert page.evaluate("document.fonts.load('14px Hangul', '가').then(faces => faces.length)") == 1
    has_counts(page, "4 left")


def test_only_the_listed_keys_delete_and_the_browser_keeps_its_zoom(page, folder):
    page.evaluate("addEventListener('keydown', event => window.taken = event.defaultPrevented)")
    press(page, "e")
    for key in ("Control+-", "Control++", "Control+0"):
        page.evaluate("window.taken = null")
        press(page, key)
        assert page.evaluate("taken") is False
    press(page, "F2", "Alt+Delete", "Escape", "Alt+Backspace", "Escape")
    assert [row[0] for row in shown_rows(page)] == list("kabc")
    press(page, "Shift+ArrowDown", "Alt+Delete")
    on_disk(folder, 0, "k,v\nc,3\n")


def test_the_disk_holds_what_the_page_shows_whatever_its_header(page, folder):
    def holds(text):
        on_disk(folder, 0, text)
        is_saved(page)
        rows = shown_rows(page)
        page.reload()
        has_counts(page, "left")
        assert shown_rows(page) == rows == [line.split(",") for line in text.splitlines()]

    press(page, "e", "Control+Home", "Shift+End", "Delete", "ArrowDown", "End")
    page.keyboard.type("1950")
    holds(",\na,1950\nb,2\nc,3\n")
    press(page, "e", "Control+Home", "k", "Tab", "v", "Alt+Insert")
    page.keyboard.type("Above")
    holds("Above,\nk,v\na,1950\nb,2\nc,3\n")


def test_pasted_quotes_are_text_unless_a_spreadsheet_added_them(page, folder):
    press(page, "e", "Control+Home", "ArrowDown")
    paste(page, '5" disk\t1\n3.5" disk\t2\nCD\t3\n"two\nlines"\t"a ""b"""\n"Jaws"\t"\n')
    rows = [['5" disk', "1"], ['3.5" disk', "2"], ["CD", "3"], ["two lines", 'a "b"'], ['"Jaws"', '"']]
    is_saved(page)
    results = ResultsFolder(folder)
    assert shown_rows(page)[1:] == rows == list(map(list, results.table(results.at("0")).rows[1:]))


def test_the_picture_is_zoomed_and_panned_while_the_cell_is_kept(page, folder):
    def edges():
        page.wait_for_timeout(100)
        image, frame = (page.locator(each).bounding_box() for each in ("#image", "#picture"))
        return round(image["x"] - frame["x"]), round(image["y"] - frame["y"]), round(image["width"] / frame["width"], 1)

    press(page, "e", "ArrowDown", "4", "Alt+=", "Alt+=")
    assert edges()[0] < -100 and edges()[2] == 2
    press(page, *["Alt+ArrowLeft", "Alt+ArrowUp"] * 8)
    assert edges() == pytest.approx((0, 0, 2), abs=1)
    press(page, "Alt+0", "2")
    assert edges()[2] == 1
    width = page.locator("#sheet").bounding_box()["width"]
    press(page, "F6", "[", "e")
    is_at(page, "Row 2, column 2")
    assert page.locator("#sheet").bounding_box()["width"] > width + 50
    on_disk(folder, 0, "k,v\na,1\nb,42\nc,3\n")


def test_a_long_and_wide_table_moves_as_a_spreadsheet_under_its_header_and_labels(browser, tmp_path):
    rows = [[f"r{y}c{x}" for x in range(16)] for y in range(201)]
    with ResultsFolder.claimed(tmp_path / "out") as results:
        results.add(Chart(name="long", table=Table(rows), origin="file"), "")

    def can_be_seen(*texts):
        on_top = """cell => { const box = cell.getBoundingClientRect();
            return [[box.left + 2, box.top + 2], [box.right - 2, box.bottom - 2]].every(
                point => document.elementFromPoint(...point) === cell) }"""
        return all(page.locator(f"td:text-is('{text}')").evaluate(on_top) for text in texts)

    with reviewing(results.path) as (_, url):
        page = opened(browser, url)
        press(page, "e", "Control+End")
        assert can_be_seen("r200c15", "r0c15", "r200c0", "r0c0")
        press(page, "PageUp", "PageUp", *["ArrowLeft"] * 12)
        row = int(page.input_value("#cell")[1:-2])
        assert 150 < row < 185 and can_be_seen(f"r{row}c3")
        press(page, "PageDown", "Home")
        is_at(page, f"Row {(row + 200) // 2}, column 1")
        press(page, "End", "Tab")
        is_at(page, f"Row {(row + 200) // 2 + 1}, column 1")
        press(page, "Control+Home", "ArrowDown", "ArrowRight", "Tab", "Tab", "Enter")
        is_at(page, "Row 2, column 2")


def test_only_what_is_left_is_opened_and_the_workbook_is_one_click_away(page):
    press(page, "j")
    is_showing(page, "1")
    press(page, "e", "7", "Control+Enter")
    is_showing(page, "2")
    page.focus("#left-only")
    press(page, "Space", "k")
    is_showing(page, "0")
    press(page, "j")
    is_showing(page, "2")
    with page.expect_download() as download:
        page.press("#workbook", "Enter")
    with download.value.path().open("rb") as file:
        assert openpyxl.load_workbook(file).worksheets[2]["B6"].value == 7
