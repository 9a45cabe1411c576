"""A frozen encoder's outputs, computed once and kept on disk."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from deplot_ft.model.network import Encode
from deplot_ft.support.files import atomic_file

LOOKUP_BATCH = 8  # So that a GPU can encode the missing charts together.


class EncoderCache:
    """Keyed by the patches themselves, so a transform or an edited file can never meet a stale entry."""

    def __init__(self, encode: Encode, folder: Path, budget: float, device: torch.device) -> None:
        """Charts past `budget` bytes are encoded each time."""
        self._encode, self.folder, self.room, self.device = encode, folder, budget, device
        self.misses, self.seconds_on_misses = 0, 0.0

    def encode(self, images: Iterable[Tensor]) -> Iterator[Tensor]:
        waiting = iter(images)
        while batch := list(islice(waiting, LOOKUP_BATCH if self.device.type == "cuda" else 1)):
            paths = [self._path(patches) for patches in batch]
            found = {path: encoded for path in paths if (encoded := self._load(path)) is not None}
            if missing := {path: patches for path, patches in zip(paths, batch, strict=True) if path not in found}:
                started = time.monotonic()
                for path, encoded in zip(missing, self._encode(missing.values()), strict=True):
                    found[path] = encoded
                    self._keep(path, encoded)
                self.misses += len(missing)
                self.seconds_on_misses += time.monotonic() - started
            yield from (found[path] for path in paths)

    def _path(self, patches: Tensor) -> Path:
        return self.folder / f"{hashlib.sha256(patches.contiguous().numpy().data).hexdigest()[:32]}.safetensors"

    def _load(self, path: Path) -> Tensor | None:
        try:
            # Copied, since a matrix product's last bit depends on where in memory its input starts.
            return load_file(path)["encoded"].to(self.device, copy=True)
        except (OSError, SafetensorError):
            return None

    def _keep(self, path: Path, encoded: Tensor) -> None:
        if encoded.nbytes > self.room:
            return
        self.room -= encoded.nbytes
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic_file(path) as scratch:
                save_file({"encoded": encoded.cpu()}, scratch)
        except (OSError, SafetensorError):
            self.room = 0  # A full disk makes training slower, never wrong.
