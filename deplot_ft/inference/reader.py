"""`ChartReader`: a model, ready to turn images into tables."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from deplot_ft.config import DEFAULT_MODEL, ReaderSettings
from deplot_ft.console import log
from deplot_ft.data.images import load_image
from deplot_ft.data.patches import patches_ahead
from deplot_ft.data.prompts import drawn_prompt, size_with_prompt
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.inference import careful
from deplot_ft.inference.runners import load_runner
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.kernels import has_bf16
from deplot_ft.recipe import Recipe
from deplot_ft.runtime.devices import claim_device, unexpected_cpu
from deplot_ft.runtime.memory import out_of_memory_advice, reuse_freed_memory
from deplot_ft.runtime.ranks import Ranks
from deplot_ft.tables import Table

MEMORY_ADVICE = "Lower --batch-size, which leaves the result as it is."
MOST_WAITING = 16  # Images held for their second reading.
Chart = tuple[Image.Image, str | None]
"""An image and its prompt."""


def chosen_device(choice: str | torch.device) -> torch.device:
    device = claim_device(choice, Ranks())
    if warning := unexpected_cpu(choice, device):
        log.warning(warning)
    return device


class ChartReader:
    def __init__(self, settings: ReaderSettings, device: torch.device) -> None:
        reuse_freed_memory()
        self.folder = ModelFolder.open(settings.model, revision=settings.revision)
        self.recipe = settings.recipe(self.folder.recipe)
        drawn_prompt(self.recipe.prompt, self.recipe.font)  # Refuses a font that cannot draw it.
        is_asked = settings.fast or settings.precision == "bf16"
        if is_asked and not has_bf16(device):
            log.warning("This device has no bf16 arithmetic, so rounding would only slow it. Going on in fp32.")
        is_rounded = has_bf16(device) and (is_asked or (settings.precision == "auto" and device.type == "cuda"))
        self.device, self.is_careful = device, settings.careful
        largest = self._closer_recipe if self.is_careful else self.recipe
        self.runner = load_runner(
            self.folder, largest, device, settings.batch_size, torch.bfloat16 if is_rounded else None
        )

    @classmethod
    def from_pretrained(
        cls, model: str | Path = DEFAULT_MODEL, device: str | torch.device | None = None, **settings: Any
    ) -> "ChartReader":
        """`device` is auto, cpu, cuda or cuda:N. `settings` are flags of `predict`, such as `max_patches`."""
        return cls(ReaderSettings(model=model, **settings), chosen_device(device or "auto"))

    def read(self, images: Any, prompts: Sequence[str | None] | None = None) -> list[Table]:
        """One table for each path, image, array, open file or file's bytes, in order. An answer is `str(table)`."""
        is_one_array = isinstance(images, np.ndarray) and images.ndim < 4
        images = (
            [images] if isinstance(images, str | Path | bytes | Image.Image | io.IOBase) or is_one_array else images
        )
        if prompts is not None and (isinstance(prompts, str) or len(images := list(images)) != len(prompts)):
            raise BadInput("`prompts` does not match `images`. Give a list with one prompt, or None, for each image.")
        tables = {}
        for position, table in self.stream(images, prompts):
            if isinstance(table, BadRecord):
                raise table
            tables[position] = table
        return [tables[position] for position in range(len(tables))]

    def stream(
        self, images: Iterable[Any], prompts: Sequence[str | None] | None = None
    ) -> Iterator[tuple[int, Table | BadRecord]]:
        """Each image's position and its table, or its fault, as they finish. Holds only a batch at a time."""
        faults: list[tuple[int, BadRecord]] = []
        positions: list[int] = []

        def loaded() -> Iterator[Chart]:
            for position, source in enumerate(images):
                name = str(source) if isinstance(source, str | Path) else f"Image {position}"
                prompt = self.recipe.prompt_for(prompts[position] if prompts else None)
                try:
                    image = load_image(source, name)
                    size_with_prompt(image.size, prompt, self.recipe.font, name)
                except BadRecord as error:
                    faults.append((position, BadRecord(str(error), error.kind)))  # Without its frames' images.
                    continue
                positions.append(position)
                yield image, prompt

        with out_of_memory_advice(MEMORY_ADVICE):
            for number, table in (
                self._read_carefully(loaded()) if self.is_careful else self._read(loaded(), self.recipe)
            ):
                yield positions[number], table
                while faults:
                    yield faults.pop(0)
        yield from faults

    def reread(self, charts: Iterable[Chart], first_readings: Sequence[Table]) -> Iterator[tuple[int, Table]]:
        for number, second in self._read(charts, self._closer_recipe):
            yield number, careful.reconciled(first_readings[number], second)

    @property
    def _closer_recipe(self) -> Recipe:
        return careful.closer(self.recipe, is_tuned=bool(self.folder.provenance))

    def _read(self, charts: Iterable[Chart], recipe: Recipe) -> Iterator[tuple[int, Table]]:
        encoded = self.runner.encode(patches_ahead(charts, recipe, self.device))
        for number, written in self.runner.generate(encoded, recipe.max_tokens):
            yield number, written.to_table(self.folder.codec)

    def _read_carefully(self, charts: Iterable[Chart]) -> Iterator[tuple[int, Table]]:
        """In rounds, each of which ends when enough charts wait for a second reading."""
        unread, start = enumerate(charts), 0
        held: dict[int, Chart] = {}
        waiting: dict[int, Table] = {}

        def this_round() -> Iterator[Chart]:
            for number, chart in unread:
                held[number] = chart
                yield chart
                if len(waiting) >= MOST_WAITING:
                    return

        while True:
            count = 0
            for place, table in self._read(this_round(), self.recipe):
                count += 1
                if careful.is_in_doubt(table):
                    waiting[start + place] = table
                else:
                    del held[start + place]
                    yield start + place, table
            if not count:
                return
            numbers, start = list(waiting), start + count
            for place, table in self.reread(map(held.pop, numbers), list(map(waiting.pop, numbers))):
                yield numbers[place], table
