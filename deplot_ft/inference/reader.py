"""`ChartReader`: a model, ready to turn images into tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from deplot_ft.config import DEFAULT_MODEL, ReaderSettings
from deplot_ft.console import log
from deplot_ft.data.images import ImageSource, load_image
from deplot_ft.data.patches import patches_ahead
from deplot_ft.data.prompts import drawn_prompt, size_with_prompt
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.inference.runners import load_runner
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.kernels import has_bf16
from deplot_ft.runtime.devices import claim_device, unexpected_cpu
from deplot_ft.runtime.memory import out_of_memory_advice, reuse_freed_memory
from deplot_ft.runtime.ranks import Ranks
from deplot_ft.tables import Table

MEMORY_ADVICE = "Lower --batch-size, which leaves the result as it is."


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
        self.device = device
        self.runner = load_runner(
            self.folder, self.recipe, device, settings.batch_size, torch.bfloat16 if is_rounded else None
        )

    @classmethod
    def from_pretrained(
        cls, model: str | Path = DEFAULT_MODEL, device: str | torch.device | None = None, **settings: Any
    ) -> "ChartReader":
        """`device` is auto, cpu, cuda or cuda:N. `settings` are flags of `predict`, such as `max_patches`."""
        chosen = claim_device(device or "auto", Ranks())
        if warning := unexpected_cpu(device or "auto", chosen):
            log.warning(warning)
        return cls(ReaderSettings(model=model, **settings), chosen)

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

        def loaded() -> Iterator[tuple[Image.Image, str]]:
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

        patches = patches_ahead(loaded(), self.recipe, self.device)
        with out_of_memory_advice(MEMORY_ADVICE):
            for number, written in self.runner.generate(self.runner.encode(patches), self.recipe.max_tokens):
                yield positions[number], written.to_table(self.folder.codec)
                while faults:
                    yield faults.pop(0)
        yield from faults
