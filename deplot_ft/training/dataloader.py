"""Each step's global batch, cut into micro-batches for all ranks. `Accelerator.prepare` alone deals them out."""

import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from torch.utils.data import DataLoader

from deplot_ft.data.batch import Batch
from deplot_ft.data.dataset import Sample
from deplot_ft.runtime.memory import free_shared_bytes
from deplot_ft.runtime.pools import usable_cores
from deplot_ft.runtime.world import World
from deplot_ft.support.console import log, plural, size
from deplot_ft.support.errors import BadRecord, RemovedRecord
from deplot_ft.training.schedule import SampleId, Schedule

MOST_DEFAULT_WORKERS = 32
BATCHES_A_WORKER, BATCHES_IN_HAND = 2, 3  # The loader's prefetching; and those in use, looked ahead at, or in transit.


@dataclass(frozen=True)
class MicroBatch:
    batch: Batch
    sample_ids: list[SampleId]
    """All that it was dealt, skipped ones too."""
    skipped: list[str]
    """Why each unusable record was left out."""

    def pin_memory(self) -> "MicroBatch":
        return replace(self, batch=self.batch.pin_memory())


@dataclass(frozen=True)
class MicroBatchSampler:
    schedule: Schedule
    first_step: int
    ranks: int
    micro_batch: int

    def rounds(self, sample_count: int) -> int:
        """Forward passes on each rank for a global batch of this size."""
        return math.ceil(sample_count / (self.ranks * self.micro_batch))

    def __iter__(self) -> Iterator[list[SampleId]]:
        for step in range(self.first_step, self.schedule.end + 1):
            samples = self.schedule.global_batch(step)
            parts = self.rounds(len(samples)) * self.ranks
            for part in range(parts):
                yield samples[part::parts]  # Empty for a rank with nothing left.


@dataclass(frozen=True)
class BatchSource(torch.utils.data.Dataset):
    """Gives a bad record's message in place of raising, so that all ranks still take the same number of passes."""

    sample: Callable[[SampleId], Sample]
    patch_size: int
    as_bytes: bool

    def __getitem__(self, sample_id: SampleId) -> tuple[SampleId, Sample | str | None]:
        try:
            return sample_id, self.sample(sample_id)
        except RemovedRecord:
            return sample_id, None
        except BadRecord as error:
            return sample_id, str(error)

    def collate(self, items: list[tuple[SampleId, Sample | str | None]]) -> MicroBatch:
        samples = [item for _, item in items if isinstance(item, Sample)]
        return MicroBatch(
            Batch.of(samples, self.as_bytes) if samples else Batch.empty(self.patch_size),
            [sample_id for sample_id, _ in items],
            [item for _, item in items if isinstance(item, str)],
        )


def make_loader(source: BatchSource, sampler: MicroBatchSampler, world: World, workers: int) -> DataLoader:
    return DataLoader(
        source,
        batch_sampler=sampler,
        collate_fn=source.collate,
        num_workers=workers,
        pin_memory=world.device.type == "cuda",
        # Python 3.14's default would pickle the data and the transform, and run the user's script again.
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=_leave_signals_to_the_trainer,
        generator=torch.Generator(),  # Without this, starting the loader would draw from the stream that dropout uses.
    )


def fitting_workers(asked: int | None, source: BatchSource, patches_a_pass: float, world: World) -> int:
    """Workers hand their batches over through shared memory, and when that runs out the loader hangs."""
    processes = world.ranks.local_size
    if asked is None:
        spare_cores = max(0, usable_cores() // processes - 1)
        asked = min(MOST_DEFAULT_WORKERS, spare_cores) if world.device.type == "cuda" else 0
    one_each = processes * patches_a_pass * (20 + 3 * source.patch_size**2 * (1 if source.as_bytes else 4))
    needed, free = (asked * BATCHES_A_WORKER + BATCHES_IN_HAND) * one_each, free_shared_bytes()
    if not asked or needed <= free:
        return asked
    workers = max(0, int(free / one_each - BATCHES_IN_HAND) // BATCHES_A_WORKER)
    log.warning(
        f"/dev/shm has {size(free)} free, so there is room for {plural(workers, 'loader worker')} instead of {asked}, "
        f"which may slow training. In Docker, start the container with --shm-size={math.ceil(2 * needed / 2**30)}g."
    )
    return workers


def _leave_signals_to_the_trainer(_worker: int) -> None:
    """Schedulers and Ctrl-C signal every process, and a worker's death would crash the trainer in mid-save."""
    for ignored in (signal.SIGINT, signal.SIGUSR1):
        signal.signal(ignored, signal.SIG_IGN)
    if sys.platform == "linux":

        def end_when_the_trainer_says() -> None:
            while signal.sigwaitinfo({signal.SIGTERM}).si_pid != os.getppid():
                pass
            os._exit(0)

        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        threading.Thread(target=end_when_the_trainer_says, daemon=True).start()
