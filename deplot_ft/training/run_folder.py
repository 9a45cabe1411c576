"""A run's folder: who may write to it, which run it holds, and its log. Needs no torch."""

import json
import math
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from deplot_ft.config import CONFIG_VERSION, flag
from deplot_ft.errors import BadInput
from deplot_ft.files import LOCK_FILE, locked, read_versioned, recover_folder, write_text, write_versioned

FORMAT_VERSION = 1
_WHERE_UNRECORDED: dict[str, Any] = {"augment": False, "lora": None, "weights": []}  # Not in every run.json.
RUN_FILE, SETTINGS_FILE, LOG_FILE = "run.json", "settings.toml", "metrics.jsonl"
OUR_ENTRIES = (RUN_FILE, SETTINGS_FILE, LOG_FILE, "checkpoints", "best", "final", "report.html", "encoder-cache")
LOCK_WAIT_SECONDS = 3  # The processes of a killed run take a moment to go.


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def best(self) -> Path:
        return self.path / "best"

    @property
    def final(self) -> Path:
        return self.path / "final"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def encoder_cache(self) -> Path:
        return self.path / "encoder-cache"

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Locks the folder. A run that is refused before it has written anything leaves no trace."""
        is_new = not self.path.exists()
        if not resume or not (self.path / RUN_FILE).exists():
            self._require_no_run()
        with locked(
            self.path, LOCK_WAIT_SECONDS, "is locked by a run that is still going. Stop it, or choose another."
        ):
            try:
                if not resume:
                    self._require_no_run()  # One may have come and gone while we waited.
                for model in (self.best, self.final):
                    recover_folder(model)
                yield
            finally:
                if is_new and set(os.listdir(self.path)) <= {LOCK_FILE}:
                    with suppress(OSError):
                        (self.path / LOCK_FILE).unlink(missing_ok=True)
                        self.path.rmdir()

    def _require_no_run(self) -> None:
        if (self.path / RUN_FILE).exists():
            raise BadInput(f"--out {self.path} already holds a run. Pass --resume to go on with it, or choose another.")
        if taken := [name for name in OUR_ENTRIES if (self.path / name).exists()]:
            raise BadInput(f"--out {self.path} already holds {taken[0]}, which a run would overwrite. Choose another.")

    def record(self) -> dict[str, Any]:
        """`identity`, and `result` once the run has ended for good. Empty before a run begins."""
        return read_versioned(self.path / RUN_FILE, FORMAT_VERSION) if (self.path / RUN_FILE).exists() else {}

    def require_same_run(self, identity: dict[str, Any]) -> None:
        earlier = _WHERE_UNRECORDED | self.record().get("identity", identity)
        changes = [
            f"{flag(name)} was {_shown(earlier[name])} and is now {_shown(value)}"
            for name, value in identity.items()
            if earlier[name] != value
        ]
        if changes:
            raise BadInput(
                f"--out {self.path} holds a run that this would spoil: {'; '.join(changes)}. Put that back, or start a "
                f"new run from {self.best}."
            )

    def begin(self, identity: dict[str, Any], settings: dict[str, Any], log_bytes: int) -> None:
        write_versioned(self.path / RUN_FILE, FORMAT_VERSION, {"identity": identity})
        write_text(self.path / SETTINGS_FILE, tomli_w.dumps({"format_version": CONFIG_VERSION, **settings}))
        with (self.path / LOG_FILE).open("ab") as file:
            file.truncate(min(log_bytes, file.tell()))

    def end(self, result: dict[str, Any]) -> None:
        write_versioned(self.path / RUN_FILE, FORMAT_VERSION, {**self.record(), "result": result})

    def log(self, row: dict[str, Any]) -> None:
        # JSON has no NaN.
        finite = {
            key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()
        }
        with (self.path / LOG_FILE).open("a", encoding="utf-8") as file:
            file.write(json.dumps(finite) + "\n")

    def flushed_log_length(self) -> int:
        with (self.path / LOG_FILE).open("ab") as file:
            os.fsync(file.fileno())
            return file.tell()

    def log_rows(self) -> list[dict[str, Any]]:
        with (self.path / LOG_FILE).open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    def restart_command(self, lr: float) -> str:
        words = ["deplot-ft", "train", "--config", self.path / SETTINGS_FILE]
        words += ["--model", self.best] if self.best.exists() else []
        return shlex.join(map(str, [*words, "--lr", f"{lr:g}", "--out", f"{self.path.absolute()}-restart"]))


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['count']:,} records (names {value['names'][:8]})"
    return repr(value)
