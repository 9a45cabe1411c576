"""`--minutes`: how many steps fit, from a few steps of each stage on a model that is then thrown away."""

import math
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from deplot_ft.config import FEWEST_TEACHING_STEPS
from deplot_ft.console import duration, log, plural
from deplot_ft.errors import BadInput
from deplot_ft.runtime.memory import return_freed_memory
from deplot_ft.runtime.signals import Interrupted, Stop
from deplot_ft.runtime.world import World
from deplot_ft.teaching.learner import Pupil
from deplot_ft.teaching.setup import TeachingSetup
from deplot_ft.teaching.stages import STAGES
from deplot_ft.training.state import RunState
from deplot_ft.training.step import Stepper, own_accelerate_state

TRIAL_STEPS = 100
TIMED_CHARTS = 2


def steps_within(minutes: float, setup: TeachingSetup, world: World, stop: Stop) -> int:
    log.info("Timing a few steps of each stage, to fit the run into --minutes")
    try:
        with own_accelerate_state():
            step_seconds, examining_seconds = world.gather(_timed(setup.lasting(TRIAL_STEPS), world, stop))[0]
    except Interrupted as reason:
        raise BadInput(f"Stopped before the run began ({reason}). Start it again.").on_every_rank() from None
    return_freed_memory()
    left = 60 * minutes - world.gather(time.monotonic() - stop.started)[0]
    # One evaluation's time more stands for loading, checking and saving the model.
    evaluations = 2 + setup.lasting(max(int(left / step_seconds), FEWEST_TEACHING_STEPS)).schedule.evaluations_after(0)
    steps = int((left - evaluations * examining_seconds) / step_seconds)
    if steps < FEWEST_TEACHING_STEPS:
        fixed = duration(evaluations * examining_seconds)
        log.warning(
            f"--minutes {minutes:g} is too few here: the evaluations alone take {fixed}. "
            "Give more minutes, or a smaller --val-size."
        )
    steps = max(steps, FEWEST_TEACHING_STEPS)
    log.info(f"The run gets {plural(steps, 'step')}. --steps {steps} repeats it.")
    return steps


def _timed(setup: TeachingSetup, world: World, stop: Stop) -> tuple[float, float]:
    """Seconds for the mean step, and for an evaluation."""
    pupil, schedule, mean = world.together(lambda: Pupil(setup, world, stop, Path())), setup.schedule, 0.0
    few = setup.validation.sample(TIMED_CHARTS * world.size, seed=0)
    # A model that cannot read the script rambles, and would seem slower than it will be.
    usual_length = fmean(len(setup.codec.encode(few[n].references()[0].to_text())) for n in range(len(few)))
    examiner = replace(pupil.examiner(), recipe=setup.recipe.overridden(max_tokens=int(2 * usual_length)))
    started = time.monotonic()
    examiner.examine(few)
    examining = (time.monotonic() - started) * len(setup.validation) / len(few)

    stepper = Stepper(pupil, RunState())
    for stage, before in zip(STAGES, (0, *schedule.stage_ends), strict=False):
        timed = math.ceil(len(stage.lessons) / schedule.batch_size)
        with closing(stepper):  # Its loader then starts anew, at the next stage.
            stepper.step(before + 1)  # It also starts the loader and the optimizer.
            started = time.monotonic()
            for step in range(before + 2, before + 2 + timed):
                world.together(stop.check)
                stepper.step(step)
            mean += stage.share * (time.monotonic() - started) / timed
    return mean, examining
