"""The samples that teach a script, drawn as the run goes. Each depends on the seed and its number alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple, get_args

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deplot_ft.data.codec import Codec
from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.data.dataset import Sample
from deplot_ft.settings.config import ChartKind
from deplot_ft.settings.recipe import Recipe
from deplot_ft.synth.blocks import axis_title_block, draw_block, lines_of, table_block
from deplot_ft.synth.inventor import Inventor
from deplot_ft.tables.table import TITLE, Table
from deplot_ft.teaching.curriculum import Curriculum
from deplot_ft.teaching.grids import CELLS, PatchGrid, Thinned
from deplot_ft.teaching.mixes import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
# Real charts are mostly bars, and the others' samples cost more.
CHART_KINDS: tuple[ChartKind, ...] = (*get_args(ChartKind), "bar", "bar", "horizontal", "horizontal", "grouped", "pie")
BLOCK_STAND_INS, WINDOW_STAND_INS, CHART_STAND_INS = 4, 12, 64
WINDOW_CHANCE = 0.3
ENGLISH_TOKENS = 96  # Later rows of a long table add little.
FIRST_COLUMNS = ("Characteristic", "Characteristic", "Country", "Entity", "Year")  # DePlot's, where a chart names none.


class Lettering(NamedTuple):
    slants: dict[int, int]
    """Degrees, and how often."""
    sizes: tuple[int, int, int]
    """The least, most and usual pixels to an em, once a chart is scaled to 2,048 patches."""
    roominess: float = 1
    """Of whole charts, as in `Inventor`."""


# A wide figure from a plotting library has only 8 to 13 pixels to an em.
NEW_LETTERING = Lettering({0: 84, 30: 1, 45: 6, 90: 9}, (8, 36, 11), 1.7)
HAN_LETTERING = Lettering(NEW_LETTERING.slants, (10, 36, 16))  # Their many strokes need more pixels.
# Small and turned text is the first English that a model takes for the new script.
ENGLISH_LETTERING = Lettering({0: 25, 30: 3, 45: 17, 90: 55}, (10, 22, 11), 1.5)
LETTERINGS = {"en": ENGLISH_LETTERING, "zh": HAN_LETTERING, "ja": HAN_LETTERING}


@dataclass(frozen=True)
class TeachingSample(Sample):
    kind: Kind
    letters: Tensor
    """(patches, CELLS): places in the alphabet, or IGNORED."""
    bias: Tensor


@dataclass(frozen=True)
class TeachingSamples:
    curriculum: Curriculum
    codec: Codec
    recipe: Recipe
    seed: int
    thins_own: bool = False

    def numbered(self, kind: Kind, number: int) -> TeachingSample:
        return self.invented(kind, Random(f"{self.seed}/lesson/{number}"), f"sample {number:,}")

    def of_own(self, chart: Sample, number: int, lap: int) -> TeachingSample:
        count = len(chart.patches)
        thinned = Thinned(chart.patches, torch.zeros(count, CELLS).long(), torch.zeros(count))
        if self.thins_own and self.recipe.sparsity == 1:
            grid = PatchGrid.of_unmarked(chart.patches)
            thinned = grid.thinned(grid.around_text(), CHART_STAND_INS, Random(f"{self.seed}/own/{number}/{lap}"))
        return self._sample(chart.name, "own", thinned, chart.labels.tolist())

    def invented(self, kind: Kind, rng: Random, name: str) -> TeachingSample:
        is_english, is_written = kind in ("crop", "phrases", "english"), kind not in ("letters", "crop")
        language = "en" if is_english else rng.choice(self.curriculum.languages)
        inventor, lettering = self.curriculum.inventors[language], LETTERINGS.get(language, NEW_LETTERING)
        if kind in ("chart", "english") or (kind == "crop" and rng.random() < WINDOW_CHANCE):
            chart, picture = replace(inventor, roominess=lettering.roominess).chart(rng.choice(CHART_KINDS), rng)
            grid, table = PatchGrid.of_chart(picture, self.recipe), chart.target
            whole = grid.around_text() if chart.is_printed else grid.around_text() | grid.has_detail
            thinned = grid.thinned(
                *((whole, CHART_STAND_INS) if is_written else (grid.window(rng), WINDOW_STAND_INS)), rng
            )
        else:
            grid, table = self._block(inventor, lettering, is_english, is_written, rng)
            thinned = grid.thinned(grid.has_text, BLOCK_STAND_INS, rng)
        if is_english:
            labels = self.codec.encode(_as_deplot_might_write(table, rng))[:ENGLISH_TOKENS]
        else:
            labels = self.codec.encode((table if self.curriculum.targets.have_titles else Table(table.rows)).to_text())
        return self._sample(name, kind, thinned, labels[: self.recipe.max_tokens] if is_written else [])

    def _sample(self, name: str, kind: Kind, thinned: Thinned, labels: list[int]) -> TeachingSample:
        letters = self._places[thinned.code_points]
        return TeachingSample(name, thinned.patches, torch.tensor(labels).long(), kind, letters, thinned.bias)

    def _block(
        self, inventor: Inventor, lettering: Lettering, is_english: bool, is_written: bool, rng: Random
    ) -> tuple[PatchGrid, Table]:
        if is_english:
            table, lines = axis_title_block(inventor.words, rng)
        elif is_written:
            table, lines = table_block(inventor.words, self.curriculum.targets.have_titles, rng)
        else:
            table, lines = Table([]), lines_of(inventor.words, rng)
        block = draw_block(lines, inventor.faces, lettering.slants, rng)
        return PatchGrid.of_block(block, rng.triangular(*lettering.sizes), self.recipe, rng), table

    def collate(self, samples: Sequence[TeachingSample]) -> tuple[Batch, int]:
        """Concatenates the patches. The loss is averaged over samples, not tokens: each kind has its own weights."""
        batch = {
            "patches": torch.cat(
                [torch.empty(0, 2 + 3 * self.recipe.patch_size**2), *(one.patches for one in samples)]
            ),
            "letters": torch.cat([torch.empty(0, CELLS).long(), *(one.letters for one in samples)]),
            "bias": torch.cat([torch.empty(0), *(one.bias for one in samples)]),
            "labels": pad_sequence([torch.empty(0).long(), *(one.labels for one in samples)], True, IGNORED)[1:],
            "counts": torch.tensor([len(one.patches) for one in samples]),
            "kinds": torch.tensor([KINDS.index(one.kind) for one in samples]),
        }
        return batch, len(samples)

    @cached_property
    def _places(self) -> Tensor:
        """Each code point's place in the alphabet."""
        places, letters = torch.full((0x110000,), IGNORED), self.curriculum.alphabet.counts
        places[list(map(ord, letters))] = torch.arange(len(letters))
        return places


def _as_deplot_might_write(table: Table, rng: Random) -> str:
    """Teacher-forcing text for the KL loss against the base model, so it follows DePlot's own conventions."""
    (first, *names), *rows = table.rows
    named = Table([(first or rng.choice(FIRST_COLUMNS), *(name or "Value" for name in names)), *rows])
    return f"{TITLE} | {table.title or ''} \n " * (rng.random() < (0.7 if table.title else 0.25)) + named.to_text()
