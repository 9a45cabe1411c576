"""A model folder holds nothing of the user's data but what the weights learnt."""

import json
import shutil

from deplot_ft import ModelFolder, Record, TrainConfig, train
from deplot_ft.evaluation.findings import Finding
from tests import tiny
from tests.helpers import codes, edit_json, weight_gap

SECRET = "merger"


def files_that_quote(folder, *texts):
    files = [file for file in folder.iterdir() if file.suffix != ".ttf"]
    return [file.name for file in files if any(str(text).encode() in file.read_bytes() for text in texts)]


def test_a_trained_models_folder_has_codes_and_figures_and_no_name_cell_or_prediction(trained, tmp_path):
    def charts(every):
        labels = [f"{SECRET}{letter}" for letter in "abc"]
        return [Record(tiny.draw(d), tiny.table(d, labels), name=f"{SECRET}-{d}", kind=SECRET) for d in every]

    base, every = shutil.copytree(trained, tmp_path / f"{SECRET}-base"), tiny.all_digits()
    data = {f"{SECRET}-plans": charts(every[:4]), f"invented-{SECRET}": charts(every[4:8])}
    out = tmp_path / f"{SECRET}-run"
    train(TrainConfig(model=base, data=data, val_data=data, out=out, steps=1, gate="warn", language="none"))

    assert SECRET in (out / "report.html").read_text()
    for folder in (out / "best", out / "final"):
        assert files_that_quote(folder, SECRET, tmp_path, "k | v") == []
        facts, card = ModelFolder.open(folder).provenance, (folder / "README.md").read_text()
        assert "validation_overlap" in codes(facts["findings"]) and "`validation_overlap`" in card
        assert facts["sources"]["source 1"]["count"] == 4 and "Score on source 1" in card
        assert [source["count"] for source in facts["data"]] == [600, 4, 4]


def test_importing_an_older_folder_cleans_it_and_keeps_the_model_with_its_history(cli, trained, tmp_path):
    old, new = shutil.copytree(trained, tmp_path / f"{SECRET}-model"), tmp_path / "new"
    before = json.loads((old / "training.json").read_text())
    as_released = {
        "base_model": SECRET,
        "data": [{"name": "invented-ko", "count": 8, "is_invented": True}, {"name": SECRET, "count": 600}],
        "reads": ["ko"],
        "findings": [Finding("wrong_labels", f"'{SECRET}' is read as 'x'.", f"k | {SECRET}").to_json()],
        "sources": {SECRET: {"count": 2, "score": 5.0}, "invented-ko": {"count": 6, "score": 7.0}},
        "kinds": {SECRET: {"count": 2, "score": 5.0}},
        "reading": before["reading"] | {"merits": {"": 6.0, SECRET: 5.0}},
    }
    edit_json(old / "training.json", lambda facts: facts.update(as_released))
    (old / "README.md").write_text(f"---\nlicense: mit\n---\n600 charts from {SECRET}")
    cli("import-checkpoint", old, "--out", new).succeeded()

    assert files_that_quote(new, SECRET, tmp_path) == []
    cleaned = ModelFolder.open(new)
    assert (weight_gap(old, new), cleaned.reads, cleaned.card["license"]) == (0, ["ko"], "mit")
    for key in ("scores", "step", "steps", "first_new_row", "verdict", "references", "vocabulary"):
        assert cleaned.provenance[key] == before[key]
    assert cleaned.provenance["reading"] == before["reading"] | {"merits": {"": 6.0, "source 1": 5.0}}
    assert list(cleaned.provenance["sources"]) == ["source 1", "invented-ko"]

    cli("import-checkpoint", old, "--max-patches", 16, "--out", tmp_path / "changed").succeeded()
    changed = ModelFolder.open(tmp_path / "changed")
    assert changed.reads == ["ko"] and "scores" not in changed.provenance
    assert files_that_quote(changed.path, SECRET, tmp_path) == []
