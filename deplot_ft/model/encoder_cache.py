"""A frozen encoder's outputs, computed once and kept on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from deplot_ft.files import atomic_file


class EncoderCache:
    """Keyed by the patches themselves, so a transform or an edited file can never meet a stale entry."""

    def __init__(self, encode: Callable[[Tensor], Tensor], folder: Path, budget: float, device: torch.device) -> None:
        """Charts past `budget` bytes are encoded each time."""
        self._encode, self.folder, self.room, self.device = encode, folder, budget, device

    def encode(self, patches: Tensor) -> Tensor:
        path = self.folder / f"{hashlib.sha256(patches.contiguous().numpy().data).hexdigest()[:32]}.safetensors"
        try:
            # Copied, since a matrix product's last bit depends on where in memory its input starts.
            return load_file(path)["encoded"].to(self.device, copy=True)
        except (OSError, SafetensorError):
            encoded = self._encode(patches)
        if encoded.nbytes <= self.room:
            self.room -= encoded.nbytes
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with atomic_file(path) as scratch:
                    save_file({"encoded": encoded.cpu()}, scratch)
            except (OSError, SafetensorError):
                self.room = 0  # A full disk makes training slower, never wrong.
        return encoded
