"""Checkpoints on disk: each a model folder plus the optimizer's state, with a checksum for every file."""

import re
import shutil
import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from deplot_ft.console import log
from deplot_ft.errors import BadInput
from deplot_ft.files import NewerFormat, atomic_folder, read_versioned, write_versioned
from deplot_ft.training.state import RunState, ranking

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"
_NAME = re.compile(r"step-(\d{8,})")
_LEFTOVER = re.compile(r"\.step-\d{8,}\.(partial|replaced|pruned)")


@dataclass(frozen=True)
class Checkpoints:
    """For the main process alone."""

    folder: Path

    def path(self, step: int) -> Path:
        return self.folder / f"step-{step:08d}"

    def steps(self) -> list[int]:
        names = (_NAME.fullmatch(entry.name) for entry in self.folder.glob("step-*"))
        return sorted(int(name[1]) for name in names if name)

    def save(
        self, state: RunState, write_model: Callable[[Path], None], files: dict[str, dict[str, torch.Tensor]]
    ) -> None:
        with atomic_folder(self.path(state.step)) as scratch:
            write_model(scratch)
            for name, tensors in files.items():
                save_file(tensors, scratch / name)
            checksums = {file.name: _checksum(file) for file in sorted(scratch.iterdir())}
            write_versioned(scratch / MANIFEST, FORMAT_VERSION, {"state": state.to_json(), "crc32": checksums})

    def prune(self, state: RunState, keep_last: int, keep_best: int) -> None:
        steps = [step for step in self.steps() if (self.path(step) / MANIFEST).exists()]
        scored = sorted((reading for reading in state.history if reading.step in steps), key=ranking, reverse=True)
        kept = {*steps[-keep_last:], *(reading.step for reading in scored[:keep_best])}
        for step in set(steps) - kept:
            # Renamed first, so that a half-deleted folder is never taken for a checkpoint.
            shutil.rmtree(self.path(step).rename(self.folder / f".{self.path(step).name}.pruned"))

    def newest_whole(self) -> RunState | None:
        """None if there are no checkpoints. Damaged ones are named and set aside, never deleted."""
        for leftover in self.folder.glob(".step-*"):
            if _LEFTOVER.fullmatch(leftover.name):
                shutil.rmtree(leftover)
        damaged: dict[Path, str] = {}
        for step in reversed(self.steps()):
            try:
                state = self._verified(self.path(step))
            except NewerFormat:
                raise
            except (BadInput, KeyError, TypeError, AttributeError) as error:
                damaged[self.path(step)] = str(error)
                continue
            for path, fault in damaged.items():
                aside = path.rename(path.with_name(f"{path.name}.damaged-{uuid.uuid4().hex[:6]}"))
                log.warning(f"Checkpoint {path} is damaged: {fault} It is now {aside.name}; using step {step} instead.")
            return state
        if damaged:
            faults = " ".join(damaged.values())
            raise BadInput(
                f"Every checkpoint in {self.folder} is damaged: {faults} Restore one, or remove them to start over."
            )
        return None

    def _verified(self, path: Path) -> RunState:
        manifest = read_versioned(path / MANIFEST, FORMAT_VERSION)
        for name, checksum in manifest["crc32"].items():
            if not (path / name).is_file():
                raise BadInput(f"{path / name} is missing.")
            if _checksum(path / name) != checksum:
                raise BadInput(f"{path / name} has changed since it was written.")
        return RunState.from_json(manifest["state"])

    def tensors(self, step: int, file: str) -> dict[str, torch.Tensor]:
        return load_file(self.path(step) / file)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum
