"""`--processes N`: runs a job on fresh processes of this machine, and gives back its result or its error.

They are started, not forked, so it works from a notebook that has used torch or CUDA; and they meet through a file,
so two jobs never compete for a port.
"""

import atexit
import gc
import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from types import FrameType
from typing import IO, Any, TypeVar

import cloudpickle

from deplot_ft.runtime.ranks import Ranks, find_ranks, has_joined
from deplot_ft.runtime.signals import STOP_SIGNALS, handling_stop_signals
from deplot_ft.support.errors import BadInput, BrokenRun

T = TypeVar("T")

JOB_FILE, RESULT_FILE, ERROR_FILE, RENDEZVOUS_FILE = "job", "result", "error", "rendezvous"
GRACE_SECONDS = 10  # After one process fails, for the others to clean up.


def collect_garbage_rarely() -> None:
    """For a process of our own. Full collections are a fifth of the time of importing torch, and of exiting."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


def run_on_processes(job: Callable[[Any], T], config: Any, count: int, stops_gracefully: bool = False) -> T:
    if count == 1 or find_ranks().size > 1 or has_joined():
        return job(config)
    with tempfile.TemporaryDirectory(prefix="deplot-ft-") as name:
        folder = Path(name)
        try:
            (folder / JOB_FILE).write_bytes(cloudpickle.dumps((job, config)))
        except (pickle.PicklingError, TypeError) as error:
            raise BadInput(
                f"The settings cannot be sent to other processes ({error}). Use plain data and functions."
            ) from error
        with _started(folder, count) as workers:
            with _forwarding_signals(workers) if stops_gracefully else nullcontext():
                _wait(workers)
            _raise_first_failure(folder, workers)
        return pickle.loads((folder / RESULT_FILE).read_bytes())  # Written by our own worker, in our private folder.


@contextmanager
def _started(folder: Path, count: int) -> Iterator[list[subprocess.Popen]]:
    # A notebook shows what goes through `sys.stderr`, not what goes to its file descriptor.
    relayed = not isinstance(sys.stderr, io.TextIOWrapper)
    workers: list[subprocess.Popen] = []
    relays = []
    try:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            for rank in range(count):
                ranks = Ranks(rank, count, rank, count)
                worker = subprocess.Popen(
                    [sys.executable, "-m", "deplot_ft.runtime.worker", folder],
                    env={
                        **os.environ,
                        **ranks.variables(),
                        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                    },
                    stdin=subprocess.PIPE,  # Closes when we die, which tells the worker to go too.
                    stderr=subprocess.PIPE if relayed else None,
                    start_new_session=True,  # Ctrl-C reaches them once, through us.
                )
                workers.append(worker)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        relays = [threading.Thread(target=_relay, args=[w.stderr], daemon=True) for w in workers if w.stderr]
        for relay in relays:
            relay.start()
        yield workers
    finally:
        for worker in workers:
            if worker.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(worker.pid, signal.SIGKILL)  # With its loader workers.
            worker.wait()
            assert worker.stdin
            worker.stdin.close()
        for relay in relays:
            relay.join(GRACE_SECONDS)


def _relay(stream: IO[bytes]) -> None:
    with stream:
        for line in stream:
            print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)


@contextmanager
def _forwarding_signals(workers: list[subprocess.Popen]) -> Iterator[None]:
    received: list[int] = []

    def forward(number: int, _frame: FrameType | None) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        for worker in workers:
            worker.send_signal(number)

    with handling_stop_signals(forward):
        yield


def _wait(workers: list[subprocess.Popen]) -> None:
    deadline = float("inf")
    while None in (statuses := [worker.poll() for worker in workers]) and time.monotonic() < deadline:
        if any(statuses):
            deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
        time.sleep(0.05)


def _raise_first_failure(folder: Path, workers: list[subprocess.Popen]) -> None:
    """Once one rank has gone the others fail too, for want of it. Only the first failure explains anything."""
    for rank, worker in enumerate(workers):
        if worker.returncode and not (folder / f"{ERROR_FILE}-{rank}").exists():
            how = f"exited with status {worker.returncode}"
            if worker.returncode < 0:
                how = f"was ended by {signal.Signals(-worker.returncode).name}"
            hint = " If the system ran out of memory, lower --micro-batch or --processes." if "KILL" in how else ""
            raise BrokenRun(f"Rank {rank} {how}.{hint}")
    if failures := [pickle.loads(file.read_bytes()) for file in folder.glob(f"{ERROR_FILE}-*")]:
        raise min(failures, key=lambda failure: failure[0])[1]
