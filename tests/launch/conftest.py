import shutil

import pytest

from tests.helpers import AWKWARD


@pytest.fixture
def awkward_flags(quick_run, few_charts, tmp_path, monkeypatch):
    """Training flags whose paths and prompt would do harm in a careless script. The run goes to `AWKWARD`."""
    (tmp_path / "work $(touch pwned) dir").mkdir()
    monkeypatch.chdir(tmp_path / "work $(touch pwned) dir")
    shutil.copytree(few_charts, f"data {AWKWARD}")
    yield [*quick_run, "--data", f"data {AWKWARD}", "--out", AWKWARD, f"--prompt={AWKWARD}", "--gate", "warn"]
    assert not list(tmp_path.rglob("pwned"))
