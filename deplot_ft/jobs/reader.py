"""`ChartReader`: a model, ready to turn images into tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from deplot_ft.allocator import reuse_freed_memory
from deplot_ft.config import DEFAULT_MODEL, ReaderSettings
from deplot_ft.console import log
from deplot_ft.data.images import ImageSource, load_image
from deplot_ft.data.patches import drawn_prompt, to_patches
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.kernels import gains_from_bf16
from deplot_ft.model.runners import load_runner
from deplot_ft.parallel import map_ahead, threads_to_feed
from deplot_ft.ranks import Place
from deplot_ft.runtime.devices import claim_device, unexpected_cpu
from deplot_ft.runtime.memory import out_of_memory_advice
from deplot_ft.tables import Table

MEMORY_ADVICE = "Lower --batch-size, which leaves the result as it is."


class ChartReader:
    def __init__(self, settings: ReaderSettings, device: torch.device) -> None:
        reuse_freed_memory()
        self.folder = ModelFolder.open(settings.model)
        self.recipe = settings.recipe(self.folder.recipe)
        drawn_prompt(self.recipe.prompt, self.recipe.font)  # Refuses a font that cannot draw it.
        is_rounded = settings.fast or settings.precision == "bf16"
        if settings.precision == "auto" and device.type == "cuda":
            is_rounded = gains_from_bf16(device, 0)
        self.device = device
        self.runner = load_runner(
            self.folder, self.recipe, device, settings.batch_size, torch.bfloat16 if is_rounded else None
        )

    @classmethod
    def from_pretrained(
        cls, model: str | Path = DEFAULT_MODEL, device: str | torch.device | None = None, **settings: Any
    ) -> "ChartReader":
        """`device` is auto, cpu, cuda or cuda:N. `settings` are flags of `predict`, such as `max_patches`."""
        chosen = claim_device(device or "auto", Place())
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

        def loaded() -> Iterator[tuple[int, str, Image.Image]]:
            for position, image in enumerate(images):
                name = str(image) if isinstance(image, str | Path) else f"Image {position}"
                with noting_fault(position):
                    yield position, name, load_image(image, name)

        def cut(entry: tuple[int, str, Image.Image]) -> tuple[int, torch.Tensor | None]:
            position, name, image = entry
            with noting_fault(position):
                return position, to_patches(image, self.recipe, prompts[position] if prompts else None, name)
            return position, None

        def usable() -> Iterator[torch.Tensor]:
            for position, patches in map_ahead(cut, loaded(), threads_to_feed(self.device.type)):
                if patches is not None:
                    positions.append(position)
                    yield patches

        @contextmanager
        def noting_fault(position: int) -> Iterator[None]:
            try:
                yield
            except BadRecord as error:
                faults.append((position, BadRecord(str(error), error.kind)))  # Without its frames' images.

        with out_of_memory_advice(MEMORY_ADVICE):
            for number, written in self.runner.generate(self.runner.encode(usable()), self.recipe.max_tokens):
                yield positions[number], written.to_table(self.folder.codec)
                while faults:
                    yield faults.pop(0)
        yield from faults
