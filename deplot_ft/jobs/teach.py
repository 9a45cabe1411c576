"""`teach`: a training run whose lessons are drawn as it goes."""

from deplot_ft.config import TeachConfig
from deplot_ft.jobs.train import run_with
from deplot_ft.runtime.signals import Stop
from deplot_ft.runtime.world import World
from deplot_ft.teaching.setup import TeachingSetup
from deplot_ft.training.result import Plan, TrainResult
from deplot_ft.training.run_folder import StoredRun


def run(config: TeachConfig, stop: Stop) -> TrainResult | Plan:
    def resolve(world: World, stored: StoredRun) -> TeachingSetup:
        setup = world.main_first(lambda: TeachingSetup.of(config, stored))
        if config.steps or stored.identity:
            return setup
        from deplot_ft.teaching.budget import steps_within

        return setup.lasting(steps_within(config.minutes, setup, world, stop))

    return run_with(config, stop, resolve)
