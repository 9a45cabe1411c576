"""A real sshd on loopback, with throw-away keys."""

import json
import os
import signal
import socket
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from deplot_ft import ChartReader
from tests import tiny
from tests.helpers import (
    AWKWARD,
    DEPLOT_FT,
    checkpoints,
    free_port,
    require_programs,
    run,
    snapshot,
    started,
    training_rows,
    wait_until,
)
from tests.launch.listing import listed_files


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def server(tmp_path):
    """The start of a `launch ssh` command that reaches it. Its files go to tmp_path/"far side"."""
    sshd, keygen, *_ = require_programs("sshd", "ssh-keygen", "ssh", "rsync")
    port = free_port()
    for key in ("host", "user"):
        run(keygen, "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key).succeeded()
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    # pip there finds the requirements already met, and so downloads nothing.
    libraries = f"PYTHONPATH={sysconfig.get_path('purelib')} PIP_NO_INDEX=1 OMP_NUM_THREADS=1"
    (tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        f"PidFile none\nStrictModes no\nPasswordAuthentication no\nSetEnv {libraries}\n"
    )
    (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (tmp_path / "ssh_config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {tmp_path}/user\nBatchMode yes\n"
        f"UserKnownHostsFile {tmp_path}/known_hosts\n"
    )
    with started(sshd, "-D", "-e", "-f", tmp_path / "sshd_config", log=tmp_path / "sshd.log"):
        wait_until(lambda: is_listening(port), "sshd", 30)
        flags = [f"--ssh=ssh -F {tmp_path}/ssh_config", "--folder", tmp_path / "far side", "--python", sys.executable]
        yield [*DEPLOT_FT, "launch", "ssh", "box", *flags]
        for job in (tmp_path / "far side").glob("jobs/*/pid"):
            if not job.with_name("status").exists():
                os.kill(int(job.read_text()), signal.SIGKILL)


@pytest.mark.slow
def test_a_remote_run_outlives_its_connection_and_can_be_cancelled_resumed_and_fetched(server, awkward_flags, tmp_path):
    def steps_done():
        return sum(len(training_rows(folder)) for folder in (tmp_path / "far side").glob("runs/*"))

    endless = [*awkward_flags, "--steps", 10**6]
    with started(*server, "--", *endless, log=tmp_path / "log", start_new_session=True) as client:
        wait_until(lambda: "samples/s" in (tmp_path / "log").read_text() or client.poll() is not None)
        assert client.poll() is None, (tmp_path / "log").read_text()
        os.killpg(client.pid, signal.SIGKILL)
    assert "Building the environment" in (tmp_path / "log").read_text()
    at_disconnection = steps_done()
    wait_until(lambda: steps_done() > at_disconnection + 20)
    run(*server, "--", *endless).refused("still running")

    run(*server, "--cancel", AWKWARD).succeeded()
    (remote,) = (tmp_path / "far side").glob("runs/*")
    (saved,) = checkpoints(remote)
    assert "(SIGTERM)" in run(*server, "--attach", AWKWARD).succeeded().err
    (data,) = (tmp_path / "far side").glob("files/*-data_*/")
    (data / "notes.bak").write_text("mine")
    removed = [min(Path(f"data {AWKWARD}", part).iterdir()) for part in ("images", "targets")]
    for file in removed:
        file.unlink()
    resumed = run(*server, "--", *endless, "--resume", "--stop-after", saved + 2).succeeded()
    assert "Resuming" in resumed.err and "Building" not in resumed.err
    assert (data / "notes.bak").exists() and not (data / "images" / removed[0].name).exists()
    run(*server, "--", *endless).refused("already holds a run")

    run(*server, "--fetch", AWKWARD).succeeded()
    assert ChartReader.from_pretrained(AWKWARD).recipe.prompt == AWKWARD
    assert tomllib.loads(Path(AWKWARD, "settings.toml").read_text())["data"].startswith(str(tmp_path / "far side"))


@pytest.mark.slow
def test_an_unknown_host_key_stops_everything(server, quick_run, tmp_path):
    (tmp_path / "known_hosts").write_text("")
    run(*server, "--", *quick_run).refused("Host key verification failed")
    assert not (tmp_path / "far side").exists()


def test_a_dry_run_prints_valid_commands(cli, awkward_flags):
    commands = cli("launch", "ssh", "box", "--dry-run", "--", *awkward_flags).succeeded().out
    assert "rsync" in commands and "StrictHostKeyChecking" not in commands
    run("bash", "-n", input=commands).succeeded()
    cli("launch", "ssh", "a b", "--dry-run", "--", *awkward_flags).refused("not a host")


@pytest.mark.slow
def test_the_server_gets_exactly_the_files_that_the_dry_run_lists(server, cli, trained, tmp_path):
    downloads = tiny.write_charts(tmp_path / "Downloads", tiny.all_digits()[:8])
    names = ["#1.png", ";2.png", ".hidden/3.png", "new\nline 4.png", "[5]*.png"]
    (downloads / ".hidden").mkdir()
    for name, image in zip(names, sorted(downloads.glob("images/*")), strict=False):
        (downloads / name).symlink_to(image)
    rows = (json.dumps({"image": name, "target": "k | v\na | 1"}) for name in names)
    (downloads / "list.jsonl").write_text("\n".join(rows))
    flags = ["--data", downloads / "list.jsonl", "--model", trained, "--steps", 1, "--gate", "warn", "--out", "run"]
    assert "on 4 charts" in run(*server, "--", *flags).succeeded().err

    (data,) = (tmp_path / "far side").glob("files/*-list.jsonl/")
    assert {str(file.relative_to(data)) for file in snapshot(data)} == {*names, "list.jsonl"}
    arrived = [
        file for part in ("files/*/", "jobs/*/package/*/") for file in (tmp_path / "far side").glob(f"{part}**/*")
    ]
    arrived = [file.name for file in arrived if file.is_file() and file.suffix not in (".pyc", ".sent")]
    listed = listed_files(cli("launch", "ssh", "box", "--dry-run", "--", *flags).succeeded().out)
    assert sorted(arrived) == sorted(file.name for file in listed)
