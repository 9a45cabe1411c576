"""The one place that decides whether a record is usable."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from PIL import Image

from deplot_ft.data.prompts import size_with_prompt
from deplot_ft.data.records import Record, Records
from deplot_ft.data.tokenizer import Codec
from deplot_ft.settings.recipe import Recipe
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables import Table


@dataclass
class Scan:
    """As much of a record as could be read, and why the rest could not."""

    faults: list[BadRecord] = field(default_factory=list)
    record: Record | None = None
    table: Table | None = None
    text: str | None = None
    labels: list[int] = field(default_factory=list)
    image: Image.Image | None = None

    @contextmanager
    def _noting_fault(self) -> Iterator[None]:
        try:
            yield
        except BadRecord as error:
            self.faults.append(error)


def scan(records: Records, index: int, recipe: Recipe | None = None, codec: Codec | None = None) -> Scan:
    """Reads the target. With a recipe the image must be usable too, and with a codec the target must fit."""
    found = Scan()
    with found._noting_fault():
        found.record = record = records[index]
        with found._noting_fault():
            found.table = record.references()[0]
            found.text = found.table.to_text()
            if recipe and codec:
                found.labels = codec.encode(found.text)
                _require_fit(record, len(found.labels), recipe.max_tokens)
        if recipe:
            image = record.load_image()
            size_with_prompt(image.size, recipe.prompt_for(record.prompt), recipe.font, record.name)
            found.image = image
    return found


def _require_fit(record: Record, tokens: int, most: int) -> None:
    if tokens > most:
        raise BadRecord(
            f"{record.target_label} is too long: {tokens:,} tokens, and the limit is {most:,}. Raise --max-tokens, add "
            "tokens with `deplot-ft vocab`, or remove it.",
            "too_long",
        )
