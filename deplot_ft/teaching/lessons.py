"""Lessons, drawn as the run goes. Each depends on the seed and its number alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import get_args

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deplot_ft.config import ChartKind
from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.data.dataset import ChartDataset, Sample
from deplot_ft.synth.blocks import draw_block
from deplot_ft.synth.inventor import Inventor
from deplot_ft.tables.table import TITLE, Table
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.sheets import CELLS, Sheet
from deplot_ft.teaching.stages import Kind, TeachingSchedule

KINDS: tuple[Kind, ...] = get_args(Kind)
CHART_KINDS: tuple[ChartKind, ...] = (*get_args(ChartKind), "bar", "horizontal", "horizontal", "pie")
STAND_INS = {"letters": 4, "words": 4, "crop": 12, "chart": 64, "english": 64}


@dataclass(frozen=True)
class Lesson(Sample):
    kind: Kind
    letters: Tensor
    """(patches, CELLS): places in the alphabet, or IGNORED."""
    bias: Tensor


@dataclass(frozen=True)
class Lessons:
    inventor: Inventor
    english: Inventor
    alphabet: Alphabet
    schedule: TeachingSchedule
    charts: ChartDataset
    """Begins with the user's own."""
    own_count: int

    def sample(self, index: int, epoch: int) -> Lesson:
        kind, rng = self.schedule.kind(index), Random(f"{self.schedule.config.seed}/lesson/{index}")
        if kind == "own" and self.own_count:
            own = self.charts.sample(rng.randrange(self.own_count), index)
            no_letters = torch.full((len(own.patches), CELLS), IGNORED)
            return Lesson(own.name, own.patches, own.labels, kind, no_letters, torch.zeros(len(own.patches)))
        return self.invented("chart" if kind == "own" else kind, rng, f"lesson {index:,}")

    def invented(self, kind: Kind, rng: Random, name: str) -> Lesson:
        recipe, inventor = self.charts.recipe, self.english if kind in ("english", "crop") else self.inventor
        if kind in ("letters", "words"):
            block = draw_block(lambda: rng.choice(inventor.words.dictionary), inventor.faces, rng)
            sheet = Sheet.of_block(block, recipe, rng)
            kept, text = sheet.has_text, " | ".join(block.lines)
        else:
            chart, picture = inventor.chart(rng.choice(CHART_KINDS), rng)
            sheet = Sheet.of_chart(picture, recipe)
            kept, text = sheet.window(rng) if kind == "crop" else sheet.around_text(), _as_deplot_writes(chart.target)
        patches, code_points, bias = sheet.thinned(kept, STAND_INS[kind], rng)
        labels = [] if kind in ("letters", "crop") else self.charts.codec.encode(text)[: recipe.max_tokens]
        return Lesson(name, patches, torch.tensor(labels).long(), kind, self._places[code_points], bias)

    def collate(self, lessons: Sequence[Lesson]) -> tuple[Batch, int]:
        """End to end. Their number is what the loss is averaged over, since each kind has weights of its own."""
        batch = {
            "patches": torch.cat(
                [torch.empty(0, 2 + 3 * self.charts.recipe.patch_size**2), *(one.patches for one in lessons)]
            ),
            "letters": torch.cat([torch.empty(0, CELLS).long(), *(one.letters for one in lessons)]),
            "bias": torch.cat([torch.empty(0), *(one.bias for one in lessons)]),
            "labels": pad_sequence([torch.empty(0).long(), *(one.labels for one in lessons)], True, IGNORED)[1:],
            "counts": torch.tensor([len(one.patches) for one in lessons]),
            "kinds": torch.tensor([KINDS.index(one.kind) for one in lessons]),
        }
        return batch, len(lessons)

    @cached_property
    def _places(self) -> Tensor:
        """Each code point's place in the alphabet."""
        places = torch.full((0x110000,), IGNORED)
        places[list(map(ord, self.alphabet.counts))] = torch.arange(len(self.alphabet.counts))
        return places


def _as_deplot_writes(table: Table) -> str:
    """It begins with a title row, even an empty one. Keeping to that leaves less to learn."""
    return table.to_text() if table.title else f"{TITLE} | \n {table.to_text()}"


def as_in_running_text(inventor: Inventor) -> Inventor:
    """The dictionary has the commonest words first. Repeating them gives them half of the draws."""
    words = inventor.words
    repeated = [word for rank, word in enumerate(words.dictionary) for _ in range(1 + 10_000 // (rank + 300))]
    return replace(inventor, words=replace(words, dictionary=repeated))
