"""Finished work outlives signals, dead workers and full disks."""

import resource
import signal

import psutil
import pytest

from deplot_ft.inference.reader import ChartReader
from tests import tiny
from tests.helpers import DEPLOT_FT, run, started, wait_until


def test_an_image_replaced_while_it_is_read_is_read_again(cli, trained, tmp_path, monkeypatch):
    tiny.draw((4, 2)).save(tmp_path / "a.png")
    stream, flags = ChartReader.stream, ("predict", tmp_path / "a.png", "--model", trained, "--out", tmp_path / "out")

    def replacing(*arguments):
        for result in stream(*arguments):
            tiny.draw((8, 8)).save(tmp_path / "a.png")
            yield result

    with monkeypatch.context() as patch:
        patch.setattr(ChartReader, "stream", replacing)
        cli(*flags).succeeded()
    cli(*flags).succeeded()
    assert (tmp_path / "out" / "a.csv").read_text() == tiny.table((8, 8)).to_csv()


@pytest.mark.parametrize("victim", ["synth", "a worker"])
def test_synth_ends_whole_with_one_message_and_a_rerun_finishes(cli, tmp_path, victim):
    flags = ("synth", "--out", tmp_path / "out", "--simple", "--workers", 2, "--count")
    with started(*DEPLOT_FT, *flags, 999, log=tmp_path / "log") as process:
        first = wait_until(lambda: list(tmp_path.glob("out/targets/*-0000000-*.csv")))[0]
        workers, drawn_at = psutil.Process(process.pid).children(), first.stat().st_mtime_ns
        process.terminate() if victim == "synth" else workers[0].kill()
        assert process.wait() == (128 + signal.SIGTERM if victim == "synth" else 1)
        wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    said = (tmp_path / "log").read_text()
    assert (said.count("error: "), "Traceback" in said) == (1, False)
    cli(*flags, 8).succeeded()
    assert len(list(tmp_path.glob("out/*/*-000000[0-7]-*"))) == 16
    assert first.stat().st_mtime_ns == drawn_at
    cli(*flags, 8).refused("already holds")


@pytest.mark.parametrize("command", ["predict", "evaluate", "synth"])
def test_a_full_disk_gives_one_message_and_a_rerun_finishes(cli, trained, unseen, tmp_path, command):
    flags = {
        "predict": (unseen / "images", "--model", trained),
        "evaluate": ("--data", unseen, "--predictions", unseen / "targets"),
        "synth": ("--count", 2, "--simple"),
    }[command]

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    words = (command, *flags, "--out", tmp_path / "out")
    run(DEPLOT_FT[0], "-B", *DEPLOT_FT[1:], *words, preexec_fn=fill_up).refused("disk is full")
    cli(*words).succeeded()
    assert len(list(tmp_path.glob("out/**/*.csv"))) == (2 if command == "synth" else 24)


def test_an_out_that_cannot_be_written_is_refused_before_the_work(cli, unseen, tmp_path):
    (tmp_path / "file").touch()
    out = ("--out", tmp_path / "file" / "out", "--model", tmp_path / "absent")
    cli("evaluate", "--data", unseen, *out).refused("cannot be written")
    cli("predict", unseen / "images", *out).refused("cannot be written")
    cli("vocab", "--data", unseen, *out).refused("cannot be written")
