"""Which kind of lesson comes when."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from deplot_ft.training.schedule import Schedule

# In the new language. letters: a block of words, for the encoder alone. words: a block that the decoder writes out.
# chart: an invented chart. own: one of the user's.
# In English, to read as before. crop: a block or a part of a chart, for the encoder alone. phrases: a block.
# english: a chart.
Kind = Literal["letters", "words", "chart", "own", "crop", "phrases", "english"]

WARMUP_STEPS, FINAL_RATE_SHARE = 10, 0.05
# The last share of the steps, over which a rate falls. The decoder begins late, and needs its rate for longer.
ENCODER_DECAY, DECODER_DECAY = 0.35, 0.15


class Stage(NamedTuple):
    name: str
    share: float
    """Of the steps."""
    cost: float
    """Of a step, against one of the first stage."""
    lessons: tuple[Kind, ...]
    """They come round and round. Every eight in a row must train the same weights."""


_BLOCKS: tuple[Kind, ...] = ("words",) * 4
STAGES = (
    Stage("letters", 0.6, 1, ("letters",) * 7 + ("crop",)),
    Stage(
        "words",
        0.28,
        2.8,
        (*_BLOCKS, "words", "words", "phrases", "crop") * 3 + (*_BLOCKS, "words", "phrases", "own", "english"),
    ),
    Stage(
        "charts",
        0.12,
        5,
        (*_BLOCKS, "phrases", "crop", "chart", "own", *_BLOCKS, "words", "phrases", "chart", "english"),
    ),
)


@dataclass(frozen=True)
class TeachingSchedule(Schedule):
    """A sample's index is its lesson's number. No lesson comes twice, so the run is one epoch."""

    @property
    def total_steps(self) -> int:
        assert self.config.steps
        return self.config.steps

    @property
    def steps_per_epoch(self) -> int:
        return self.total_steps

    @property
    def warmup_steps(self) -> int:
        return min(WARMUP_STEPS, self.total_steps // 3)

    @cached_property
    def stage_ends(self) -> tuple[int, ...]:
        words, charts = (math.ceil(stage.share * self.total_steps) for stage in STAGES[1:])
        return self.total_steps - charts - words, self.total_steps - charts, self.total_steps

    def stage(self, step: int) -> Stage:
        return next(stage for stage, end in zip(STAGES, self.stage_ends, strict=True) if step <= end)

    def stretches(self, after: int) -> list[range]:
        return [range(max(after, start) + 1, end + 1) for start, end in pairwise((0, *self.stage_ends)) if end > after]

    def cost_of_step(self, step: int) -> float:
        return self.stage(step).cost

    def kind(self, lesson: int) -> Kind:
        lessons = self.stage(lesson // self.batch_size + 1).lessons
        return lessons[lesson % len(lessons)]

    def global_batch(self, step: int) -> list[tuple[int, int]]:
        return [(lesson, 0) for lesson in range((step - 1) * self.batch_size, step * self.batch_size)]

    @property
    def peak_rate(self) -> float:
        """Each tensor has its own, so the log shows the share of them."""
        return 1

    def rate_share(self, step: int) -> float:
        return self._share(step, 0, ENCODER_DECAY)

    def decoder_share(self, step: int) -> float:
        """The decoder rests while the letters are learnt."""
        return self._share(step, self.stage_ends[0], DECODER_DECAY)

    def _share(self, step: int, after: int, decay: float) -> float:
        left = (self.total_steps - step) / (decay * self.total_steps)
        return min(1, max(0, step - after) / self.warmup_steps, FINAL_RATE_SHARE + left)

    @cached_property
    def _extra_evaluations(self) -> set[int]:
        return set(self.stage_ends[2 if self.config.eval_every else 1 :])
