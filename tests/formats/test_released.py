"""What a release stored must open, whole, in every later one.

version-1.tar.xz holds a very small base model, five charts, a run stopped at step 2 of 4, a folder of predictions, an
evaluation, and the log of the same run left unbroken. Never write it again: add an archive for each new version.
"""

import json
from pathlib import Path

import pytest

from deplot_ft.judging.trends import ScoreSummary
from deplot_ft.training.exports import make_way
from tests.helpers import column, edit_json, snapshot

ARCHIVE = "version-1.tar.xz"


def test_a_stopped_run_resumes_from_its_own_settings(cli):
    assert "Resuming from" in cli("train", "--config", "run/settings.toml", "--resume").succeeded().err
    assert column("run", "loss") == pytest.approx(column("unbroken", "loss"), abs=1e-4)
    assert len(column("run", "loss")) == 4


def test_a_model_folder_scores_as_it_did_and_its_evaluation_serves_as_a_baseline(cli):
    now = cli("evaluate", "--data", "charts", "--model", "run", "--json", "--baseline", "evaluation.json").json
    assert now["loss"] == pytest.approx(json.loads(Path("evaluation.json").read_text())["loss"], abs=1e-4)
    assert now["baseline"]["worse"] == []


def test_a_folder_of_predictions_is_known_to_be_done(cli):
    before = snapshot("tables")
    assert "5 were done already" in cli("predict", "charts/images", "--model", "run", "--out", "tables").succeeded().err
    assert before.items() <= snapshot("tables").items()


@pytest.mark.parametrize("flags", [["--augment"], ["--lora", 4]], ids=str)
def test_a_setting_that_the_run_did_not_record_counts_as_off(cli, flags):
    cli("train", "--config", "run/settings.toml", "--resume", *flags).refused(f"{flags[0]} was")


def test_a_run_keeps_its_settings_where_the_defaults_have_changed(cli):
    settings = Path("run/settings.toml").read_text().splitlines()
    left_out = ("batch_size", "steps", "warmup_steps", "val_size")
    Path("short.toml").write_text("\n".join(line for line in settings if not line.startswith(left_out)))
    cli("train", "--config", "short.toml", "--resume").succeeded()
    assert column("run", "loss") == pytest.approx(column("unbroken", "loss"), abs=1e-4)


def test_a_better_model_replaces_a_released_best_whose_merit_was_its_plain_score():
    old = ScoreSummary(2, 90.0, 90.0, 0.5, 0.9, True)
    new = ScoreSummary(4, 91.0, 70.0, 0.4, 0.9, True, merits={"": 70.0})
    edit_json(Path("run/best/training.json"), lambda record: record.update(reading=vars(old)))
    assert make_way(Path("run/best"), new, "any", targets_changed=False)
