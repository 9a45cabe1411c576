"""Experiment trackers, through Accelerate. One that fails is dropped; it never ends a run."""

import textwrap
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

from deplot_ft.support.console import log
from deplot_ft.support.errors import BadInput

PROJECT = "deplot-ft"
_RUN_ID = {"wandb": "id", "mlflow": "info.run_id"}


def require_trackers(names: Sequence[str]) -> None:
    for name in names:
        if name not in map(str, get_available_trackers()):
            raise BadInput(f"--tracker {name} is not installed. Run `pip install {name}`.")


class Trackers:
    """For the main process alone."""

    def __init__(
        self, names: Sequence[str], run: Path, settings: dict[str, Any], first_step: int, run_ids: dict[str, str]
    ) -> None:
        """`run_ids` has what each tracker called this run at an earlier start."""
        self.run_ids = dict(run_ids)
        self._live: dict[str, Any] = dict.fromkeys(names)
        plain_settings = {key: str(value) if isinstance(value, tuple) else value for key, value in settings.items()}

        def start(name: str) -> None:
            known = self.run_ids.get(name)
            options: dict[str, dict[str, Any]] = {
                # `purge_step` hides the steps that a resumed run is about to take again.
                "tensorboard": {"run_name": "tensorboard", "logging_dir": run, "purge_step": first_step},
                "wandb": {"run_name": PROJECT, "name": run.name, "dir": str(run), "id": known, "resume": "allow"},
                "mlflow": {"experiment_name": PROJECT, "run_name": run.name, "run_id": known},
            }
            self._live[name] = LOGGER_TYPE_TO_CLASS[name](**options[name])
            self._live[name].start()
            if name in _RUN_ID:
                self.run_ids[name] = attrgetter(_RUN_ID[name])(self._live[name].tracker)
            if known and name == "mlflow":
                return  # It refuses a new value for a parameter, such as more steps.
            self._live[name].store_init_configuration(plain_settings)

        self._each(start)

    def scalars(self, row: dict[str, Any]) -> None:
        values = {key: value for key, value in row.items() if key != "step" and isinstance(value, int | float)}
        values |= {f"{name}/{key}": v for name, scores in row.get("sources", {}).items() for key, v in scores.items()}
        self._each(lambda name: self._live[name].log(values, step=row["step"]))

    def samples(self, step: int, text: str) -> None:
        def send(name: str) -> None:
            tracker = self._live[name]
            if name == "mlflow":  # It takes only numbers through `log`.
                import mlflow

                mlflow.log_text(text, f"samples/step-{step}.txt")
            else:  # Indented, so that Markdown shows it as it is.
                tracker.log({"samples": textwrap.indent(text, "    ")}, step=step)

        self._each(send)

    def finish(self) -> None:
        self._each(lambda name: self._live[name].finish())

    def _each(self, action: Callable[[str], None]) -> None:
        for name in list(self._live):
            try:
                action(name)
            except Exception as error:
                del self._live[name]
                log.warning(f"The {name} tracker failed ({error}). Training goes on without it; see metrics.jsonl.")
