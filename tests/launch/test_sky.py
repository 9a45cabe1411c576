"""The task goes through SkyPilot's parser, and its commands run here. No cloud is ever called."""

import json
import os
import shutil
import sysconfig
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from deplot_ft import TrainConfig
from deplot_ft.launch.shipping import Shipment
from tests import tiny
from tests.helpers import AWKWARD, BIN, ROOT, column, environment, free_port, require_programs, run, snapshot
from tests.launch.listing import listed_files

PARSE = """
import socket, sys
def refuse(*_):
    raise SystemExit("The parser tried to reach the network")
socket.socket.connect = socket.getaddrinfo = refuse
import sky
task = sky.Task.from_yaml(sys.argv[1])
(resources,) = task.resources
(storage,) = task.storage_mounts.values()
print(task.num_nodes, resources.use_spot, resources.job_recovery["strategy"])
print(resources.autostop_config.down, storage.mode.name)
"""


@pytest.fixture
def submitted(cli, tmp_path, monkeypatch):
    """Launches, and gives the task. A program in SkyPilot's place keeps a copy of all that it was handed."""
    (program := tmp_path / "bin" / "sky").parent.mkdir()
    program.write_text(f'#!/bin/sh\ncp -a "$(dirname "$3")" {tmp_path}/handed\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def launch(*words):
        cli("launch", "sky", *words).succeeded()
        text = (tmp_path / "handed" / "task.yaml").read_text()
        outbox = Path(yaml.safe_load(text)["file_mounts"]["~/deplot-ft/package"]).parent
        assert not outbox.exists()
        (tmp_path / "handed").rename(outbox)
        return text

    return launch


@pytest.fixture
def task_text(submitted, quick_run, few_charts, tmp_path):
    flags = [*quick_run, "--data", shutil.copytree(few_charts, tmp_path / "my $charts"), f"--prompt={AWKWARD}"]
    return submitted("--nodes", 2, "--accelerators", "A100:4", "--", *flags)


def test_a_path_that_skypilot_would_expand_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / AWKWARD))
    cli("launch", "sky", "--dry-run", "--", "--data", "s3://charts", "--out", "run").refused("plainer name")


def test_skypilot_is_handed_exactly_the_files_that_both_dry_runs_list(cli, submitted, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tiny.write_charts(tmp_path / "home", tiny.all_digits()[:3])))
    name = "a\n\u2028b.png"
    (tmp_path / "home" / name).symlink_to(min(tmp_path.glob("home/images/*")))
    (tmp_path / "home" / "list.jsonl").write_text(json.dumps({"image": name, "target": "k | v\na | 1"}))
    flags = ["--", "--data", "~/list.jsonl", "--vocab", "korean", "--out", "run"]
    printed = cli("launch", "sky", "--dry-run", *flags).succeeded().out
    assert not (tmp_path / "cache").exists()
    listed = listed_files(printed)
    assert listed == listed_files(cli("launch", "ssh", "box", "--dry-run", *flags).succeeded().out)
    own = [file for file in listed if not file.is_relative_to(ROOT / "deplot_ft")]
    assert [file.name for file in own] == ["__init__.py", "korean.txt", name, "list.jsonl"]

    task = yaml.safe_load(submitted(*flags))
    assert task == yaml.safe_load(printed)
    folders = [Path(local) for local in task["file_mounts"].values() if isinstance(local, str)]
    handed = [file for folder in folders for file in snapshot(folder) if file.name != ".skyignore"]
    assert sorted(file.name for file in handed) == sorted(file.name for file in listed)
    assert not any(file.is_symlink() for file in handed)


@pytest.mark.slow
def test_skypilot_accepts_the_task(task_text, tmp_path):
    (python,) = require_programs(str(ROOT / ".venv" / "sky" / "bin" / "python"))
    (tmp_path / "task.yaml").write_text(task_text)
    env = environment(HOME=str(tmp_path), SKYPILOT_DISABLE_USAGE_COLLECTION="1")
    parsed = run(python, "-c", PARSE, tmp_path / "task.yaml", env=env).succeeded()
    assert parsed.out.split() == ["2", "True", "EAGER_NEXT_REGION", "True", "MOUNT_CACHED"]


@pytest.mark.slow
def test_the_tasks_commands_train_on_two_nodes(task_text, tmp_path):
    task, port = yaml.safe_load(task_text), str(free_port())

    def node(rank):
        home = tmp_path / f"node-{rank}"
        for remote, local in task["file_mounts"].items():
            if isinstance(local, str):
                shutil.copytree(local, remote.replace("~", str(home)), dirs_exist_ok=True)
        env = environment(
            HOME=str(home),
            PATH=f"{BIN}:{os.environ['PATH']}",
            PYTHONPATH=sysconfig.get_path("purelib"),  # So pip finds the requirements already met.
            PIP_NO_INDEX="1",
            MASTER_PORT=port,
            SKYPILOT_NUM_NODES="2",
            SKYPILOT_NODE_RANK=str(rank),
            SKYPILOT_NUM_GPUS_PER_NODE="0",
            SKYPILOT_NODE_IPS="127.0.0.1\n127.0.0.1",
        )
        run("bash", "-c", task["setup"], env=env).succeeded()
        return run("bash", "-c", task["run"], env=env).succeeded()

    with ThreadPoolExecutor() as pool:
        main, _ = pool.map(node, (0, 1))
    assert "2 processes" in main.err
    (out,) = tmp_path.glob("node-0/deplot-ft/runs/*")
    assert column(out, "step") == [1, 2, 3, 4, 5, 6]
    assert tomllib.loads((out / "settings.toml").read_text())["prompt"] == AWKWARD
    assert not list(tmp_path.rglob("pwned"))


def test_a_version_that_needs_a_later_python_gives_way_on_an_older_one(tmp_path, monkeypatch):
    (tmp_path / "numpy-9.0.dist-info").mkdir()
    (tmp_path / "numpy-9.0.dist-info" / "METADATA").write_text("Name: numpy\nVersion: 9.0\nRequires-Python: >=3.13\n")
    monkeypatch.syspath_prepend(tmp_path)
    asked = list(map(Requirement, Shipment.of(TrainConfig(data="charts", out="run"), "package").requirements))
    for python, expected in (("3.11", ">=2"), ("3.13", "==9.0")):
        there = [each for each in asked if not each.marker or each.marker.evaluate({"python_version": python})]
        assert [str(each.specifier) for each in there if each.name == "numpy"] == [expected]
