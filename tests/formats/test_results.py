"""results.tar.xz holds a PDF with two charts, some images, and two folders of results. Never write it again.

`first` has version 1 of predictions.jsonl, from a release that gave every chart to the model, and one CSV edited by
hand. `second` has version 2, with version 1 of corrections.jsonl and of problems.json.
"""

import json
from pathlib import Path

from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.sources.find import open_records

ARCHIVE = "results.tar.xz"
CITIES = (("Oslo", "4"), ("Lima", "9"), ("Cairo", "6"), ("Delhi", "7"), ("Rome", "2"))


def work_in(path):
    folder = ResultsFolder(Path(path))
    return {
        entry.name: (folder.status(entry), folder.table(entry).title, folder.table(entry).rows)
        for entry in folder.entries.values()
        if folder.is_edited(entry) or folder.status(entry) == "accepted"
    }


def lines(path):
    return [json.loads(line) for line in Path(path, "predictions.jsonl").read_text().splitlines()]


def test_an_edited_chart_of_the_first_release_stays_one_chart_with_its_edit(cli):
    assert "changed or gone" not in cli("predict", "report.pdf", "--out", "first").succeeded().err
    assert sorted(file.name for file in Path("first").glob("*.csv")) == ["report.pdf-p1-1.csv", "report.pdf-p1-2.csv"]
    assert work_in("first") == {"report.pdf-p1-1": ("undecided", None, (("City", "Visitors"), ("Oslo", "41")))}
    assert Path("first/report.pdf-p1-2.csv").read_text().splitlines()[1] == "Oslo,4"
    before = lines("first")
    assert "2 were done" in cli("predict", "report.pdf", "--out", "first").succeeded().err
    assert lines("first") == before


def test_the_second_releases_edits_decisions_and_problems_open_whole(cli):
    work = {
        "42": ("accepted", "A title", (("도시", "v"), ("a", "4"))),
        "90": ("accepted", None, (("k", "v"), ("by hand", "1.5"))),
        "report.pdf-p1-1": ("undecided", "Visitors (bar)", (("Above", ""), *CITIES)),
    }
    assert work_in("second") == work
    assert [record.name for record in open_records(Path("second"))] == ["42", "90"]

    for name in work:
        Path(f"second/{name}.csv").unlink()  # The journal alone must hold them.
    cli("predict", "report.pdf", "--out", "second").succeeded()
    folder = ResultsFolder(Path("second"))
    assert work_in("second") == work and folder.status(folder.at("15")) == "rejected"
    with ResultsFolder.claimed(Path("second")) as claimed:
        claimed.decide(claimed.at("42"), "accepted")
    assert work_in("second") == work and len(Path("second/corrections.jsonl").read_text().splitlines()) == 4
    assert list(folder.problems) == ["bad.png"]
    assert sorted(line["image"] for line in lines("second")) == sorted(f.name for f in Path("second").glob("*.png"))
