"""What a run starts from, resolved and checked before any weights are trained."""

import shlex
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from deplot_ft.data.codec import Codec
from deplot_ft.data.prompts import drawn_prompt
from deplot_ft.data.records import Records
from deplot_ft.data.scan import scan
from deplot_ft.data.vocab import read_tokens
from deplot_ft.judging import thresholds
from deplot_ft.judging.evidence import INVENTED
from deplot_ft.judging.findings import Finding
from deplot_ft.judging.settings import training_warnings
from deplot_ft.model.folder import ModelFolder
from deplot_ft.runtime.world import World
from deplot_ft.settings.config import PATH_SETTINGS, TeachConfig, TrainConfig, local_path
from deplot_ft.settings.config_file import storable, with_paths
from deplot_ft.settings.fields import flag
from deplot_ft.settings.recipe import Recipe
from deplot_ft.support.console import log, plural
from deplot_ft.support.errors import BadInput, BadRecord, RemovedRecord, first_of
from deplot_ft.synth.languages import name_of
from deplot_ft.training.languages import choose_curriculum
from deplot_ft.training.run_folder import SETTINGS_FILE, RunFolder, StoredRun
from deplot_ft.training.schedule import FEWEST_SYNTHETIC, Schedule
from deplot_ft.training.split import Split

if TYPE_CHECKING:
    from deplot_ft.teaching.curriculum import Curriculum

Command = Literal["train", "teach"]
CHARTS_FOR_CHECKS = 4
FEWEST_INVENTED, MOST_INVENTED = 6, 32  # Validation charts in each language: as many as the user's, within these.


@dataclass(frozen=True)
class Setup:
    config: TrainConfig
    base: ModelFolder
    recipe: Recipe
    codec: Codec
    split: Split
    """Of the user's charts, of which `teach` may have none."""
    curriculum: "Curriculum | None" = None
    stored_first_new_row: int | None = None
    command: Command = "train"

    @classmethod
    def resolve(
        cls, config: TrainConfig, world: World, stored: StoredRun | None = None, command: Command = "train"
    ) -> "Setup":
        run = stored or StoredRun()
        config = run.with_its_defaults(config)

        def of_the_users_files() -> Setup:
            has_data = config.data is not None or command == "train"
            split = Split.of(config, run.arrays) if has_data else Split({}, {}, config.val_size or 0)
            base = ModelFolder.open(config.model, revision=config.revision)
            recipe = config.recipe(base.recipe).overridden(sparsity=run.identity.get("sparsity"))
            drawn_prompt(recipe.prompt, recipe.font)  # Refuses a font that cannot draw it.
            return cls(config, base, recipe, base.codec, split, None, run.first_new_row, command)

        setup = world.main_first(of_the_users_files)
        tokens = world.together(lambda: read_tokens(str(config.vocab), setup.codec) if config.vocab else [])
        curriculum = world.on_main(lambda: choose_curriculum(config, setup.base, setup.split, run, world.device))
        setup = replace(setup, curriculum=curriculum)
        setup = replace(setup, codec=world.together(lambda: setup.taught_codec).extended(tokens))
        # Otherwise removing records would shorten the run.
        if config.epochs and run.identity and run.may_have_lost_records(setup.identity()):
            steps = max(setup.tuning_steps, run.identity["steps"])
            return replace(setup, config=replace(config, steps=steps, epochs=None))
        return setup

    def teaching_for(self, steps: int) -> "Setup":
        return replace(self, config=replace(self.config, teach_steps=steps))

    @property
    def teaches(self) -> bool:
        return bool(self.curriculum and self.curriculum.taught)

    @property
    def rehearses(self) -> bool:
        """Synthetic samples need our own network, which has no dropout. A frozen encoder needs no rehearsal."""
        return bool(self.curriculum) and self.config.freeze == "none" and not self.config.dropout

    @property
    def taught_codec(self) -> Codec:
        """Without the tokens of --vocab."""
        return (
            self.curriculum.alphabet.spelling(self.base.codec) if self.curriculum and self.teaches else self.base.codec
        )

    @property
    def teaching_steps(self) -> int:
        return (self.config.teach_steps or 0) if self.teaches else 0

    @cached_property
    def tuning(self) -> Schedule | None:
        sizes = tuple(map(len, self.split.training.values()))
        return Schedule.tuning(self.config, sizes, self.teaching_steps, self.rehearses) if sizes else None

    @property
    def tuning_steps(self) -> int:
        return self.tuning.steps if self.tuning else 0

    @property
    def batch_size(self) -> int:
        """As --batch-size counts: the user's charts in a step or, without any, the synthetic samples."""
        epochs = self.tuning and self.tuning.epochs
        return epochs.batch_size if epochs else self.config.batch_size or FEWEST_SYNTHETIC

    @cached_property
    def schedules(self) -> list[Schedule]:
        """Of teaching and of fine-tuning, where the run has them."""
        synthetic_count = max(FEWEST_SYNTHETIC, self.batch_size)
        teaching = Schedule.teaching(self.config, self.teaching_steps, synthetic_count) if self.teaches else None
        return [schedule for schedule in (teaching, self.tuning) if schedule]

    @property
    def last_step(self) -> int:
        return self.schedules[-1].end

    @cached_property
    def training(self) -> Records:
        """Without charts of the user's, a few invented ones, for the checks before the first step."""
        if self.curriculum and not self.split.training:
            return self.curriculum.charts(self.curriculum.taught[0], "train", CHARTS_FOR_CHECKS)
        return Records.joined(self.split.training)

    @cached_property
    def validation(self) -> Records:
        """Before unusable records are dropped."""
        own = self.split.validation
        if not self.curriculum:
            return Records.joined(own)
        count = min(max(FEWEST_INVENTED, sum(map(len, own.values()))), MOST_INVENTED, self.split.val_size)
        invented = self.curriculum.validation(count if own else self.split.val_size)
        return Records.joined({name or "own": part for name, part in own.items()} | invented)

    def __str__(self) -> str:
        parts = []
        if self.curriculum and self.teaches:
            letters = plural(len(self.curriculum.alphabet.counts), "letter")
            languages = " and ".join(map(name_of, self.curriculum.taught))
            parts.append(
                f"Teaching {self.base.name} the {letters} of {languages} for {plural(self.teaching_steps, 'step')}"
            )
        if self.tuning:
            parts.append(
                f"{'training' if parts else f'Training {self.base.name}'} on {plural(len(self.training), 'chart')}"
            )
            if self.curriculum and self.rehearses:
                parts[-1] += f" while it rehearses {', '.join(map(name_of, self.curriculum.languages))} and English"
        return ", then ".join(parts)

    def warnings(self) -> list[Finding]:
        warmup = self.tuning.stages[0].warmup_steps if self.tuning else 0
        return training_warnings(self.config, self.base.recipe, self.recipe, self.tuning_steps, warmup)

    @cached_property
    def first_new_row(self) -> int:
        """The rows from here on learn at --new-token-lr. An earlier run's stay new only if it had barely begun."""
        earlier = self.base.provenance
        has_barely_begun = 2 * earlier.get("step", 0) < earlier.get("steps", 0) and earlier.get("verdict") != "pass"
        is_inherited = has_barely_begun and not self.teaches
        return self.stored_first_new_row or (earlier["first_new_row"] if is_inherited else len(self.taught_codec))

    def identity(self) -> dict[str, Any]:
        """All that decides the weights, keyed by its flag. Files count by content or names, so they may move."""
        config, curriculum, tuning = self.config, self.curriculum, self.tuning
        weights = tuning.epochs.weights if tuning and tuning.epochs else ()
        return {
            **{f.name: getattr(config, f.name) for f in fields(config) if f.metadata.get("shapes_weights")},
            "language": " ".join(curriculum.taught if curriculum else ()) or "none",
            "known_languages": list(curriculum.known if curriculum else ()),
            "teach_steps": self.teaching_steps,
            "batch_size": self.batch_size,
            "steps": self.tuning_steps,
            "warmup_steps": tuning.stages[0].warmup_steps if tuning else 0,
            "data": self.training.identity() if tuning else None,
            "weights": [round(weight / sum(weights), 9) for weight in weights],
            "val_data": Records.joined(self.split.validation).identity() if tuning else None,
            "model": self.base.weights_fingerprint,
            "vocab": self.codec.fingerprint,
            **self.recipe.identity(),
        }

    def settings(self) -> dict[str, Any]:
        """As --config takes them, with the defaults worked out, and without what concerns only this start."""
        settings = storable(self.config)
        for name in ("resume", "stop_after", "plan", "json"):
            settings.pop(name, None)
        for name in settings.keys() & {*PATH_SETTINGS, "out"}:
            settings[name] = with_paths(settings[name], partial(_absolute_if_local, name))
        identity = self.identity()
        settings |= {name: identity[name] for name in ("steps", "warmup_steps", "batch_size")}
        settings["val_size"] = self.split.val_size
        # The model's own font stays unnamed: its file lies in a folder that may move.
        settings |= {name: value for name, value in self.recipe.flags().items() if name != "font"}
        return TeachConfig.in_own_words(settings) if self.command == "teach" else settings

    def provenance(self, step: int) -> dict[str, Any]:
        """What a model that is saved at this step says of its origin."""
        inherited = self.base.as_base()
        taught = self.curriculum.taught if self.curriculum else ()
        synthetic_count = self.teaching_steps * self.schedules[0].batch_size
        data = [
            {"name": f"{INVENTED}{code}", "count": synthetic_count // len(taught), "is_invented": True}
            for code in taught
        ]
        if has_tuned := step > self.teaching_steps or not taught:
            data += [{"name": Path(name).name, "count": len(part)} for name, part in self.split.training.items()]
        learnt = taught if step >= self.teaching_steps else ()
        return {
            **inherited,
            "languages": list(dict.fromkeys([*inherited["languages"], *learnt])),
            "reads": list(dict.fromkeys([*self.base.reads, *learnt])),
            "data": [*inherited["data"], *data],
            "step": step,
            "steps": self.last_step,
            "train_count": len(self.training) if has_tuned else synthetic_count,
            "first_new_row": self.first_new_row,
            "lora": self.config.lora if has_tuned else None,
        }

    def flag(self, name: str) -> str:
        """As the user's command spells it."""
        return flag(name.removeprefix("teach_") if self.command == "teach" else name)

    @property
    def how_to_go_on(self) -> str:
        if self.command == "teach":
            return f"To teach for longer, run `teach` with --model {self.config.out} and another --out."
        return "To train for longer, give more --steps or --epochs."

    def restart_command(self, folder: RunFolder, step: int) -> str:
        """For a run that has broken at this step. Teaching's rates are fixed, so it can only try another seed."""
        if self.command == "teach" or (self.teaches and step <= self.teaching_steps):
            changes: dict[str, Any] = {"seed": self.config.seed + 1}
        else:
            changes = {"model": folder.best} if folder.best.exists() else {}
            changes["lr"] = f"{min(self.config.lr / 10, TrainConfig.lr):g}"
        words = ["deplot-ft", self.command, "--config", folder.path / SETTINGS_FILE]
        words += [word for name, value in changes.items() for word in (flag(name), value)]
        return shlex.join(map(str, [*words, "--out", f"{folder.path.absolute()}-restart"]))

    def usable_validation(self, world: World) -> Records:
        """Only records that could have been trained on must fit --max-tokens."""
        fitting = sum(map(len, self.split.validation.values())) if self.config.val_data is None else 0
        return self._usable(self.validation, world, fitting)

    def usable_training_sample(self, world: World) -> Records:
        sample = self.training.sample(thresholds.RECORDS_CHECKED, self.config.seed)
        return self._usable(sample, world, len(sample) if self.tuning else 0)

    def _usable(self, records: Records, world: World, must_fit: int) -> Records:
        """Drops bad records with a warning, or refuses if there are too many. The first `must_fit` need room too."""

        def my_faults() -> dict[int, BadRecord]:
            scans = (
                (index, scan(records, index, self.recipe, self.codec if index < must_fit else None))
                for index in world.my_share(len(records))
            )
            return {index: found.faults[0].with_traceback(None) for index, found in scans if found.faults}

        dropped = {index: fault for part in world.gather(world.together(my_faults)) for index, fault in part.items()}
        faults = [str(fault) for _, fault in sorted(dropped.items()) if not isinstance(fault, RemovedRecord)]

        def require_few() -> None:
            # The few validation records are a sample too, and one bad one says little about the share.
            allowed = self.config.max_bad_share * max(len(records), min(len(self.training), thresholds.RECORDS_CHECKED))
            if len(faults) > allowed or len(dropped) == len(records):
                raise BadInput(first_of(faults or [str(dropped[0])]))

        world.together(require_few)
        for message in faults:
            log.warning(f"Skipping: {message}")
        return records.subset(np.setdiff1d(np.arange(len(records)), list(dropped)))


def _absolute_if_local(name: str, typed: str) -> str:
    return str(local_path(name, typed) or typed)
