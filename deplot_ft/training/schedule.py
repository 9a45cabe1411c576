"""What happens at which step. All of it is a function of the step, so there is no state to save or to get wrong."""

import math
from bisect import bisect
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from deplot_ft.settings.config import TrainConfig
from deplot_ft.settings.defaults import defaults_for
from deplot_ft.teaching.mixes import REHEARSAL, TEACHING, Kind, Mix
from deplot_ft.training.order import Epochs

OVERFIT_STEPS, OVERFIT_EVALUATION_GAP = 500, 32
WARMUP_SHARE, LONGEST_DEFAULT_WARMUP, TEACHING_WARMUP = 0.05, 1000, 8
FINAL_RATE_SHARE = 0.1
FIRST_EVALUATION, FIRST_EVALUATION_IF_REHEARSING, LONGEST_EVALUATION_GAP = 16, 64, 2048
FEWEST_SYNTHETIC = 8
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, so that any few samples in a row have their mix's shares.


class Draw(NamedTuple):
    """One sample of a batch."""

    kind: Kind
    number: int
    """Of the user's chart, or of the synthetic sample."""
    lap: int = 0
    """How often it was seen before."""


@dataclass(frozen=True)
class Stage:
    """Steps with the same mix of samples, and so cost about the same."""

    steps: range
    warmup_steps: int
    rates: tuple[float, float]
    """As shares of the peak: a cosine leads from the one to the other."""
    synthetic_count: int = 0
    """In each step, beside the user's charts."""
    mix: Mix = field(default_factory=dict)
    cost: float = 1
    """Of a step, against the other stages'."""
    trains_decoder: bool = True

    def rate_share(self, step: int) -> float:
        first, last = self.rates
        done = step - self.steps.start + 1
        if done <= self.warmup_steps:
            return first * done / self.warmup_steps
        decayed = (done - self.warmup_steps) / (len(self.steps) - self.warmup_steps)
        return last + (first - last) * (1 + math.cos(math.pi * decayed)) / 2

    def draws(self, step: int) -> list[Draw]:
        kinds, bounds = list(self.mix), list(accumulate(self.mix.values()))
        numbers = range(step * self.synthetic_count, (step + 1) * self.synthetic_count)
        return [Draw(kinds[bisect(bounds, number * _GOLDEN % 1 * bounds[-1])], number) for number in numbers]


@dataclass(frozen=True)
class Schedule:
    """Of one part of a run. Steps are optimizer steps, counted from 1 through both parts."""

    part: Literal["teaching", "tuning"]
    stages: tuple[Stage, ...]
    epochs: Epochs | None
    """The order of the user's charts."""
    peak_rate: float
    evaluation_gap: int
    extra_evaluations: frozenset[int]
    save_every: int | None
    log_every: int

    @classmethod
    def teaching(cls, config: TrainConfig, steps: int, synthetic_count: int) -> "Schedule":
        """Each matrix has its own learning rate, so the log shows the share of the peak."""
        later = [math.ceil(stage.share * steps) for stage in TEACHING[1:]]
        stages, start = [], 1
        for length, (_, cost, rates, mix) in zip((steps - sum(later), *later), TEACHING, strict=True):
            own_steps, warmup = range(start, start + length), min(TEACHING_WARMUP, length // 3)
            stages.append(Stage(own_steps, warmup, rates, synthetic_count, mix, cost, trains_decoder="words" in mix))
            start += length
        # The decoder writes no letter until the second stage, so an earlier evaluation would show nothing.
        extra = frozenset({steps} if config.eval_every else {stages[1].steps[-1], steps})
        gap = config.eval_every or LONGEST_EVALUATION_GAP * synthetic_count // FEWEST_SYNTHETIC
        return cls("teaching", tuple(stages), None, 1, gap, extra, config.save_every, config.log_every)

    @classmethod
    def tuning(cls, config: TrainConfig, sizes: tuple[int, ...], after: int = 0, rehearses: bool = False) -> "Schedule":
        """`sizes` are those of the user's sources."""
        defaults = defaults_for(sum(sizes), rehearses)
        weights = config.weights if len(sizes) > 1 else ()
        epochs = Epochs(sizes, weights, config.batch_size or defaults.batch_size, config.seed)
        if config.steps is None and config.epochs is None:
            steps = OVERFIT_STEPS if config.overfit else defaults.epochs * epochs.steps
        else:
            by_epochs = config.epochs and math.ceil(round(config.epochs * epochs.steps, 12))
            steps = int(min(filter(None, (config.steps, by_epochs))))
        warmup = config.warmup_steps
        if warmup is None:
            warmup = min(math.ceil(WARMUP_SHARE * steps), LONGEST_DEFAULT_WARMUP)
        synthetic_count = math.ceil(defaults.synthetic_per_chart * epochs.batch_size)
        stage = Stage(range(after + 1, after + steps + 1), warmup, (1, FINAL_RATE_SHARE), synthetic_count, REHEARSAL)

        gap = config.eval_every or (OVERFIT_EVALUATION_GAP if config.overfit else LONGEST_EVALUATION_GAP)
        # A run that will break usually does so early.
        first = FIRST_EVALUATION_IF_REHEARSING if rehearses else FIRST_EVALUATION
        early = () if config.eval_every else (n for n in range(first, min(gap, steps)) if n.bit_count() == 1)
        extra = frozenset(after + step for step in (*early, steps))
        return cls("tuning", (stage,), epochs, config.lr, gap, extra, config.save_every, config.log_every)

    @property
    def start(self) -> int:
        """The steps of the part before."""
        return self.stages[0].steps.start - 1

    @property
    def end(self) -> int:
        return self.stages[-1].steps[-1]

    @property
    def steps(self) -> int:
        return self.end - self.start

    @property
    def batch_size(self) -> int:
        """Including the synthetic samples."""
        return self.stages[0].synthetic_count + (self.epochs.batch_size if self.epochs else 0)

    def stage(self, step: int) -> Stage:
        return next(stage for stage in self.stages if step in stage.steps)

    def stretches(self, after: int) -> list[range]:
        """The steps to come, stage by stage."""
        return [rest for stage in self.stages if (rest := range(max(after + 1, stage.steps.start), stage.steps.stop))]

    def rate_share(self, step: int) -> float:
        """Of the peak rate."""
        return self.stage(step).rate_share(step)

    def epoch(self, step: int) -> int:
        return (step - self.start - 1) // self.epochs.steps if self.epochs else 0

    def global_batch(self, step: int) -> list[Draw]:
        own = self.epochs.batch(step - self.start) if self.epochs else []
        return [*(Draw("own", index, lap) for index, lap in own), *self.stage(step).draws(step)]

    def evaluates_at(self, step: int) -> bool:
        return (step - self.start) % self.evaluation_gap == 0 or step in self.extra_evaluations

    def evaluations_after(self, step: int) -> int:
        gap = self.evaluation_gap
        extra = sum(step < other and (other - self.start) % gap > 0 for other in self.extra_evaluations)
        return self.steps // gap - (step - self.start) // gap + extra

    def saves_at(self, step: int) -> bool:
        return self.save_every is not None and step % self.save_every == 0

    def saves_after(self, step: int) -> int:
        """With that of the last step, and without those that come by the clock."""
        every = self.save_every or self.end
        return 1 + (self.end - 1) // every - step // every

    def logs_at(self, step: int) -> bool:
        return step % self.log_every == 0 or step == self.end
