"""The dataset of a source, for those who write their own loop."""

from collections.abc import Callable
from typing import Any

from PIL import Image

from deplot_ft.data.dataset import RecordDataset
from deplot_ft.data.tokenizer import Codec
from deplot_ft.settings.recipe import Recipe
from deplot_ft.sources.find import open_records


class ChartDataset(RecordDataset):
    """`data` is anything that `--data` takes. `ModelFolder.open` gives a model's `codec` and `recipe`."""

    def __init__(
        self,
        data: Any,
        codec: Codec,
        recipe: Recipe,
        transform: Callable[[Image.Image], Image.Image] | None = None,
        seed: int = 0,
        augment: bool = False,
    ) -> None:
        super().__init__(open_records(data), codec, recipe, transform, seed, augment)
