"""What a run starts from, resolved and checked before any weights are loaded."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from deplot_ft.config import PATH_SETTINGS, TrainConfig, local_path, storable, with_paths
from deplot_ft.console import log, plural
from deplot_ft.data.codec import Codec
from deplot_ft.data.prompts import drawn_prompt
from deplot_ft.data.records import Records
from deplot_ft.data.scan import scan
from deplot_ft.data.vocab import read_tokens
from deplot_ft.errors import BadInput, BadRecord, RemovedRecord, first_of
from deplot_ft.judging import thresholds
from deplot_ft.model.folder import ModelFolder
from deplot_ft.recipe import Recipe
from deplot_ft.runtime.world import World
from deplot_ft.training.run_folder import RunFolder, StoredRun
from deplot_ft.training.schedule import Schedule
from deplot_ft.training.split import Split


@dataclass(frozen=True)
class Setup:
    config: TrainConfig
    base: ModelFolder
    recipe: Recipe
    codec: Codec
    split: Split
    stored_first_new_row: int | None

    @classmethod
    def resolve(cls, config: TrainConfig, stored: StoredRun | None = None) -> "Setup":
        stored = stored or StoredRun()
        config = stored.with_its_defaults(config)
        split = Split.of(config, stored.arrays)
        base = ModelFolder.open(config.model, revision=config.revision)
        recipe = config.recipe(base.recipe)
        drawn_prompt(recipe.prompt, recipe.font)  # Refuses a font that cannot draw it.
        codec = base.codec.extended(read_tokens(str(config.vocab), base.codec) if config.vocab else [])
        setup = cls(config, base, recipe, codec, split, stored.first_new_row)
        if stored.may_have_lost_records(setup.identity()) and config.epochs:  # Or the run would shrink with its data.
            steps = max(setup.schedule.total_steps, stored.identity["steps"])
            return replace(setup, config=replace(config, steps=steps, epochs=None))
        return setup

    @cached_property
    def training(self) -> Records:
        return Records.joined(self.split.training)

    @cached_property
    def validation(self) -> Records:
        """Before unusable records are dropped."""
        return Records.joined(self.split.validation)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.config, tuple(map(len, self.split.training.values())))

    @property
    def train_count(self) -> int:
        return len(self.training)

    def __str__(self) -> str:
        return f"Training {self.base.name} on {plural(self.train_count, 'chart')}"

    @property
    def first_new_row(self) -> int:
        """The rows from here on learn at --new-token-lr. An earlier run's stay new only if it had barely begun."""
        earlier = self.base.provenance
        has_barely_begun = 2 * earlier.get("step", 0) < earlier.get("steps", 0) and earlier.get("verdict") != "pass"
        return self.stored_first_new_row or (earlier["first_new_row"] if has_barely_begun else len(self.base.codec))

    def identity(self) -> dict[str, Any]:
        """All that decides the weights, keyed by its flag. Files count by content or names, so they may move."""
        config, schedule, recipe = self.config, self.schedule, self.recipe
        return {
            **{f.name: getattr(config, f.name) for f in fields(config) if f.metadata.get("shapes_weights")},
            "batch_size": schedule.batch_size,
            "steps": schedule.total_steps,
            "warmup_steps": schedule.warmup_steps,
            "data": self.training.identity(),
            "weights": [round(weight / sum(schedule.weights), 9) for weight in schedule.weights],
            "val_data": self.validation.identity(),
            "model": self.base.weights_fingerprint,
            "vocab": self.codec.fingerprint,
            **recipe.identity(),
        }

    def settings(self) -> dict[str, Any]:
        """As --config takes them, with the defaults worked out, and without what concerns only this start."""
        settings = storable(self.config)
        for name in ("resume", "stop_after", "plan", "json"):
            settings.pop(name, None)
        for name in settings.keys() & {*PATH_SETTINGS, "out"}:
            settings[name] = with_paths(settings[name], partial(_absolute_if_local, name))
        worked_out = {
            "steps": self.schedule.total_steps,
            "warmup_steps": self.schedule.warmup_steps,
            "batch_size": self.schedule.batch_size,
            "val_size": self.split.val_size,
        }
        # The model's own font stays unnamed: its file lies in a folder that may move.
        from_recipe = {name: value for name, value in self.recipe.flags().items() if name != "font"}
        return {**settings, **worked_out, **from_recipe}

    def provenance(self) -> dict[str, Any]:
        """What a saved model says of its origin."""
        inherited = self.base.as_base()
        return {
            **inherited,
            "data": [*inherited["data"], *self._data_described()],
            "steps": self.schedule.total_steps,
            "train_count": self.train_count,
            "first_new_row": self.first_new_row,
            "lora": self.config.lora,
        }

    def _data_described(self) -> list[dict[str, Any]]:
        return [{"name": Path(name).name, "count": len(part)} for name, part in self.split.training.items()]

    def restart_command(self, folder: RunFolder) -> str:
        """For a run that has broken."""
        return folder.restart_command(min(self.config.lr / 10, TrainConfig.lr))

    def usable_validation(self, world: World) -> Records:
        return self._usable(self.validation, world, must_fit=self.config.val_data is None)

    def usable_training_sample(self, world: World) -> Records:
        return self._usable(self.training.sample(thresholds.RECORDS_CHECKED, self.config.seed), world, must_fit=True)

    def _usable(self, records: Records, world: World, must_fit: bool) -> Records:
        """Drops bad records with a warning, or refuses if there are more than the allowed share."""

        def my_faults() -> dict[int, BadRecord]:
            codec = self.codec if must_fit else None
            scans = ((index, scan(records, index, self.recipe, codec)) for index in world.my_share(len(records)))
            return {index: found.faults[0].with_traceback(None) for index, found in scans if found.faults}

        dropped = {index: fault for part in world.gather(world.together(my_faults)) for index, fault in part.items()}
        faults = [str(fault) for _, fault in sorted(dropped.items()) if not isinstance(fault, RemovedRecord)]

        def require_few() -> None:
            # The few validation records are a sample too, and one bad one says little about the share.
            allowed = self.config.max_bad_share * max(len(records), min(len(self.training), thresholds.RECORDS_CHECKED))
            if len(faults) > allowed or len(dropped) == len(records):
                raise BadInput(first_of(faults))

        world.together(require_few)
        for message in faults:
            log.warning(f"Skipping: {message}")
        return records.subset(np.setdiff1d(np.arange(len(records)), list(dropped)))


def _absolute_if_local(name: str, typed: str) -> str:
    return str(local_path(name, typed) or typed)
