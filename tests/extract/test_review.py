"""The review page in a real browser, against its real server."""

import http.client
import json
import resource
import shutil
from urllib.parse import urlsplit

import openpyxl
from playwright.sync_api import expect

from deplot_ft import Chart, Table
from deplot_ft.documents.chart import FLAGS
from deplot_ft.extract.results.entry import OWN_READERS
from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.sources.find import open_records
from tests.extract.reviewing import ROWS, has_counts, on_disk, opened, paste, reviewing
from tests.helpers import wait_until

MARKUP = "<img src=x onerror=document.title='ran'>"


def test_from_a_pdf_through_a_kill_a_move_and_a_second_model_to_training(
    predict, cli, browser, report, trained, untrained, unseen, tmp_path
):
    out = tmp_path / "out"
    predict(report, "--out", out).succeeded()
    cli("check", "--data", out / "predictions.jsonl", "--model", trained).refused("unreviewed prediction")
    cli("train", "--data", out, "--model", trained, "--out", tmp_path / "run").refused("3 unreviewed predictions")
    with reviewing(out) as (server, url):
        page = opened(browser, url)
        name = page.text_content("#name")
        page.keyboard.press("e")
        for key in (
            "Control+ArrowUp",
            "Control+ArrowLeft",
            "Control+Shift+ArrowDown",
            "Control+Shift+ArrowDown",
            "Alt+Delete",
        ):
            page.keyboard.press(key)
        paste(page, f"k\t{MARKUP}\nar\t4\n")
        page.once("dialog", lambda question: question.accept())  # If the tiny model's table is cut off.
        page.keyboard.press("Control+Enter")
        has_counts(page, "1 accepted")
        expect(page.locator("#name")).not_to_have_text(name)
        server.kill()
        page.keyboard.press("r")
        expect(page.locator("#error")).to_contain_text("Could not save")

    moved, table = shutil.move(out, tmp_path / "moved"), Table([("k", MARKUP), ("ar", "4")])
    assert "Read 2 charts" in predict(report, "--out", moved, "--model", untrained).succeeded().err
    with reviewing(moved) as (_, url):
        page = opened(browser, url)
        has_counts(page, "2 left: 1 accepted, 0 rejected")
        page.select_option("#list", label=f"✓ {name}")
        expect(page.locator("#grid")).to_contain_text(MARKUP)
        assert page.evaluate("image.naturalWidth") > 600 and page.title() == "Review charts"
    assert [(record.name, *record.references()) for record in open_records(moved)] == [(name, table)]
    training = ("--val-data", unseen, "--model", trained, "--steps", 2, "--max-tokens", 128, "--json")
    assert cli("train", "--data", moved, "--out", tmp_path / "run", *training).succeeded().json["step"] == 2


def test_the_grid_works_as_a_spreadsheet_and_each_edit_is_on_disk(page, folder):
    page.keyboard.press("e")
    page.keyboard.type("15")
    on_disk(folder, 0, "k,v\na,15\nb,2\nc,3\n")
    expect(page.locator("td.doubtful")).to_have_text(["c"])
    for key in ("Enter", "ArrowLeft", "Alt+Delete"):
        page.keyboard.press(key)
    on_disk(folder, 0, "k,v\na,15\nc,3\n")

    page.click("#add-row")
    page.keyboard.type("Sahara")
    page.keyboard.press("Tab")
    korean = page.context.new_cdp_session(page)
    for part in ("ㅅ", "서"):
        korean.send("Input.imeSetComposition", {"text": part, "selectionStart": 1, "selectionEnd": 1})
    page.dispatch_event("#cell", "keydown", {"key": "Escape", "keyCode": 229})  # As Safari ends a composition.
    korean.send("Input.insertText", {"text": "서울"})
    on_disk(folder, 0, "k,v\na,15\nc,3\nSahara,서울\n")
    has_counts(page, "4 left")

    paste(page, "7\t8\r\n9\t10\r\n")
    on_disk(folder, 0, "k,v,\na,15,\nc,3,\nSahara,7,8\n,9,10\n")
    page.keyboard.press("Control+z")
    on_disk(folder, 0, "k,v\na,15\nc,3\nSahara,서울\n")
    wait_until(lambda: (folder / "tables.xlsx").exists(), "the workbook")
    wait_until(
        lambda: openpyxl.load_workbook(folder / "tables.xlsx").worksheets[1]["B8"].value == "서울", "the edit", 30
    )


def test_one_key_or_click_decides_one_chart_and_any_decision_can_be_undone(page):
    for _ in range(5):
        page.keyboard.down("a")  # Held, so all but the first are repeats.
        page.wait_for_timeout(100)
    page.keyboard.up("a")
    expect(page.locator("#name")).to_have_text("1")
    page.dblclick("#accept", delay=150)
    expect(page.locator("#name")).to_have_text("2")
    page.dispatch_event("body", "keydown", {"key": "ㄱ", "code": "KeyR"})
    has_counts(page, "1 left: 2 accepted, 1 rejected")
    expect(page.locator("#name")).to_have_text("3")
    page.keyboard.press("Control+z")
    has_counts(page, "2 left: 2 accepted, 0 rejected")
    expect(page.locator("#name")).to_have_text("2")
    page.keyboard.press("k")
    expect(page.locator("#name")).to_have_text("1")
    page.keyboard.press("u")
    has_counts(page, "3 left")
    page.keyboard.press("n")
    expect(page.locator("#name")).to_have_text("2")
    page.dispatch_event("body", "keydown", {"key": "q", "code": "KeyA"})  # On AZERTY.
    expect(page.locator("#saved")).to_have_text("E edits")
    has_counts(page, "3 left")


def test_an_empty_table_cannot_stay_accepted_and_a_cut_off_one_is_asked_about(browser, folder, chart_png):
    with ResultsFolder.claimed(folder) as results:
        cut = Table(ROWS, truncated=True, confidence=1)
        results.add(Chart(name="cut", table=cut, origin="model", flags=("cut_off",), picture=chart_png()), "")
    with reviewing(folder) as (_, url):
        page = opened(browser, url)
        for answer, counts in (("dismiss", "0 accepted"), ("accept", "1 accepted")):
            assert "cut off" in (folder / "cut.csv").read_text()
            page.once("dialog", lambda question, answer=answer: getattr(question, answer)())
            page.keyboard.press("a")
            page.wait_for_timeout(500)
            has_counts(page, counts)
        on_disk(folder, "cut", "k,v\na,1\nb,2\nc,3\n")
        page.select_option("#list", label="✓ cut")
        expect(page.locator("#name")).to_have_text("cut")
        page.keyboard.press("e")
        page.click("#remove-column")
        has_counts(page, "0 accepted")
        page.once("dialog", lambda question: question.accept())
        page.keyboard.press("Control+Enter")
        expect(page.locator("#error")).to_contain_text("to be accepted")


def test_an_edit_by_hand_is_the_table_and_is_never_overwritten(page, folder):
    (folder / "1.csv").write_text("k;v\nmine;1,5\n")
    page.keyboard.press("j")
    expect(page.locator("#grid")).to_contain_text("1.5")
    (folder / "1.csv").write_text("k,v\nlater,2\n")
    page.keyboard.press("e")
    page.keyboard.type("x")
    expect(page.locator("#error")).to_contain_text("changed elsewhere")
    assert (folder / "1.csv").read_text() == "k,v\nlater,2\n"


def test_a_full_disk_leaves_the_last_table_and_the_page_says_so(browser, folder):
    with reviewing(folder) as (server, url):
        page = opened(browser, url)
        page.keyboard.press("e")
        page.keyboard.type("5")
        expect(page.locator("#saved")).to_have_text("Saved")
        room = (folder / "corrections.jsonl").stat().st_size + 10
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        page.keyboard.type("6")
        expect(page.locator("#error")).to_contain_text("Could not save")
        on_disk(folder, 0, "k,v\na,5\nb,2\nc,3\n")
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        page.keyboard.press("Control+Enter")
        has_counts(page, "1 accepted")
    assert open_records(folder)[0].references()[0].rows[1] == ("a", "56")


def test_only_its_own_page_may_use_the_server(folder, cli):
    with reviewing(folder) as (_, url):
        own = urlsplit(url)

        def ask(path, body=None, **headers):
            connection = http.client.HTTPConnection(own.netloc)
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())

        path = f"{own.path}charts/{ask(own.path + 'charts')[1]['charts'][0]['id']}"
        change, origin = {"version": ask(path)[1]["version"], "status": "accepted"}, f"http://{own.netloc}"
        refused = [
            ask(path.replace(own.path, "/guess/")),
            ask(path, Host="other.test"),
            ask(path, change),
            ask(path, change, Origin="http://other.test"),
            ask(path, change, Origin="http://other.test", Host="other.test"),
        ]
        assert own.hostname == "127.0.0.1" and {status for status, _ in refused} == {403}
        assert ask(path, Host="localhost.other.test")[0] == 403
        forwarded = {"Host": "localhost:9001", "Origin": "http://localhost:9001"}  # As after `ssh -L`.
        assert ask(path, change | {"status": "undecided"}, **forwarded)[0] == 200
        assert ask(path, change, **forwarded | {"Origin": "http://localhost:9002"})[0] == 403
        assert ask(path, change | {"rows": [[1]]}, Origin=origin)[0] == 400
        assert ask(path)[1]["status"] == "undecided" and ask(path, change, Origin=origin)[1]["status"] == "accepted"
        cli("predict", folder / "0.png", "--out", folder).refused("in use")


def test_a_manifest_of_the_released_page_still_trains(folder, tmp_path):
    lines = [
        {"format_version": 1, "image": str(folder / f"{n}.png"), "target": ROWS, "truncated": n == 1} for n in (0, 1)
    ]
    (tmp_path / "reviewed.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    records = open_records(tmp_path / "reviewed.jsonl")
    assert [record.references() for record in records] == [[Table(ROWS)]] and "cut off" in records.left_out[0]


def test_a_measured_chart_shows_its_unit_and_says_why_it_is_doubted(browser, tmp_path):
    with ResultsFolder.claimed(tmp_path) as folder:
        chart = Chart(name="a", table=Table(ROWS, "Sales"), origin="drawing", unit=MARKUP, flags=("hidden_marks",))
        folder.add(chart, OWN_READERS["drawing"])
    with reviewing(tmp_path) as (_, url):
        page = opened(browser, url)
        expect(page.locator("#unit")).to_have_text(f"Unit: {MARKUP}")
        expect(page.locator("#unit")).to_be_visible()
        expect(page.locator("#title")).to_have_value("Sales")
        expect(page.locator("#doubts li")).to_have_text([FLAGS["hidden_marks"]])
