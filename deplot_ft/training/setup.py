"""What a run starts from, resolved and checked before any weights are loaded."""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from deplot_ft.config import PATH_SETTINGS, TrainConfig, local_path, storable, with_paths
from deplot_ft.console import log
from deplot_ft.data.codec import Codec
from deplot_ft.data.dataset import encode_target
from deplot_ft.data.fonts import font_file
from deplot_ft.data.patches import drawn_prompt, with_prompt
from deplot_ft.data.records import Records
from deplot_ft.data.vocab import read_tokens
from deplot_ft.errors import BadInput, BadRecord, RemovedRecord, first_of
from deplot_ft.judging import thresholds
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.world import World
from deplot_ft.recipe import Recipe
from deplot_ft.training.run_folder import StoredRun
from deplot_ft.training.schedule import Schedule
from deplot_ft.training.split import Split

REMOVED = "removed"


@dataclass(frozen=True)
class Setup:
    config: TrainConfig
    base: ModelFolder
    recipe: Recipe
    codec: Codec
    split: Split

    @classmethod
    def resolve(cls, config: TrainConfig, stored: StoredRun | None = None) -> "Setup":
        stored = stored or StoredRun()
        config = stored.with_its_defaults(config)
        split = Split.of(config, stored.arrays)
        base = ModelFolder.open(config.model)
        recipe = config.recipe(base.recipe)
        drawn_prompt(recipe.prompt, recipe.font)  # Refuses a font that cannot draw it.
        codec = base.codec.extended(read_tokens(str(config.vocab), base.codec) if config.vocab else [])
        setup = cls(config, base, recipe, codec, split)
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
    def first_new_row(self) -> int:
        """Rows stay new when training restarts from the best/ of a run that did not finish."""
        earlier = self.base.provenance
        return earlier["first_new_row"] if earlier.get("step", 0) < earlier.get("steps", 0) else len(self.base.codec)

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
            "prompt": recipe.prompt,
            "font": hashlib.sha256(font_file(recipe.font).read_bytes()).hexdigest()[:16],
            "max_patches": recipe.max_patches,
            "sparsity": recipe.sparsity,
            "max_tokens": recipe.max_tokens,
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
        from_recipe = {name: getattr(self.recipe, name) for name in ("max_patches", "sparsity", "prompt", "max_tokens")}
        return {**settings, **worked_out, **from_recipe}

    def usable_validation(self, world: World) -> Records:
        return self._usable(self.validation, world, must_fit=self.config.val_data is None)

    def usable_training_sample(self, world: World) -> Records:
        return self._usable(self.training.sample(thresholds.RECORDS_CHECKED, self.config.seed), world, must_fit=True)

    def _usable(self, records: Records, world: World, must_fit: bool) -> Records:
        """Drops bad records with a warning, or refuses if there are more than the allowed share."""

        def fault(index: int) -> str | None:
            try:
                record = records[index]
                record.references()
                if must_fit:
                    encode_target(record, self.codec, self.recipe)
                with_prompt(record.load_image(), record.prompt or "", self.recipe.font, record.name)
            except RemovedRecord:
                return REMOVED
            except BadRecord as error:
                return str(error)
            return None

        mine = world.together(
            lambda: {index: found for index in world.my_share(len(records)) if (found := fault(index))}
        )
        dropped = dict(sorted(item for part in world.gather(mine) for item in part.items()))
        faults = {index: fault for index, fault in dropped.items() if fault != REMOVED}

        def require_few() -> None:
            # The few validation records are a sample too, and one bad one says little about the share.
            allowed = self.config.max_bad_share * max(len(records), min(len(self.training), thresholds.RECORDS_CHECKED))
            if len(faults) > allowed or len(dropped) == len(records):
                raise BadInput(first_of(list(faults.values())))

        world.together(require_few)
        for message in faults.values():
            log.warning(f"Skipping: {message}")
        return records.subset(np.setdiff1d(np.arange(len(records)), list(dropped)))


def _absolute_if_local(name: str, typed: str) -> str:
    return str(local_path(name, typed) or typed)
