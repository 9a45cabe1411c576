"""What a run starts from, resolved and checked before any weights are loaded."""

import hashlib
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from deplot_ft.config import PATH_SETTINGS, TrainConfig, local_path, storable, with_paths
from deplot_ft.console import log
from deplot_ft.data.codec import Codec
from deplot_ft.data.dataset import encode_target
from deplot_ft.data.fonts import font_file
from deplot_ft.data.patches import drawn_prompt, with_prompt
from deplot_ft.data.records import Records
from deplot_ft.data.sources import open_sources
from deplot_ft.data.vocab import read_tokens
from deplot_ft.errors import BadInput, BadRecord, first_of
from deplot_ft.judging import thresholds
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.world import World
from deplot_ft.recipe import Recipe
from deplot_ft.training.schedule import Schedule


@dataclass(frozen=True)
class Inputs:
    config: TrainConfig
    base: ModelFolder
    recipe: Recipe
    codec: Codec
    training: Records
    validation: Records
    """Before unusable records are dropped."""
    source_sizes: tuple[int, ...]

    @classmethod
    def resolve(cls, config: TrainConfig) -> "Inputs":
        sources, validation = _split(config)
        base = ModelFolder.open(config.model)
        recipe = config.recipe(base.recipe)
        drawn_prompt(recipe.prompt, recipe.font)  # Refuses a font that cannot draw it.
        codec = base.codec.extended(read_tokens(str(config.vocab), base.codec) if config.vocab else [])
        return cls(config, base, recipe, codec, Records.joined(sources), validation, tuple(map(len, sources.values())))

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.config, self.source_sizes)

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
        for name in ("resume", "stop_after"):
            settings.pop(name, None)
        for name in settings.keys() & {*PATH_SETTINGS, "out"}:
            settings[name] = with_paths(settings[name], partial(_absolute_if_local, name))
        worked_out = {"steps": self.schedule.total_steps, "warmup_steps": self.schedule.warmup_steps}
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
            except BadRecord as error:
                return str(error)
            return None

        mine = world.together(
            lambda: {index: found for index in world.my_share(len(records)) if (found := fault(index))}
        )
        faults = dict(sorted(item for part in world.gather(mine) for item in part.items()))

        def require_few() -> None:
            # The few validation records are a sample too, and one bad one says little about the share.
            allowed = self.config.max_bad_share * max(len(records), min(len(self.training), thresholds.RECORDS_CHECKED))
            if len(faults) > allowed or len(faults) == len(records):
                raise BadInput(first_of(list(faults.values())))

        world.together(require_few)
        for message in faults.values():
            log.warning(f"Skipping: {message}")
        return records.subset(np.setdiff1d(np.arange(len(records)), list(faults)))


def _absolute_if_local(name: str, typed: str) -> str:
    return str(local_path(name, typed) or typed)


def _split(config: TrainConfig) -> tuple[dict[str, Records], Records]:
    """Each source's training records, and the validation records."""
    sources = open_sources(config.data, config.text_format)
    if config.overfit:
        few = Records.joined(sources).sample(config.overfit, config.seed)
        return {"": few}, few
    if config.val_data is None:
        halves = {name: records.split(config.val_size) for name, records in sources.items()}
        return {name: half[0] for name, half in halves.items()}, Records.joined({n: h[1] for n, h in halves.items()})
    held_out = open_sources(config.val_data, config.text_format, "--val-data")
    return sources, Records.joined({name: r.subset(r.lowest_keys(config.val_size)) for name, r in held_out.items()})
