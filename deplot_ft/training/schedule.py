"""What happens at which step. All of it is a function of the step, so there is no state to save or to get wrong."""

import math
from dataclasses import dataclass
from functools import cached_property

from deplot_ft.config import TrainConfig
from deplot_ft.defaults import defaults_for
from deplot_ft.training.order import epoch_order

OVERFIT_STEPS, OVERFIT_EVALUATION_GAP = 500, 32
WARMUP_SHARE, LONGEST_DEFAULT_WARMUP = 0.05, 1000
FINAL_RATE_SHARE = 0.1
FIRST_EVALUATION, LONGEST_EVALUATION_GAP = 16, 2048


@dataclass(frozen=True)
class Schedule:
    """Steps are optimizer steps, counted from 1."""

    config: TrainConfig
    source_sizes: tuple[int, ...]

    @property
    def weights(self) -> tuple[float, ...]:
        return self.config.weights if len(self.source_sizes) > 1 else ()

    @property
    def batch_size(self) -> int:
        return self.config.batch_size or defaults_for(sum(self.source_sizes)).batch_size

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(sum(self.source_sizes) / self.batch_size)

    @property
    def total_steps(self) -> int:
        steps, epochs = self.config.steps, self.config.epochs
        if steps is None and epochs is None:
            if self.config.overfit:
                return OVERFIT_STEPS
            epochs = defaults_for(sum(self.source_sizes)).epochs
        by_epochs = epochs and math.ceil(round(epochs * self.steps_per_epoch, 12))
        return int(min(filter(None, (steps, by_epochs))))

    @property
    def warmup_steps(self) -> int:
        if self.config.warmup_steps is not None:
            return self.config.warmup_steps
        return min(math.ceil(WARMUP_SHARE * self.total_steps), LONGEST_DEFAULT_WARMUP)

    @property
    def peak_rate(self) -> float:
        return self.config.lr

    def rate_share(self, step: int) -> float:
        """Of the peak rate."""
        if step <= self.warmup_steps:
            return step / self.warmup_steps
        decayed = (step - self.warmup_steps) / (self.total_steps - self.warmup_steps)
        return FINAL_RATE_SHARE + (1 - FINAL_RATE_SHARE) * (1 + math.cos(math.pi * decayed)) / 2

    def stretches(self, after: int) -> list[range]:
        """The steps to come, in runs whose steps cost about the same."""
        return [range(after + 1, self.total_steps + 1)] if after < self.total_steps else []

    def cost_of_step(self, step: int) -> float:
        """Against the other steps."""
        return 1

    def epoch(self, step: int) -> int:
        return (step - 1) // self.steps_per_epoch

    def global_batch(self, step: int) -> list[tuple[int, int]]:
        """Each sample, with how often it was seen before. An epoch's last batch is short, not padded with repeats."""
        start = (step - 1) % self.steps_per_epoch * self.batch_size
        indices, laps = epoch_order(self.source_sizes, self.weights, self.config.seed, self.epoch(step))
        batch = slice(start, start + self.batch_size)
        return list(zip(indices[batch].tolist(), laps[batch].tolist(), strict=True))

    def evaluates_at(self, step: int) -> bool:
        return step % self._evaluation_gap == 0 or step in self._extra_evaluations

    def evaluations_after(self, step: int) -> int:
        gap = self._evaluation_gap
        extra = sum(step < other and other % gap > 0 for other in self._extra_evaluations)
        return self.total_steps // gap - step // gap + extra

    @cached_property
    def _evaluation_gap(self) -> int:
        return self.config.eval_every or (OVERFIT_EVALUATION_GAP if self.config.overfit else LONGEST_EVALUATION_GAP)

    @cached_property
    def _extra_evaluations(self) -> set[int]:
        """The last step and, by default, early ones: a doomed run shows it in its first steps."""
        early = range(0) if self.config.eval_every else range(FIRST_EVALUATION, self._evaluation_gap)
        return {self.total_steps, *(step for step in early if step.bit_count() == 1 and step < self.total_steps)}

    def saves_at(self, step: int) -> bool:
        return self.config.save_every is not None and step % self.config.save_every == 0

    def saves_after(self, step: int) -> int:
        """With that of the last step, and without those that come by the clock."""
        every = self.config.save_every or self.total_steps
        return 1 + (self.total_steps - 1) // every - step // every

    def logs_at(self, step: int) -> bool:
        return step % self.config.log_every == 0 or step == self.total_steps
