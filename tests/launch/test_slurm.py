"""A real Slurm cluster of two nodes, on loopback."""

import getpass
import os
import socket
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

from deplot_ft.runtime.ranks import first_host, tasks_per_node
from tests.helpers import (
    AWKWARD,
    DEPLOT_FT,
    ROOT,
    checkpoints,
    column,
    environment,
    free_port,
    require_programs,
    run,
    started,
    wait_until,
)


def test_slurms_compressed_lists_are_understood():
    assert [first_host(hosts) for hosts in ("a,b", "gpu[07-09,12],cpu3", "r[1-2]n[3,4]")] == ["a", "gpu07", "r1n3"]
    assert tasks_per_node("2(x3),1") == [2, 2, 2, 1]


def test_a_dry_run_prints_a_valid_script_and_touches_nothing(cli, awkward_flags):
    script = (
        cli("launch", "slurm", "--nodes", 2, "--gpus-per-node", 4, "--dry-run", "--", *awkward_flags).succeeded().out
    )
    assert "#SBATCH --nodes=2\n#SBATCH --ntasks-per-node=4\n" in script
    run("bash", "-n", input=script).succeeded()
    assert not Path(AWKWARD).exists()
    cli("launch", "slurm", "--partition", "a\nrm x", "--dry-run", "--", *awkward_flags).refused("#SBATCH")
    cli("launch", "slurm", "--dry-run", "--", *awkward_flags, "--lr", -1).refused("--lr")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The environment in which Slurm's commands reach it."""
    controller, node_daemon, *_ = require_programs("slurmctld", "slurmd", "srun", "sbatch", "scontrol")
    home, host, user = tmp_path_factory.mktemp("slurm"), socket.gethostname().split(".")[0], getpass.getuser()
    nodes = "\n".join(
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={free_port()} CPUs=2" for name in ("n1", "n2")
    )
    (home / "slurm.conf").write_text(f"""ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
AuthInfo=cred_expire=10
CredType=cred/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2,batch_sched_delay=0
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/%n
SlurmctldPidFile={home}/controller.pid
SlurmdPidFile={home}/%n.pid
{nodes}
PartitionName=all Nodes=n[1-2] Default=YES State=UP
""")
    env = environment(SLURM_CONF=str(home / "slurm.conf"))
    with ExitStack() as daemons:
        for words in ([controller, "-D"], [node_daemon, "-D", "-N", "n1"], [node_daemon, "-D", "-N", "n2"]):
            daemons.enter_context(started(*words, log=home / "log", env=env))
        wait_until(lambda: run("sinfo", "-ho", "%D %t", env=env).out.strip() == "2 idle", "idle nodes", 60, every=0.5)
        yield env
        run("scancel", "--user", user, env=env)
        wait_until(lambda: not run("squeue", "-h", env=env).out, "the jobs to end", 90, every=0.5)


@pytest.mark.slow
def test_bare_srun_gives_each_task_its_own_rank(cluster, cli, quick_run, built_once, tmp_path):
    plain = built_once("plain-run", lambda out: cli("train", *quick_run, "--out", out).succeeded())
    finished = run(
        "srun", "-N2", "-n2", sys.executable, ROOT / "scripts" / "train.py", *quick_run, env=cluster
    ).succeeded()
    assert finished.err.count("2 processes on CPU, joined by gloo") == 1
    assert column(tmp_path / "run", "loss") == pytest.approx(column(plain, "loss"), abs=1e-4)


@pytest.mark.slow
def test_a_job_saves_before_its_time_limit_requeues_and_resumes(cluster, awkward_flags):
    launch = ["launch", "slurm", "--nodes", 2, "--time", "3:00", "--save-seconds", 40, "--"]
    job = run(*DEPLOT_FT, *launch, *awkward_flags, "--steps", 10**6, env=cluster).succeeded().out.strip()
    out = Path(os.getcwd(), AWKWARD)
    log = out / f"slurm-{job}.log"
    wait_until(log.exists, "the job's log", 30)
    (saved,) = wait_until(lambda: checkpoints(out), "the checkpoint", every=0.5)
    wait_until(
        lambda: "Resuming from" in log.read_text() and len(column(out, "step")) > saved + 3, "the requeue", every=0.5
    )
    run("scancel", job, env=cluster).succeeded()
    wait_until(lambda: not run("squeue", "-h", env=cluster).out, "the job to end", every=0.5)

    steps = column(out, "step")
    assert steps == list(range(1, len(steps) + 1))
    assert log.read_text().count("2 processes on CPU") == 2
    assert tomllib.loads((out / "settings.toml").read_text())["prompt"] == AWKWARD
