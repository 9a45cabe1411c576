"""Runs the jobs, on one process or several. Only the processes that do the work import torch."""

from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from deplot_ft.config import EvaluateConfig, RunSettings, TrainConfig
from deplot_ft.runtime.processes import run_on_processes
from deplot_ft.runtime.signals import Stop
from deplot_ft.training.result import Plan, TrainResult

if TYPE_CHECKING:
    from deplot_ft.jobs.evaluate import Evaluation


def train(config: TrainConfig) -> TrainResult | Plan:
    """Fine-tunes, and gives a `TrainResult`; with `plan=True`, a `Plan`. Raises `BadInput` or `BrokenRun`."""
    return run_job("train", config)


def evaluate(data: Any, model: Any = None, **settings: Any) -> "Evaluation":
    """Scores a model, or `predictions=`. The settings are the flags of `deplot-ft evaluate`, and `metric`."""
    config = EvaluateConfig(data=data, model=EvaluateConfig.model if model is None else model, **settings)
    return run_job("evaluate", config)


def run_job(command: str, config: Any) -> Any:
    """Each command is the `run` of the module in jobs/ that has its name."""
    if isinstance(config, RunSettings):
        return run_on_processes(partial(_run_stoppable, command), config, config.processes, not config.plan)
    return run_on_processes(partial(_run, command), config, getattr(config, "processes", 1))


def _run_stoppable(command: str, config: RunSettings) -> TrainResult | Plan:
    stop = Stop(None if config.plan else config.max_minutes)
    with nullcontext() if config.plan else stop.listening():  # A plan has nothing to save.
        return _run(command, config, stop)


def _run(command: str, *arguments: Any) -> Any:
    return import_module(f"deplot_ft.jobs.{command.replace('-', '_')}").run(*arguments)
