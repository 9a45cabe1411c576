"""Lessons, drawn as the run goes. Each depends on the seed and its number alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple, get_args

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deplot_ft.config import ChartKind
from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.data.dataset import ChartDataset, Sample
from deplot_ft.synth.blocks import as_table, draw_block, lines_of
from deplot_ft.synth.inventor import Inventor
from deplot_ft.tables.table import TITLE, Table
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.sheets import CELLS, Sheet
from deplot_ft.teaching.stages import Kind, TeachingSchedule

KINDS: tuple[Kind, ...] = get_args(Kind)
CHART_KINDS: tuple[ChartKind, ...] = (*get_args(ChartKind), "bar", "horizontal", "horizontal", "pie")
BLOCK_STAND_INS, WINDOW_STAND_INS, CHART_STAND_INS = 4, 12, 64
LOAN_CHANCE = 0.04  # Of an English word among the others, as real charts have them.
ENGLISH_TOKENS = 96  # The rest of a long table is more of the same.
FIRST_COLUMNS = ("Characteristic", "Characteristic", "Country", "Entity", "Year")  # DePlot's, where a chart names none.


class Lettering(NamedTuple):
    slants: dict[int, int]
    """Degrees, and how often."""
    sizes: tuple[int, int, int]
    """The least, most and usual pixels to an em, once a chart is scaled to 2,048 patches."""


NEW_LETTERING = Lettering({0: 83, 30: 2, 45: 5, 90: 10}, (15, 38, 22))
# Small and turned text is the first English that a model takes for the new script.
ENGLISH_LETTERING, ENGLISH_ROOMINESS = Lettering({0: 35, 30: 10, 45: 25, 90: 30}, (10, 26, 12)), 1.9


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
        is_english, is_written = kind in ("crop", "phrases", "english"), kind not in ("letters", "crop")
        if kind in ("chart", "english") or (kind == "crop" and rng.random() < 0.5):
            inventor = replace(self.english, roominess=ENGLISH_ROOMINESS) if is_english else self.inventor
            chart, picture = inventor.chart(rng.choice(CHART_KINDS), rng)
            sheet, table = Sheet.of_chart(picture, self.charts.recipe), chart.target
            kept = (sheet.around_text(), CHART_STAND_INS) if is_written else (sheet.window(rng), WINDOW_STAND_INS)
        else:
            sheet, table = self._block(is_english, is_written, rng)
            kept = sheet.has_text, BLOCK_STAND_INS
        patches, code_points, bias = sheet.thinned(*kept, rng)
        text = _as_deplot_might_write(table, rng) if is_english else _with_title_row(table)
        most = min(self.charts.recipe.max_tokens, ENGLISH_TOKENS) if is_english else self.charts.recipe.max_tokens
        labels = self.charts.codec.encode(text)[:most] if is_written else []
        return Lesson(name, patches, torch.tensor(labels).long(), kind, self._places[code_points], bias)

    def _block(self, is_english: bool, is_written: bool, rng: Random) -> tuple[Sheet, Table]:
        def word() -> str:
            if is_english or (is_written and rng.random() < LOAN_CHANCE):
                return rng.choice((str.lower, str.title, str.title, str.upper))(
                    rng.choice(self.english.words.dictionary)
                )
            return rng.choice(self.inventor.words.dictionary)

        inventor, lettering = (self.english, ENGLISH_LETTERING) if is_english else (self.inventor, NEW_LETTERING)
        lines = [f"{word()} {word().lower()}" for _ in range(3)] if is_english else lines_of(word, rng)
        table, with_values = as_table(lines, rng)
        block = draw_block(with_values if is_english or is_written else lines, inventor.faces, lettering.slants, rng)
        return Sheet.of_block(block, rng.triangular(*lettering.sizes), self.charts.recipe, rng), table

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


def _with_title_row(table: Table) -> str:
    """DePlot often begins with a title row, even an empty one. Keeping to that leaves less to learn."""
    return table.to_text() if table.title else f"{TITLE} | \n {table.to_text()}"


def _as_deplot_might_write(table: Table, rng: Random) -> str:
    """Only the path along which the model is compared with its old self, so it should be one that DePlot takes."""
    (first, *names), *rows = table.rows
    named = Table([(first or rng.choice(FIRST_COLUMNS), *(name or "Value" for name in names)), *rows], table.title)
    return _with_title_row(named) if rng.random() < 0.5 else named.to_text()


def as_in_running_text(inventor: Inventor) -> Inventor:
    """The dictionary has the commonest words first. Repeating them gives them half of the draws."""
    words = inventor.words
    repeated = [word for rank, word in enumerate(words.dictionary) for _ in range(1 + 10_000 // (rank + 300))]
    return replace(inventor, words=replace(words, dictionary=repeated))
