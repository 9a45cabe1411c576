"""One optimizer step, whose result does not depend on how many ranks and micro-batches share the work."""

import math
import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, GradientState, PartialState
from accelerate.utils import (
    DataLoaderConfiguration,
    GradientAccumulationPlugin,
    patch_environment,
)
from torch import Tensor

from deplot_ft.data.batch import Batch
from deplot_ft.model.activations import fitting_micro_batch
from deplot_ft.runtime.memory import is_out_of_memory
from deplot_ft.runtime.world import World
from deplot_ft.support.console import log, plural
from deplot_ft.support.errors import BadInput
from deplot_ft.training.context import TrainingContext
from deplot_ft.training.dataloader import BatchSource, MicroBatch, MicroBatchSampler, fitting_workers, make_loader
from deplot_ft.training.objective import Objective
from deplot_ft.training.schedule import SampleId
from deplot_ft.training.state import RunState

LOSS_SCALES, STEPS_TO_RAISE_SCALE = (2.0**-10, 2.0**16), 2000
WAITS_JUDGED, NOTABLE_WAIT = 50, 0.15


@contextmanager
def own_accelerate_state() -> Iterator[None]:
    """Accelerate keeps one state for the whole process. The caller's may believe that it is alone, and is put back."""
    states = [owner._shared_state for owner in (PartialState, AcceleratorState, GradientState)]
    callers = [dict(state) for state in states]
    for state in states:
        state.clear()
    try:
        yield
    finally:
        for state, earlier in zip(states, callers, strict=True):
            state.clear()
            state.update(earlier)


def _make_accelerator(world: World) -> Accelerator:
    """Precision and accumulation are ours, so whatever `accelerate config` says of them is overruled."""
    for plugin in ("DEEPSPEED", "FSDP", "MEGATRON_LM"):
        if os.environ.get(f"ACCELERATE_USE_{plugin}", "").lower() == "true":
            raise BadInput(
                f"Accelerate is set to use {plugin}, which this model does not need. Launch with --multi_gpu."
            )
    PartialState(cpu=world.device.type == "cpu")
    accelerator = Accelerator(
        cpu=world.device.type == "cpu",
        mixed_precision="no",
        gradient_accumulation_plugin=GradientAccumulationPlugin(num_steps=1),
        dataloader_config=DataLoaderConfiguration(even_batches=False, dispatch_batches=False),
    )
    assert accelerator.num_processes == world.size, "Accelerate did not join the job"
    return accelerator


@dataclass(frozen=True)
class StepStats:
    loss: float
    """Over the global batch's target tokens."""
    tokens: int
    grad_norms: list[float]
    """One for each rank."""
    sample_ids: list[SampleId]
    skipped: list[str]
    suspects: list[str]
    """The samples to blame if the step is not finite."""
    is_out_of_memory: bool
    samples_per_second: float
    data_wait: float
    """The share of the step that the slowest rank spent waiting for its samples."""

    @property
    def is_finite(self) -> bool:
        return not self.tokens or all(map(math.isfinite, (self.loss, *self.grad_norms)))

    def __str__(self) -> str:
        return f"loss {self.loss:.4f}  {self.samples_per_second:.3g} samples/s"


class Stepper:
    """Owns the loader. Close it to end the loader's workers."""

    def __init__(self, context: TrainingContext, objective: Objective, state: RunState) -> None:
        self.objective, self.schedule = objective, context.phase.schedule
        self.context, self.state, self.world, self.setup = context, state, context.world, context.setup
        self.sampler = MicroBatchSampler(self.schedule, state.step + 1, self.world.size, self._micro_batch())
        # Bytes round a pixel about as much as 16-bit arithmetic does.
        as_bytes = self.world.device.type == "cuda" and bool(context.autocast) and not objective.frozen_encoder
        self.source = BatchSource(objective.sample, self.setup.recipe.patch_size, as_bytes)
        patches_a_pass = self.setup.recipe.max_patches * self.sampler.micro_batch / context.phase.samples_per_chart
        self.workers = fitting_workers(self.setup.config.workers, self.source, patches_a_pass, self.world)
        self.last: StepStats | None = None
        self._waits, self._tolerated_wait = list[float](), NOTABLE_WAIT
        self._batches: Generator[MicroBatch, None, None] | None = None

        self.accelerator = _make_accelerator(self.world)
        # Given no device ids, DDP leaves each batch on the CPU, where the loss wants to look at it first.
        with patch_environment(ACCELERATE_BYPASS_DEVICE_MAP="true"):
            # The model is in place. Accelerate's move to "cpu:0" would copy it, away from the views of its new rows.
            self.prepared = self.accelerator.prepare(objective.loss, device_placement=[False])
        self._has_gradient: set[Tensor] = set()
        self._is_wrapped = self.prepared is not objective.loss  # Under torchrun, even a single process is.
        if self._is_wrapped:
            # Ours are constants, and a rank that repeats a pass would broadcast them while the others reduce.
            self.prepared.broadcast_buffers = False
            for weight in self._trained_weights():
                weight.register_post_accumulate_grad_hook(self._has_gradient.add)
            # DDP regroups its buckets after the first exchange, which changes how sums round on three or more ranks.
            # A dummy first exchange makes a resumed run's first step round like an unbroken run's.
            self._all_reduce_dummy_batch()
            objective.optimizer.discard_gradients()

    def step(self, step: int) -> StepStats:
        """An attempt that runs out of memory, or overflows fp16, changes no weight and is made again."""
        state, is_scaled = self.state, self.context.precision == "fp16"
        scale = state.loss_scale if is_scaled else 1.0
        while True:
            stats = self._attempt(step, scale)
            if stats.is_out_of_memory:
                self._halve_micro_batch()
            elif is_scaled and math.isfinite(stats.loss) and not stats.is_finite and scale > LOSS_SCALES[0]:
                scale /= 2
            else:
                break
            self.close()
        if is_scaled and stats.is_finite:
            state.loss_scale = min(scale * (1 if step % STEPS_TO_RAISE_SCALE else 2), LOSS_SCALES[1])
        state.step, self.last = step, stats
        self._note_wait(stats.data_wait)
        return stats

    def close(self) -> None:
        if self._batches:
            self._batches.close()
        self._batches = None

    def _note_wait(self, share: float) -> None:
        """On a CPU, drawing a sample takes the same cores whoever does it."""
        self._waits.append(share)
        if self.world.device.type == "cuda" and len(self._waits) == WAITS_JUDGED:
            if (mean := fmean(self._waits)) > self._tolerated_wait:
                self._tolerated_wait = 2 * mean
                log.warning(
                    f"The GPU waits for data {mean:.0%} of the time, with {plural(self.workers, 'loader worker')}. "
                    "Give the job more cores, raise --workers to their number, or put the data on a faster disk."
                )
            self._waits.clear()

    def _attempt(self, step: int, scale: float) -> StepStats:
        started, schedule, world = time.monotonic(), self.schedule, self.world
        rounds = self.sampler.rounds(len(schedule.global_batch(step)))
        self.context.model.train()
        batches = self._batches_from(step)
        # The random state is a function of the step and the rank, so a checkpoint need not hold it.
        torch.manual_seed(int(np.random.SeedSequence([self.setup.config.seed, step, world.rank]).generate_state(1)[0]))
        losses, tokens, is_short, waited = [], 0, False, 0.0
        names: list[str] = []
        sample_ids: list[SampleId] = []
        skipped: list[str] = []
        for number in range(1, rounds + 1):
            asked = time.monotonic()
            dealt = next(batches)
            batch, waited = dealt.batch, waited + time.monotonic() - asked
            if number > 1:  # A step can outlast a launcher's patience; weights change only at its end.
                world.together(self.context.stop.check)
            sample_losses = self._backward(batch, scale, exchanges=number == rounds)
            if sample_losses is None:
                sample_losses, is_short = torch.zeros(len(batch.names), device=world.device), True
            losses.append(sample_losses[: len(batch.names)])
            tokens += batch.targets
            names, sample_ids, skipped = names + batch.names, sample_ids + dealt.sample_ids, skipped + dealt.skipped

        own_losses = torch.cat(losses)
        # NaN keeps every rank from applying the step.
        totals = torch.stack([own_losses.sum() + (math.nan if is_short else 0), own_losses.new_full((), tokens)])
        loss_sum, token_count = self.accelerator.reduce(totals, "sum")
        loss = loss_sum / token_count
        # The exchange has averaged the ranks' gradients, and we want their sum over the token count.
        norm = self.objective.optimizer.step(schedule.lr_share(step), world.size / scale / token_count, loss)

        # The step's only wait for the device.
        loss_value, all_tokens, norm_value, *each = torch.cat(
            [torch.stack([loss, token_count, norm]), own_losses]
        ).tolist()
        guilty = [name for name, value in zip(names, each, strict=True) if not math.isfinite(value)]
        told = world.gather((norm_value, is_short, waited, sample_ids, skipped, guilty, names))
        norms, shorts, waits, *lists = zip(*told, strict=True)
        sample_ids, skipped, guilty, names = ([item for part in parts for item in part] for parts in lists)
        seconds = time.monotonic() - started
        speed = len(sample_ids) / seconds, min(1, max(waits) / seconds)
        return StepStats(
            loss_value, int(all_tokens), [*norms], sample_ids, skipped, guilty or names, any(shorts), *speed
        )

    def _backward(self, batch: Batch, scale: float, exchanges: bool) -> Tensor | None:
        """Each sample's loss, or None if memory ran out."""
        self._has_gradient.clear()
        losses = None
        try:
            with nullcontext() if exchanges else self.accelerator.no_sync(self.prepared):
                losses = self.prepared(batch)
                self.accelerator.backward(losses.sum() * scale)
            return losses.detach()
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        # The other ranks are waiting in the exchange, so this one must still play its part in it.
        has_begun_backward, losses = losses is not None, None
        if exchanges and self._is_wrapped:
            if has_begun_backward:
                rest = [weight for weight in self._trained_weights() if weight not in self._has_gradient]
                torch.autograd.backward([weight.sum() for weight in rest])
            else:
                self._all_reduce_dummy_batch()
        return None

    def _all_reduce_dummy_batch(self) -> None:
        self.accelerator.backward(self.prepared(Batch.empty(self.setup.recipe.patch_size)).sum())

    def _trained_weights(self) -> list[Tensor]:
        return [weight for weight in self.objective.loss.parameters() if weight.requires_grad]

    def _micro_batch(self) -> int:
        """The same on every rank, since they must take the same number of passes."""
        config, world = self.setup.config, self.world
        fitting = fitting_micro_batch(
            self.context.model,
            self.setup.recipe,
            world.device,
            config.gradient_checkpointing,
            bool(self.context.autocast),
        )
        asked = world.gather(config.micro_batch or max(1, round(fitting * self.context.phase.samples_per_chart)))
        return min(*asked, math.ceil(self.schedule.batch_size / world.size))

    def _halve_micro_batch(self) -> None:
        if self.setup.config.micro_batch or self.sampler.micro_batch == 1:
            raise torch.OutOfMemoryError
        self.sampler = replace(self.sampler, micro_batch=math.ceil(self.sampler.micro_batch / 2))
        log.warning(f"Out of memory. Going on with a micro-batch of {self.sampler.micro_batch}, for the same result.")

    def _batches_from(self, step: int) -> Iterator[MicroBatch]:
        if self._batches is None:
            loader = make_loader(self.source, replace(self.sampler, first_step=step), self.world, self.workers)
            self._batches = (batch for batch in self.accelerator.prepare(loader, device_placement=[False]))
        return self._batches

    def announce(self) -> None:
        schedule = self.schedule
        split = (
            plural(self.world.size, "process", "processes"),
            f"up to {plural(self.sampler.micro_batch, 'sample')}",
            plural(self.sampler.rounds(schedule.batch_size), "pass", "passes"),
        )
        length = plural(schedule.steps, "step") + (f", {schedule.epochs.steps:,} an epoch" if schedule.epochs else "")
        log.info(f"A batch of {schedule.batch_size} is {' × '.join(split)}, in {self.context.precision}; {length}")
