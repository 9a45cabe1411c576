"""One optimizer step, whose result does not depend on how many ranks and micro-batches share the work."""

import math
import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DataLoaderConfiguration, GradientAccumulationPlugin

from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.errors import BadInput
from deplot_ft.model.loss import TokenLoss
from deplot_ft.model.optim import Optimizer
from deplot_ft.model.world import World
from deplot_ft.training.batches import MicroBatch
from deplot_ft.training.stop import Stop


def make_accelerator(world: World) -> Accelerator:
    """Precision and accumulation are ours, so whatever `accelerate config` says of them is overruled."""
    for plugin in ("DEEPSPEED", "FSDP", "MEGATRON_LM"):
        if os.environ.get(f"ACCELERATE_USE_{plugin}", "").lower() == "true":
            raise BadInput(
                f"Accelerate is set to use {plugin}, which this model does not need. Launch with --multi_gpu."
            )
    # Accelerate keeps its first view of the world for good, and an earlier one may believe that it is alone.
    AcceleratorState._reset_state(reset_partial_state=True)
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
    indices: list[int]
    skipped: list[str]
    suspects: list[str]
    """The samples to blame if the step is not finite."""

    @property
    def is_finite(self) -> bool:
        return not self.tokens or all(map(math.isfinite, (self.loss, *self.grad_norms)))


@dataclass(frozen=True)
class Stepper:
    accelerator: Any
    prepared: TokenLoss
    optimizer: Optimizer
    world: World
    stop: Stop

    def settle(self, weightless: Batch) -> None:
        """DDP regroups its buckets after the first exchange, which changes how sums round on three or more ranks.

        Spending that exchange on nothing makes a resumed run's first step round like an unbroken run's.
        """
        if self.world.size > 1:
            self.accelerator.backward(self.prepared(weightless).sum())
            self.optimizer.discard_gradients()

    def step(self, batches: Iterable[MicroBatch], rounds: int, rate_share: float, entropy: list[int]) -> StepStats:
        # The random state is a function of the step and the rank, so a checkpoint need not hold it.
        torch.manual_seed(int(np.random.SeedSequence([*entropy, self.world.rank]).generate_state(1)[0]))
        losses, tokens = [], 0
        names: list[str] = []
        indices: list[int] = []
        skipped: list[str] = []
        for number, batch in enumerate(batches, start=1):
            if number > 1:  # A step can outlast a launcher's patience; weights change only at its end.
                self.world.together(self.stop.check)
            with nullcontext() if number == rounds else self.accelerator.no_sync(self.prepared):
                sample_losses = self.prepared(batch.tensors)
                self.accelerator.backward(sample_losses.sum())
            losses.append(sample_losses.detach()[: len(batch.names)])
            tokens += int((batch.tensors["labels"] != IGNORED).sum())
            names, indices, skipped = names + batch.names, indices + batch.indices, skipped + batch.skipped

        own_losses = torch.cat(losses)
        totals = torch.stack([own_losses.sum(), own_losses.new_full((), tokens)])
        loss_sum, token_count = self.accelerator.reduce(totals, "sum")
        loss = loss_sum / token_count
        # The exchange has averaged the ranks' gradients, and we want their sum over the token count.
        norm = self.optimizer.update(rate_share, self.world.size / token_count, loss)

        # The step's only wait for the device.
        loss_value, all_tokens, norm_value, *each = torch.cat(
            [torch.stack([loss, token_count, norm]), own_losses]
        ).tolist()
        guilty = [name for name, value in zip(names, each, strict=True) if not math.isfinite(value)]
        norms, *lists = zip(*self.world.gather((norm_value, indices, skipped, guilty, names)), strict=True)
        indices, skipped, guilty, names = ([item for part in parts for item in part] for parts in lists)
        return StepStats(loss_value, int(all_tokens), list(norms), indices, skipped, guilty or names)
