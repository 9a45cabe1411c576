"""Fine-tune and run DePlot and Pix2Struct: chart image in, data table out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deplot_ft.api import evaluate, train
    from deplot_ft.config import TrainConfig
    from deplot_ft.data.collator import Collator
    from deplot_ft.data.dataset import ChartDataset
    from deplot_ft.data.records import Record
    from deplot_ft.errors import BadInput, BrokenRun, DeplotError
    from deplot_ft.jobs.reader import ChartReader
    from deplot_ft.model.folder import ModelFolder
    from deplot_ft.tables import Table

# Imported on first use, so that `import deplot_ft` is instant and leaves torch and CUDA alone.
_HOMES = {
    "BadInput": "errors",
    "BrokenRun": "errors",
    "ChartDataset": "data.dataset",
    "ChartReader": "jobs.reader",
    "Collator": "data.collator",
    "DeplotError": "errors",
    "ModelFolder": "model.folder",
    "Record": "data.records",
    "Table": "tables",
    "TrainConfig": "config",
    "evaluate": "api",
    "train": "api",
}
__all__ = [
    "BadInput",
    "BrokenRun",
    "ChartDataset",
    "ChartReader",
    "Collator",
    "DeplotError",
    "ModelFolder",
    "Record",
    "Table",
    "TrainConfig",
    "evaluate",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'deplot_ft' has no attribute {name!r}")
    return getattr(import_module(f"deplot_ft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
