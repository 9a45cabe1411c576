"""Real processes, and reading what a run has left."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
DEPLOT_FT = [sys.executable, "-m", "deplot_ft"]
TIMEOUT = 300
AWKWARD = "a 'b' \"c\" $(touch pwned) `touch pwned` $HOME %j\n#SBATCH; touch pwned"


@dataclass
class Finished:
    status: int
    out: str
    err: str

    def succeeded(self):
        assert self.status == 0, self.err
        return self

    def refused(self, *phrases):
        """Bad input: status 2 and one message, without a traceback."""
        assert self.status == 2, self.err
        assert "Traceback" not in self.err
        assert self.err.count("error: ") == 1, self.err
        for phrase in phrases:
            assert str(phrase) in self.err

    @property
    def json(self):
        return json.loads(self.out)


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", **more}


def run(*words, env=None, timeout=TIMEOUT, **options):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=timeout, env=env or environment(), **options
    )
    return Finished(done.returncode, done.stdout, done.stderr)


@contextmanager
def started(*words, log, env=None, **options):
    with open(log, "a") as file:
        process = subprocess.Popen(list(map(str, words)), stdout=file, stderr=file, env=env or environment(), **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition, what="the condition", seconds=TIMEOUT, every=0.01):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(every)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def torchrun(count):
    return [BIN / "torchrun", "--nproc-per-node", count, "--master-addr", "127.0.0.1", "--master-port", free_port()]


def require_programs(*names):
    """A developer may lack them; CI may not."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(BIN)])
    found = [shutil.which(name, path=path) for name in names]
    if None in found:
        reason = f"{names[found.index(None)]} is not installed; .ci/run names its package"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


def log_rows(run_folder):
    file = Path(run_folder) / "metrics.jsonl"
    lines = file.read_text().splitlines(keepends=True) if file.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def training_rows(run_folder):
    return [row for row in log_rows(run_folder) if "loss" in row]


def evaluations(run_folder):
    return [row for row in log_rows(run_folder) if "verdict" in row]


def column(run_folder, key):
    return [row[key] for row in training_rows(run_folder)]


def checkpoints(run_folder):
    return sorted(int(path.name[5:]) for path in Path(run_folder).glob("checkpoints/step-????????"))


def weights(model_folder):
    from safetensors.torch import load_file

    return load_file(Path(model_folder) / "model.safetensors")


def weight_gap(first, second):
    one, other = weights(first), weights(second)
    assert one.keys() == other.keys()
    return max(float((one[name] - other[name]).abs().max()) for name in one)


def codes(findings):
    return [finding["code"] if isinstance(finding, dict) else finding.code for finding in findings]


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
