"""Fine-tune and run DePlot and Pix2Struct: chart image in, data table out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deplot_ft.api import evaluate as evaluate
    from deplot_ft.api import read as read
    from deplot_ft.api import train as train
    from deplot_ft.config import TrainConfig as TrainConfig
    from deplot_ft.data.collator import Collator as Collator
    from deplot_ft.data.dataset import ChartDataset as ChartDataset
    from deplot_ft.data.records import Record as Record
    from deplot_ft.errors import BadInput as BadInput
    from deplot_ft.errors import BrokenRun as BrokenRun
    from deplot_ft.errors import DeplotError as DeplotError
    from deplot_ft.inference.reader import ChartReader as ChartReader
    from deplot_ft.model.folder import ModelFolder as ModelFolder
    from deplot_ft.results.chart import Chart as Chart
    from deplot_ft.tables import Table as Table

__version__ = "0.1.0"

# Imported on first use, so that `import deplot_ft` is instant and leaves torch and CUDA alone.
_HOMES = {
    "BadInput": "errors",
    "BrokenRun": "errors",
    "Chart": "results.chart",
    "ChartDataset": "data.dataset",
    "ChartReader": "inference.reader",
    "Collator": "data.collator",
    "DeplotError": "errors",
    "ModelFolder": "model.folder",
    "Record": "data.records",
    "Table": "tables",
    "TrainConfig": "config",
    "evaluate": "api",
    "read": "api",
    "train": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'deplot_ft' has no attribute {name!r}")
    return getattr(import_module(f"deplot_ft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
