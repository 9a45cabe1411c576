"""The jobs that can run on several processes. Each imports torch only in the processes that do the work."""

from typing import TYPE_CHECKING, Any

from deplot_ft.config import EvaluateConfig, PredictConfig, TrainConfig
from deplot_ft.launch.local import run_on_processes
from deplot_ft.training.result import Plan, TrainResult
from deplot_ft.training.stop import Stop

if TYPE_CHECKING:
    from deplot_ft.jobs.evaluation import Evaluation


def train(config: TrainConfig) -> TrainResult | Plan:
    """Fine-tunes, and gives a `TrainResult`; with `plan=True`, a `Plan`. Raises `BadInput` or `BrokenRun`."""
    return run_on_processes(_train, config, config.processes, stops_gracefully=True)


def evaluate(data: Any, model: Any = None, **settings: Any) -> "Evaluation":
    """Scores a model, or `predictions=`. The settings are the flags of `deplot-ft evaluate`, and `metric`."""
    config = EvaluateConfig(data=data, model=EvaluateConfig.model if model is None else model, **settings)
    return run_on_processes(_evaluate, config, config.processes)


def predict(config: PredictConfig) -> None:
    run_on_processes(_predict, config, config.processes)


def _train(config: TrainConfig) -> TrainResult | Plan:
    stop = Stop(config.max_minutes)
    with stop.listening():
        from deplot_ft.jobs import training

        return training.run(config, stop)


def _evaluate(config: EvaluateConfig) -> "Evaluation":
    from deplot_ft.jobs import evaluation

    return evaluation.run(config)


def _predict(config: PredictConfig) -> None:
    from deplot_ft.jobs import prediction

    prediction.run(config)
