"""teaching-version-3.tar.xz holds a very small base model, 24 charts with Russian labels, and two runs of `train` with
six steps of teaching and four of fine-tuning, stopped at steps 4 and 8. Never write it again.
"""

import pytest

from tests.helpers import column, evaluations

ARCHIVE = "teaching-version-3.tar.xz"


@pytest.mark.parametrize(("run", "is_fresh"), [("teaching", True), ("tuning", False)])
def test_a_stopped_run_goes_on_from_its_weights_with_its_own_split(cli, run, is_fresh):
    before, held_out = column(run, "loss"), evaluations(run)[0]["sources"]["charts"]["count"]
    finished = cli("train", "--config", f"{run}/settings.toml", "--resume").succeeded()
    assert "Resuming from" in finished.err and ("optimizer starts afresh" in finished.err) == is_fresh
    assert column(run, "step") == list(range(1, 11)) and column(run, "loss")[: len(before)] == before
    assert column(run, "samples")[5] == 8
    assert evaluations(run)[-1]["sources"]["charts"]["count"] == held_out < 5
