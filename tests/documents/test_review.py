"""From a PDF, through the review page in a real browser, to a training run."""

import json

from deplot_ft import Table
from deplot_ft.data.sources import open_records
from deplot_ft.report.review import write_review
from tests import tiny

MARKUP = "</script><img src=x onerror=document.title='ran'>"


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    return path


def test_corrected_predictions_become_training_data(predict, cli, browser, report, trained, unseen, tmp_path):
    out, awkward = tmp_path / "out", tmp_path / "<b onload=x> #1?.tif"
    tiny.draw((4, 2)).save(awkward)
    predict(report, awkward, "--out", out).succeeded()
    cli("check", "--data", out / "predictions.jsonl", "--model", trained).refused("unreviewed prediction")
    cli("train", "--data", out, "--model", trained, "--out", out / "run").refused("4 unreviewed predictions")

    page, names = browser.new_page(), []
    page.goto((out / "review.html").as_uri())
    for _ in range(4):
        page.wait_for_function("() => document.getElementById('image').naturalWidth > 0")
        names.append(page.text_content("#name"))
        page.keyboard.press("j")
    journal = sorted(
        map(json.loads, (out / "predictions.jsonl").read_text().splitlines()), key=lambda r: r["confidence"]
    )
    assert names == [row["name"] for row in journal]

    page.fill("#place", "1")
    page.keyboard.press("Enter")
    while page.get_by_label("Remove row 2").count():
        page.get_by_label("Remove row 2").click()
    page.click("#add-row")
    page.click("#add-column")
    page.get_by_label("Remove column 1").click()
    for (row, column), text in {(1, 1): "k", (1, 2): MARKUP, (2, 1): "ar", (2, 2): "4"}.items():
        page.get_by_label(f"Row {row}, column {column}", exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    page.keyboard.press("r")
    page.keyboard.press("a")
    page.reload()
    assert page.text_content("#counts") == "2 accepted, 1 rejected, of 4"
    assert page.title() == "Review charts"

    reviewed = saved(page, tmp_path / "downloads" / "reviewed.jsonl")
    records = open_records(reviewed)
    assert {str(records[n].image): records[n].references()[0] for n in range(len(records))} == {
        journal[0]["image"]: Table([("k", MARKUP), ("ar", "4")]),
        journal[2]["image"]: Table(journal[2]["rows"]),
    }
    training = ("--val-data", unseen, "--model", trained, "--steps", 2, "--max-tokens", 128, "--json")
    assert cli("train", "--data", reviewed, "--out", tmp_path / "run", *training).succeeded().json["step"] == 2


def test_5000_charts_make_a_page_of_one_and_a_cut_off_table_is_named(browser, cli, trained, tmp_path):
    tiny.draw((4, 2)).save(tmp_path / "0.png")
    table = {"title": None, "rows": [["k", "v"], ["a", "4"]], "doubtful": [], "image_sha256": ""}
    rows = [
        {**table, "name": str(n), "image": str(tmp_path / f"{n}.png"), "confidence": n / 5000, "truncated": n == 1}
        for n in range(5000)
    ]
    write_review(tmp_path, rows, None)
    page = browser.new_page()
    page.goto((tmp_path / "review.html").as_uri())
    assert "cut off" in page.text_content("#warning")
    page.keyboard.type("aa")
    assert page.locator("*").count() < 100
    checked = cli("check", "--data", saved(page, tmp_path / "reviewed.jsonl"), "--model", trained).succeeded()
    assert checked.out.startswith("1 record.")
    assert "1.png) was cut off" in checked.out
