"""What a run of `teach` starts from."""

import shlex
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from random import Random
from typing import Any, get_args

from deplot_ft.config import FEWEST_TEACHING_STEPS, ChartKind, RunSettings, TeachConfig, TrainConfig
from deplot_ft.console import plural
from deplot_ft.data.prompts import drawn_prompt
from deplot_ft.data.records import Record, Records
from deplot_ft.data.sources import open_records
from deplot_ft.errors import BadInput
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.network import Architecture
from deplot_ft.settings import to_flags
from deplot_ft.synth.inventor import Inventor, Side
from deplot_ft.synth.languages import open_words
from deplot_ft.tables.table import NO_HEADER
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.lessons import as_in_running_text
from deplot_ft.teaching.stages import TeachingSchedule
from deplot_ft.training.run_folder import RunFolder, StoredRun
from deplot_ft.training.setup import Setup
from deplot_ft.training.split import Split

CHARTS_FOR_CHECKS = 4
ENGLISH = "invented-en"


@dataclass(frozen=True)
class TeachingSetup(Setup):
    asked: TeachConfig
    inventor: Inventor
    english: Inventor
    alphabet: Alphabet

    @classmethod
    def of(cls, asked: TeachConfig, stored: StoredRun) -> "TeachingSetup":
        """Where the steps are not known yet, it has the fewest."""
        steps = stored.identity.get("steps", asked.steps or FEWEST_TEACHING_STEPS)
        if asked.steps not in (None, steps):
            raise BadInput(
                f"--steps was {steps}, and the stages were laid out by it. Undo that, or teach on with --model "
                f"{asked.out} and another --out."
            )
        shared = (*(declared.name for declared in fields(RunSettings)), "data", "batch_size", "val_size", "eval_every")
        config = TrainConfig(**{name: getattr(asked, name) for name in shared}, steps=steps)
        # The user's sources come first, so without the invented ones the stored split is theirs.
        own = Split.of(config, _without_invented(stored.arrays)) if asked.data is not None else Split({}, {}, 0)
        base = ModelFolder.open(config.model, revision=config.revision)
        if not Architecture.of(base.config):
            raise BadInput(f"--model {config.model} has other activations than DePlot's. Use `train` for it.")
        recipe = config.recipe(base.recipe)
        drawn_prompt(recipe.prompt, recipe.font)

        language, source = asked.language, f"invented-{asked.language}"
        training, english = _inventor(language, "train"), _inventor("en", "train")
        training = as_in_running_text(training)
        alphabet = Alphabet.of(open_words(language), training.words, training.faces)
        validation = {
            source: _charts(language, "test", asked.val_size),
            ENGLISH: _charts("en", "test", max(1, asked.val_size // 3)),
        }
        for_checks = {source: _charts(language, "train", CHARTS_FOR_CHECKS)}
        split = Split(own.training | for_checks, own.validation | validation, asked.val_size, own.removed)
        codec = alphabet.spelling(base.codec)
        return cls(config, base, recipe, codec, split, None, asked, training, english, alphabet)

    def lasting(self, steps: int) -> "TeachingSetup":
        return replace(self, config=replace(self.config, steps=steps))

    @cached_property
    def schedule(self) -> TeachingSchedule:
        return TeachingSchedule(self.config, ())

    @property
    def train_count(self) -> int:
        return self.schedule.total_steps * self.schedule.batch_size

    def __str__(self) -> str:
        letters, words, charts = self.schedule.stage_ends
        return (
            f"Teaching {self.base.name} {plural(len(self.alphabet.counts), 'letter')}: letters to step {letters:,}, "
            f"words to {words:,} and charts to {charts:,}"
        )

    def identity(self) -> dict[str, Any]:
        return {"language": self.asked.language, **super().identity()}

    def settings(self) -> dict[str, Any]:
        taken = {declared.name for declared in fields(TeachConfig)}
        return {"language": self.asked.language, **{k: v for k, v in super().settings().items() if k in taken}}

    def provenance(self) -> dict[str, Any]:
        own = super().provenance()
        return {**own, "languages": list(dict.fromkeys([*own["languages"], self.asked.language]))}

    def _data_described(self) -> list[dict[str, Any]]:
        *users, invented = super()._data_described()
        return [*users, {**invented, "count": self.train_count, "is_invented": True}]

    def restart_command(self, folder: RunFolder) -> str:
        changes = {"seed": self.config.seed + 1, "out": f"{folder.path.absolute()}-restart"}
        return shlex.join(["deplot-ft", "teach", *to_flags(self.settings() | changes)])


@cache
def _inventor(language: str, side: Side) -> Inventor:
    return Inventor.of(open_words(language), language, None, side)


@cache
def _charts(language: str, side: Side, count: int) -> Records:
    inventor, kinds, records = _inventor(language, side), get_args(ChartKind), []
    for number in range(count):
        rng = Random(f"teach/{language}/{side}/{number}")
        chart, picture = inventor.chart(kinds[number % len(kinds)], rng)
        # DePlot has its own way with an unnamed column, and in English it keeps that.
        while language == "en" and chart.table.rows[0] == NO_HEADER:
            chart, picture = inventor.chart(chart.kind, rng)
        target = replace(chart, are_percents_plain=language != "en").target
        records.append(Record(picture.image, target, name=f"{side}-{number}-{chart.kind}", kind=chart.kind))
    return open_records(records)


def _without_invented(arrays: dict[str, Any]) -> dict[str, Any]:
    count = sum(name.startswith("training-") for name in arrays) - 1
    return {name: keys for name, keys in arrays.items() if name == "targets" or int(name.rpartition("-")[2]) < count}
