"""The one batch that training takes: samples end to end, without padding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from deplot_ft.data.collator import IGNORED
from deplot_ft.data.dataset import Sample


@dataclass(frozen=True)
class BytePatches:
    """A quarter the size of floats, for the way from a loader's worker to a GPU: pixel = darkest + step · byte.

    Each patch has its own `darkest` and `step`. So a flat patch is exact, and no pixel moves by over half a grey level.
    """

    headers: Tensor
    """(patches, 4): row, column, darkest, step."""
    pixels: Tensor

    @classmethod
    def of(cls, charts: Sequence[Tensor]) -> "BytePatches":
        headers, rounded = [], []
        for patches in charts:  # One chart at a time stays in the processor's cache.
            places, pixels = patches[:, :2], patches[:, 2:]
            darkest = pixels.amin(1, keepdim=True)
            step = ((pixels.amax(1, keepdim=True) - darkest) / 255).clamp(min=1e-12)
            headers.append(torch.cat([places, darkest, step], 1))
            rounded.append((pixels - darkest).div_(step).round_().byte())
        return cls(torch.cat(headers), torch.cat(rounded))

    def to(self, device: torch.device, non_blocking: bool = False) -> Tensor:
        """As floats again."""
        headers, pixels = (part.to(device, non_blocking=non_blocking) for part in (self.headers, self.pixels))
        places, darkest, step = headers.split([2, 1, 1], 1)
        return torch.cat([places, darkest + step * pixels], 1)

    def pin_memory(self) -> "BytePatches":
        return BytePatches(self.headers.pin_memory(), self.pixels.pin_memory())


@dataclass(frozen=True)
class Batch:
    """Distilled samples come first and those without labels last, so each part of the loss takes one slice."""

    names: list[str]
    patches: Tensor | BytePatches
    """(patches, 2 + pixels)"""
    patch_counts: list[int]
    labels: Tensor
    """(tokens,)"""
    token_counts: list[int]
    """Of the samples that have labels."""
    bias: Tensor | None
    letters: Tensor
    """(letters, 3), as in `Sample`, with the patches counted through the batch."""
    distilled: int
    """How many samples have the base model's output as their target."""

    @classmethod
    def of(cls, samples: Sequence[Sample], as_bytes: bool = False) -> "Batch":
        samples = sorted(samples, key=lambda sample: (not sample.is_distilled, not len(sample.labels)))
        # Every pass must reach every weight, or the ranks could not exchange their gradients.
        labels = [sample.labels for sample in samples if len(sample.labels)] or [torch.tensor([IGNORED])]
        letters, start = [torch.empty(0, 3).long()], 0
        for sample in samples:
            if sample.letters is not None:
                letters.append(sample.letters + torch.tensor([start, 0, 0]))
            start += len(sample.patches)
        biases = [torch.zeros(len(sample.patches)) if sample.bias is None else sample.bias for sample in samples]
        patches = [sample.patches for sample in samples]
        return cls(
            [sample.name for sample in samples],
            BytePatches.of(patches) if as_bytes else torch.cat(patches),
            list(map(len, patches)),
            torch.cat(labels),
            list(map(len, labels)),
            torch.cat(biases) if any(sample.bias is not None for sample in samples) else None,
            torch.cat(letters),
            sum(sample.is_distilled for sample in samples),
        )

    @classmethod
    def empty(cls, patch_size: int) -> "Batch":
        """Adds nothing to the loss, yet lets its rank join the gradient exchange."""
        blank = Sample("", torch.ones(1, 2 + 3 * patch_size**2), torch.empty(0).long())
        return replace(cls.of([blank]), names=[])

    @property
    def targets(self) -> int:
        """The tokens and letters that the loss is a sum over."""
        return int((self.labels != IGNORED).sum()) + len(self.letters)

    def pin_memory(self) -> "Batch":
        return replace(self, patches=self.patches.pin_memory())
