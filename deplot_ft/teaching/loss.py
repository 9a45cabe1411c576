"""A sample's loss: the letters that its patches show, the text to write, and how far English has moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deplot_ft.data.collator import IGNORED, Batch
from deplot_ft.model.loss import ModuleNetwork
from deplot_ft.model.network import Network
from deplot_ft.model.weights import Model
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.grids import CELLS
from deplot_ft.teaching.samples import KINDS

LETTER_WEIGHT, TOKEN_WEIGHT = 0.01, 0.03
DRIFT_WEIGHTS = {"crop": 0.2, "phrases": 0.2, "english": 0.1}  # For each patch.
SHARPNESS = 3.0


class LetterHead(nn.Module):
    """Names the letter in each half of a patch. It shows the encoder what to see, and is no part of the saved model."""

    features: Tensor
    log_counts: Tensor

    def __init__(self, alphabet: Alphabet, width: int) -> None:
        super().__init__()
        self.register_buffer("features", alphabet.features, persistent=False)
        self.register_buffer("log_counts", alphabet.log_counts, persistent=False)
        self.to_features = nn.Parameter(torch.zeros(CELLS * alphabet.features.shape[1], width))
        self.corrections = nn.Parameter(torch.zeros_like(alphabet.features))

    def logits(self, encoded: Tensor) -> Tensor:
        seen = F.linear(F.rms_norm(encoded, encoded.shape[-1:]), self.to_features).unflatten(1, (CELLS, -1))
        return SHARPNESS * F.linear(seen, self.features + self.corrections).float() + self.log_counts

    def forward(self, encoded: Tensor, letters: Tensor) -> Tensor:
        """Each patch's loss."""
        losses = F.cross_entropy(self.logits(encoded).flatten(0, 1), letters.flatten(), reduction="none")
        return losses.view_as(letters).sum(1)


class TeachingLoss(nn.Module):
    """Takes a batch that is still on the CPU, and gives each sample's loss."""

    def __init__(
        self,
        model: Model,
        network: ModuleNetwork,
        base_model: Network,
        letter_head: LetterHead | None,
        autocast: torch.dtype | None,
        is_shared: bool,
    ) -> None:
        """On English samples the target is what `base_model` gives."""
        super().__init__()
        self.model, self.network, self.base_model, self.letter_head = model, network, base_model, letter_head
        self.autocast, self.is_shared = autocast, is_shared
        self.steering = network.after_linear  # So that its gradients are exchanged too.

    def forward(self, batch: Batch) -> Tensor:
        device, counts = self.model.device, batch["counts"].tolist()
        kinds = [KINDS[number] for number in batch["kinds"].tolist()]
        losses = torch.zeros(max(len(counts), 1), device=device)
        if self.is_shared or not counts:  # Every rank must have a gradient for every weight, to exchange it.
            losses = losses + 0 * sum(weight.flatten()[0] for weight in self.parameters() if weight.requires_grad)
        if not counts:
            return losses
        patches, letters, bias = (batch[name].to(device, non_blocking=True) for name in ("patches", "letters", "bias"))
        with torch.autocast(device.type, self.autocast, enabled=self.autocast is not None):
            encoded = self.network.encode(patches, counts, bias)
            if self.letter_head:
                of_letters = self.letter_head(encoded, letters).split(counts)
                losses = losses + LETTER_WEIGHT * torch.stack([part.sum() for part in of_letters])
            # Samples of one kind are about equally long, so they need little padding.
            for kind in dict.fromkeys(kinds):
                chosen = [number for number, other in enumerate(kinds) if other == kind]
                group = _Group.of(chosen, counts, batch["labels"], patches, encoded, bias)
                of_kind = self._drift(group, DRIFT_WEIGHTS[kind]) if kind in DRIFT_WEIGHTS else self._writing(group)
                losses = losses.index_add(0, torch.tensor(chosen).to(device, non_blocking=True), of_kind)
        return losses

    def _writing(self, group: "_Group") -> Tensor:
        if not len(group.real):
            return group.bias.new_zeros(len(group.counts))
        logits = group.logits(self.network, group.encoded)
        return group.by_sample(F.cross_entropy(logits, group.labels.flatten()[group.real], reduction="none"))

    def _drift(self, group: "_Group", weight: float) -> Tensor:
        """Distance from the base model's encoding and token distribution, a better English target than our tables."""
        with torch.no_grad():
            was = self.base_model.encode(group.patches, group.counts, group.bias)
        distance = (group.encoded.float() - was).square().mean(1) / was.float().square().mean(1)
        drift = weight * torch.stack([part.sum() for part in distance.split(group.counts)])
        if not len(group.real):
            return drift
        with torch.no_grad():
            wrote = group.logits(self.base_model, was).log_softmax(1)
        writes = group.logits(self.network, group.encoded).log_softmax(1)
        return drift + group.by_sample(F.kl_div(writes, wrote, reduction="none", log_target=True).sum(1))


@dataclass(frozen=True)
class _Group:
    counts: list[int]
    labels: Tensor
    real: Tensor
    """Where the labels are no padding."""
    patches: Tensor
    encoded: Tensor
    bias: Tensor

    @classmethod
    def of(cls, chosen: Sequence[int], counts: list[int], labels: Tensor, *end_to_end: Tensor) -> "_Group":
        labels = labels[list(chosen)]
        labels = labels[:, : int((labels != IGNORED).sum(1).max())]
        real = (labels != IGNORED).flatten().nonzero()[:, 0]
        parts = (torch.cat([whole.split(counts)[number] for number in chosen]) for whole in end_to_end)
        on_device = (tensor.to(end_to_end[0].device, non_blocking=True) for tensor in (labels, real))
        return cls([counts[number] for number in chosen], *on_device, *parts)

    def logits(self, network: Network, encoded: Tensor) -> Tensor:
        return network.logits(network.decode(self.labels, encoded, self.counts, self.bias).flatten(0, 1)[self.real])

    def by_sample(self, token_losses: Tensor) -> Tensor:
        padded = token_losses.new_zeros(self.labels.numel()).index_put((self.real,), token_losses)
        return TOKEN_WEIGHT * padded.view_as(self.labels).sum(1)
