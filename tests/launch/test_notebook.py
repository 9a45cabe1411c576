"""Training from a real Jupyter kernel, and inside other programs' process groups."""

import sys
import threading

import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT, checkpoints, column, environment, free_port, run, training_rows, wait_until

pytestmark = pytest.mark.slow


def text_of(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def test_the_example_notebook_trains_twice_raises_a_workers_error_and_survives_an_interrupt(
    trained, few_charts, tmp_path
):
    notebook = nbformat.read(ROOT / "examples" / "fine_tune.ipynb", 4)
    notebook.cells[1].source = f"""
import torch, psutil, dataclasses, os
torch.ones(64, 64, requires_grad=True).sum().backward()
model, data, out, settings = {str(trained)!r}, {str(few_charts)!r}, "first", {{"steps": 4, "log_every": 1}}"""
    failing = """
def failing(image):
    if os.environ["RANK"] == "1":
        raise ZeroDivisionError("on the second rank")
    return image
try:
    train(dataclasses.replace(config, out="second", transform=failing))
except ZeroDivisionError as error:
    print("caught", error)"""
    interrupted = """
stopped = train(dataclasses.replace(config, out="third", steps=10**6))
print(stopped.status, "with children", psutil.Process().children(recursive=True))"""
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in (failing, interrupted)]
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})

    def interrupt():
        wait_until(lambda: training_rows(tmp_path / "third"), every=0.1)
        client.km.provisioner.process.send_signal(2)

    threading.Thread(target=interrupt, daemon=True).start()
    client.execute(env=environment())
    first, read, second, third = map(text_of, notebook.cells[3:])
    assert "2 processes" in first and "samples/s" in first and "finished 100.0 100.0" in first
    assert read.startswith("k | v\na | ")
    assert "caught on the second rank" in second
    assert "stopped with children []" in third
    assert checkpoints(tmp_path / "third") == [training_rows(tmp_path / "third")[-1]["step"]]


HOSTS = {
    "ignite": """
import ignite.distributed as idist
with idist.Parallel(backend="gloo", nproc_per_node=2, master_port=PORT, start_method="fork") as parallel:
    parallel.run(lambda local_rank: work("first") or work("second"))
""",
    "notebook_launcher": """
from accelerate import notebook_launcher
for name in ("first", "second"):
    notebook_launcher(work, (name,), num_processes=2, use_port=PORT)
""",
}


@pytest.mark.parametrize("host", HOSTS)
def test_train_joins_processes_that_another_program_started(cli, quick_run, built_once, tmp_path, host):
    plain = built_once("plain-run", lambda out: cli("train", *quick_run, "--out", out).succeeded())
    script = f"""
from deplot_ft import train
from deplot_ft.settings.flags import parse_training
PORT = {free_port()}
def work(name):
    assert train(parse_training({list(map(str, quick_run))!r} + ["--out", name])).status == "finished"
{HOSTS[host]}"""
    finished = run(sys.executable, "-c", script, cwd=tmp_path).succeeded()
    assert finished.err.count("2 processes on CPU, joined by gloo") == 2
    for name in ("first", "second"):
        assert column(tmp_path / name, "loss") == pytest.approx(column(plain, "loss"), abs=1e-4)
