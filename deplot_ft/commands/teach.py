"""`teach`: `train`, under other names for its flags, and with no need for data."""

from deplot_ft.commands import train
from deplot_ft.runtime.signals import Stop
from deplot_ft.settings.config import TeachConfig
from deplot_ft.training.result import Plan, TrainResult


def run(config: TeachConfig, stop: Stop) -> TrainResult | Plan:
    return train.run(config.as_training(), stop, "teach")
