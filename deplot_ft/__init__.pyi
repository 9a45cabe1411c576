from .api import evaluate as evaluate
from .api import read as read
from .api import train as train
from .data.collator import Collator as Collator
from .data.records import Record as Record
from .documents.chart import Chart as Chart
from .inference.reader import ChartReader as ChartReader
from .model.folder import ModelFolder as ModelFolder
from .settings.config import TrainConfig as TrainConfig
from .sources.chart_dataset import ChartDataset as ChartDataset
from .support.errors import BadInput as BadInput
from .support.errors import BrokenRun as BrokenRun
from .support.errors import DeplotError as DeplotError
from .tables import Table as Table

__version__: str
