import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from tests import tiny

pytest_plugins = ["tests.pages"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds a folder once for all of pytest's workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    home = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(name, make):
        with FileLock(home / f"{name}.lock"):
            if not (home / f"{name}.done").exists():
                shutil.rmtree(home / name, ignore_errors=True)
                make(home / name)
                (home / f"{name}.done").touch()
        return home / name

    return build


@pytest.fixture(scope="session")
def untrained(built_once):
    return built_once("untrained", tiny.make_model)


@pytest.fixture(scope="session")
def charts(built_once):
    return built_once("charts", lambda folder: tiny.write_charts(folder, tiny.all_digits()[:600]))


@pytest.fixture(scope="session")
def few_charts(built_once):
    """37, which no batch or process count in the tests divides; their targets differ in length."""
    return built_once("few-charts", lambda folder: tiny.write_charts(folder, tiny.all_digits()[:37]))


@pytest.fixture(scope="session")
def unseen(built_once):
    return built_once("unseen", lambda folder: tiny.write_charts(folder, tiny.all_digits()[600:624]))


@pytest.fixture(scope="session")
def first_run(built_once, untrained, charts, unseen):
    """The run in which the tiny model learns to read."""
    from deplot_ft import TrainConfig, train

    settings = {"model": untrained, "data": charts, "val_data": unseen, "steps": 200, "batch_size": 16, "lr": 3e-3}
    return built_once("first-run", lambda out: train(TrainConfig(out=out, **settings)))


@pytest.fixture(scope="session")
def trained(first_run):
    return first_run / "final"


@pytest.fixture(scope="session")
def deplot():
    """The real model's folder, without its weights."""
    from deplot_ft import ModelFolder

    return ModelFolder.open("google/deplot", weights=False)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""
    from deplot_ft.cli import run
    from tests.helpers import Finished

    def command(*words):
        capsys.readouterr()
        status = run([str(word) for word in words])
        return Finished(status, *capsys.readouterr())

    return command


@pytest.fixture
def quick_run(tmp_path, trained, few_charts, unseen):
    """The flags of a short fine-tune into tmp_path/run. Later flags override these."""
    data = ("--config", tmp_path / "quick.toml")  # In a file, because a second --data flag adds to the first.
    data[1].write_text(f"data = '{few_charts}'\nval_data = '{unseen}'\n")
    return ["--model", trained, *data, "--out", tmp_path / "run", "--steps", 6, "--lr", 1e-4, "--log-every", 1]
