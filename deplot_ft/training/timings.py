"""What each kind of work has cost so far, and so how long the run takes."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from deplot_ft.training.context import TrainingContext
from deplot_ft.training.objective import Objective

REMEMBERED = 2000  # Enough steps to hold the time left steady, and few enough to follow a lasting change.
MEASURING_STEPS, MEASURING_SECONDS = 4, 5.0
MOST_GROWTH = 4  # Outputs that stop at once say little about what a long one costs.

Work = Literal["once", "step", "evaluate", "report", "export", "verify", "save"]


@dataclass(frozen=True)
class Forecast:
    """Seconds."""

    steps: float
    evaluations: float
    checkpoints: float
    other: float
    checkpoint_count: int

    @property
    def total(self) -> float:
        return self.steps + self.evaluations + self.checkpoints + self.other


class Timings:
    def __init__(self, context: TrainingContext, objective: Objective, first_step: int, validation_count: int) -> None:
        self.context, self.objective = context, objective
        self.schedule, self.config = context.phase.schedule, context.setup.config
        self.first_step, self.validation_count = first_step, validation_count
        self.started = context.loaded_from if self.schedule.start else context.stop.started
        self.seconds: dict[Work, deque[float]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
        self._steps: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=REMEMBERED))  # By their stretch's end.
        self._first_evaluation = self._claimed = 0.0

    @contextmanager
    def timing(self, work: Work) -> Iterator[None]:
        """Less any work timed inside it, and less the filling of a frozen encoder's cache, which is counted apart."""
        started = self._unclaimed_time()
        yield
        self.seconds[work].append(seconds := self._unclaimed_time() - started)
        self._claimed += seconds

    @contextmanager
    def timing_step(self, step: int) -> Iterator[None]:
        with self.timing("step"):
            yield
        self._steps[self.schedule.stretches(step - 1)[0].stop].append(self.seconds["step"][-1])

    def note_start(self) -> None:
        self.seconds["once"].append(self._unclaimed_time() - self.started)

    def adjust_evaluation(self, charts: int, decoding_seconds: float, growth: float) -> None:
        """Scales the last one to the whole validation set, and to outputs as long as their references."""
        scale, measured = self.validation_count / charts, self.seconds["evaluate"].pop()
        if not self._first_evaluation and self.first_step == 0:
            self._first_evaluation = scale * measured
        elif len(self.seconds["report"]) == 1:
            self.seconds[
                "evaluate"
            ].clear()  # An evaluation after training predicts later ones better than that of step 0.
        self.seconds["evaluate"].append(scale * (measured + decoding_seconds * (min(growth, MOST_GROWTH) - 1)))

    def has_measured(self, stretch: range) -> bool:
        timed = self._steps[stretch.stop]
        return len(timed) >= MEASURING_STEPS and sum(timed) - timed[0] >= MEASURING_SECONDS

    @property
    def is_measured(self) -> bool:
        return any(map(self.has_measured, self.schedule.stretches(self.first_step)))

    def step_seconds(self, stretch: range) -> float:
        """A stage that has not begun is estimated from the first stage, by the ratio of their usual costs."""
        if timed := self._steps[stretch.stop]:
            # The first step also starts the loader and the optimizer.
            return (sum(timed) - timed[0]) / (len(timed) - 1) if len(timed) > 1 else timed[0]
        first = self.schedule.stretches(self.first_step)[0]
        ratio = self.schedule.stage(stretch.start).cost / self.schedule.stage(first.start).cost
        return self.step_seconds(first) * ratio if self._steps[first.stop] else 0.0

    def left(self, step: int, cached: int | None = None) -> Forecast:
        """After this step and its evaluation, with so many charts in each process's share of the cache."""
        schedule, config, context = self.schedule, self.config, self.context
        steps, evaluations = schedule.end - step, schedule.evaluations_after(step)
        stepping = sum(len(stretch) * self.step_seconds(stretch) for stretch in schedule.stretches(step))
        evaluating = evaluations * (self._mean("evaluate") + self._mean("report") + self._mean("export"))
        encoding = 0.0
        if (frozen := self.objective.frozen_encoder) and frozen.cache.misses:
            misses = frozen.misses_to_come(steps, evaluations, cached)
            encoding = misses * frozen.cache.seconds_on_misses / frozen.cache.misses

        by_clock = (stepping + evaluating + encoding) / max(60 * config.save_minutes, 1e-9)
        saves = min(steps, max(schedule.saves_after(step), 1 + int(by_clock)) + min(config.keep_best, evaluations))
        saving = self._mean("save") or self._mean("export") * (1 + self.objective.state_bytes / context.model_bytes)
        finishing = self._mean("export") + self._mean("verify")
        return Forecast(stepping + encoding, evaluating, saves * saving, finishing, saves)

    def whole(self) -> Forecast:
        """From the start of this process, or of this phase, to the phase's end."""
        left, steps = self.left(self.first_step, cached=0), self.seconds["step"]
        first = self._first_evaluation
        if first:
            first += self._mean("report") + self._mean("export") + self._mean("verify")
        once = sum(self.seconds["once"]) + (max(0, steps[0] - fmean(steps)) if steps else 0)
        return Forecast(
            left.steps, left.evaluations + first, left.checkpoints, left.other + once, left.checkpoint_count
        )

    def _mean(self, work: Work) -> float:
        return fmean(self.seconds[work] or [0.0])

    def _unclaimed_time(self) -> float:
        frozen = self.objective.frozen_encoder
        return time.monotonic() - self._claimed - (frozen.cache.seconds_on_misses if frozen else 0.0)
