"""One process of `run_on_processes`."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

import cloudpickle

from deplot_ft.runtime.processes import ERROR_FILE, JOB_FILE, RENDEZVOUS_FILE, RESULT_FILE, collect_garbage_rarely
from deplot_ft.runtime.ranks import find_ranks
from deplot_ft.support.errors import DeplotError
from deplot_ft.support.files import atomic_file


def main(folder: Path) -> None:
    collect_garbage_rarely()
    threading.Thread(target=_die_with_the_launcher, daemon=True).start()
    ranks = find_ranks()
    try:
        from deplot_ft.runtime.world import start_group

        job, config = pickle.loads((folder / JOB_FILE).read_bytes())
        start_group(ranks, config.device, folder / RENDEZVOUS_FILE)
        result = job(config)
    except BaseException as error:
        with atomic_file(folder / f"{ERROR_FILE}-{ranks.rank}") as scratch:
            scratch.write_bytes(cloudpickle.dumps((time.time(), _portable(error, ranks.rank))))
        os._exit(1)  # An orderly exit could wait for ever on a collective that the others are in.
    if ranks.rank == 0:
        (folder / RESULT_FILE).write_bytes(cloudpickle.dumps(result))


def _die_with_the_launcher() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)  # Our own session: this process and its loader workers.


def _portable(error: BaseException, rank: int) -> BaseException:
    if isinstance(error, DeplotError):
        return error
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    error.add_note(f"Raised on rank {rank}:\n{trace}")
    return error


if __name__ == "__main__":
    main(Path(sys.argv[1]))
