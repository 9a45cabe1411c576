"""This process's place in its job, as the launcher's environment tells it. Needs no torch."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

FIRST_PORT, PORT_COUNT = 20_000, 10_000  # Below the range that Linux hands out for outgoing connections.


@dataclass(frozen=True)
class Ranks:
    """This process's number, and the number of processes: in the whole job, and on this machine."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1

    def variables(self) -> dict[str, str]:
        """As torchrun sets them, and Accelerate reads them."""
        names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        return dict(zip(names, map(str, (self.rank, self.size, self.local_rank, self.local_size)), strict=True))


def find_ranks() -> Ranks:
    env = os.environ
    if "WORLD_SIZE" in env and "RANK" in env:
        rank, size = int(env["RANK"]), int(env["WORLD_SIZE"])
        return Ranks(rank, size, int(env.get("LOCAL_RANK", rank)), int(env.get("LOCAL_WORLD_SIZE", size)))
    # SLURM_NTASKS is set in the batch script too, where one process runs; the step's count only under srun.
    # An interactive shell (`srun --pty`) inherits that count, but its other tasks run nothing.
    if int(env.get("SLURM_STEP_NUM_TASKS", 1)) > 1 and "SLURM_PTY_PORT" not in env:
        return _slurm_ranks()
    for rank_name, size_name in (("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), ("PMI_RANK", "PMI_SIZE")):
        if int(env.get(size_name, 1)) > 1:
            rank, size = int(env[rank_name]), int(env[size_name])
            local = env.get("OMPI_COMM_WORLD_LOCAL_RANK", env.get("MPI_LOCALRANKID", rank))
            return Ranks(
                rank, size, int(local), int(env.get("OMPI_COMM_WORLD_LOCAL_SIZE", env.get("MPI_LOCALNRANKS", size)))
            )
    return Ranks()


def has_joined() -> bool:
    """Whether this process is in a torch process group, ours or another program's."""
    distributed = sys.modules.get("torch.distributed")
    return bool(distributed and distributed.is_initialized())


def _slurm_ranks() -> Ranks:
    env = os.environ
    if "MASTER_ADDR" not in env:
        env["MASTER_ADDR"] = _node_address(first_host(env["SLURM_STEP_NODELIST"]))
    step = int(env["SLURM_JOB_ID"]) * 16 + int(env["SLURM_STEP_ID"])
    env.setdefault("MASTER_PORT", str(FIRST_PORT + step % PORT_COUNT))
    local_size = tasks_per_node(env["SLURM_STEP_TASKS_PER_NODE"])[int(env["SLURM_NODEID"])]
    return Ranks(int(env["SLURM_PROCID"]), int(env["SLURM_STEP_NUM_TASKS"]), int(env["SLURM_LOCALID"]), local_size)


def _node_address(name: str) -> str:
    """A node's name in Slurm need not be a host name. Inside a container there may be no `scontrol` to ask."""
    if not shutil.which("scontrol"):
        return name
    shown = subprocess.run(["scontrol", "show", "node", name], capture_output=True, text=True).stdout
    address = re.search(r"NodeAddr=(\S+)", shown)
    return address[1] if address else name


def first_host(hosts: str) -> str:
    """`gpu[07-09,12],cpu3` begins with `gpu07`."""
    return re.sub(r"\[(\d+)[^]]*\]", r"\1", hosts).split(",")[0]


def tasks_per_node(counts: str) -> list[int]:
    """`2(x3),1` is three nodes of two tasks and one of one."""
    return [int(tasks) for tasks, nodes in re.findall(r"(\d+)(?:\(x(\d+)\))?", counts) for _ in range(int(nodes or 1))]
