"""version-2.tar.xz holds a very small base model, five charts with Russian labels, a run of `teach` stopped at step 4
of 6, a run of `train` stopped at step 2 of 4, and the log of the latter left unbroken. Never write it again.
"""

import pytest

from deplot_ft import ModelFolder
from tests.helpers import column

ARCHIVE = "version-2.tar.xz"


def test_a_run_that_began_without_teaching_goes_on_without(cli):
    cli("train", "--config", "run/settings.toml", "--resume").succeeded()
    assert column("run", "loss") == pytest.approx(column("unbroken", "loss"), abs=1e-4)


def test_a_stopped_run_of_teach_goes_on_from_its_weights(cli):
    before = column("teach", "loss")
    assert ModelFolder.open("teach/checkpoints/step-00000004").reads == ["ru"]
    finished = cli("teach", "--config", "teach/settings.toml", "--resume").succeeded()
    assert "Resuming from" in finished.err and "optimizer starts afresh" in finished.err
    assert column("teach", "step") == [1, 2, 3, 4, 5, 6] and column("teach", "loss")[:4] == before
    assert "nothing to resume" in cli("teach", "--config", "teach/settings.toml", "--resume").succeeded().err
