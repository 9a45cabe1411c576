"""`ChartReader`: a model, ready to turn images into tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from deplot_ft.allocator import reuse_freed_memory
from deplot_ft.config import DEFAULT_MODEL, ReaderSettings
from deplot_ft.data.images import ImageSource, load_image
from deplot_ft.data.patches import drawn_prompt, to_patches
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.memory import out_of_memory_advice
from deplot_ft.model.runners import default_device, load_runner
from deplot_ft.tables import Table

MEMORY_ADVICE = "Lower --batch-size, which leaves the result as it is."


class ChartReader:
    def __init__(self, settings: ReaderSettings, device: torch.device) -> None:
        reuse_freed_memory()
        self.folder = ModelFolder.open(settings.model)
        self.recipe = settings.recipe(self.folder.recipe)
        drawn_prompt(self.recipe.prompt, self.recipe.font)  # Refuses a font that cannot draw it.
        self.runner = load_runner(self.folder, self.recipe, device, settings.batch_size, settings.fast)

    @classmethod
    def from_pretrained(
        cls, model: str | Path = DEFAULT_MODEL, device: str | torch.device | None = None, **settings: Any
    ) -> "ChartReader":
        """`settings` are `max_patches`, `sparsity`, `prompt`, `font`, `max_tokens`, `batch_size` and `fast`."""
        return cls(ReaderSettings(model=model, **settings), torch.device(device) if device else default_device())

    def read(
        self, images: Iterable[ImageSource] | ImageSource, prompts: Sequence[str | None] | None = None
    ) -> list[Table]:
        """One table for each path, PIL image or file's bytes, in order. An answer or a caption is `str(table)`."""
        images = [images] if isinstance(images, str | Path | bytes | Image.Image) else images
        if prompts is not None and (isinstance(prompts, str) or len(images := list(images)) != len(prompts)):
            raise BadInput("`prompts` does not match `images`. Give a list with one prompt, or None, for each image.")
        tables = {}
        for position, table in self.stream(images, prompts):
            if isinstance(table, BadRecord):
                raise table
            tables[position] = table
        return [tables[position] for position in range(len(tables))]

    def stream(
        self, images: Iterable[ImageSource], prompts: Sequence[str | None] | None = None
    ) -> Iterator[tuple[int, Table | BadRecord]]:
        """Each image's position and its table, or its fault, as they finish. Holds only a batch at a time."""
        faults: list[tuple[int, BadRecord]] = []
        positions: list[int] = []

        def encoded() -> Iterator[torch.Tensor]:
            for position, image in enumerate(images):
                name = str(image) if isinstance(image, str | Path) else f"Image {position}"
                try:
                    patches = to_patches(
                        load_image(image, name), self.recipe, prompts[position] if prompts else None, name
                    )
                except BadRecord as error:
                    faults.append((position, BadRecord(str(error), error.kind)))  # Without its frames' images.
                    continue
                positions.append(position)
                yield self.runner.encode(patches)

        with out_of_memory_advice(MEMORY_ADVICE):
            for number, written in self.runner.generate(encoded(), self.recipe.max_tokens):
                yield positions[number], written.to_table(self.folder.codec)
                while faults:
                    yield faults.pop(0)
        yield from faults
