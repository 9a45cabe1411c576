"""For each of the encoder's matrices, the directions of its input that the new script uses and English does not.

A matrix that changes only along these gives English nearly what it gave before.
"""

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deplot_ft.model.network import Network
from deplot_ft.model.optim import Move
from deplot_ft.model.weights import Model
from deplot_ft.teaching.mixes import Kind
from deplot_ft.teaching.samples import TeachingSamples

ENCODED = "encoded"
SCRIPT_KINDS: tuple[Kind, ...] = ("letters",) * 90
ENGLISH_KINDS: tuple[Kind, ...] = ("phrases",) * 50 + ("english",) * 8
SAMPLES_AT_ONCE = 8
SHARE_OF_DIRECTIONS = 0.25
# Added to English's moments, so that a direction which the few samples happen to miss does not pass for unused.
SCRIPT_SHARE, DAMPING = 0.1, 0.3


def input_of(matrix: str) -> str:
    """Matrices with one input share their directions, under the first one's name."""
    return re.sub(r"\.(key|value)\b", ".query", matrix).replace(".wi_1", ".wi_0").removesuffix(".weight")


@torch.no_grad()
def free_directions(network: Network, samples: TeachingSamples, matrices: Sequence[str]) -> dict[str, Tensor]:
    """Each is (directions, inputs), scaled so that the script's inputs keep their length. And one for `ENCODED`."""
    inputs = set(map(input_of, matrices))
    script, english = (_second_moments(network, samples, kinds, inputs) for kinds in (SCRIPT_KINDS, ENGLISH_KINDS))
    directions = {name: _directions(script.pop(name), english.pop(name)) for name in sorted(inputs)}
    return directions | {ENCODED: _levelling(script[ENCODED])}


def _levelling(moments: Tensor) -> Tensor:
    """Shrinks the few directions that hold most of the encoder's output, and would cap the rate of what reads it."""
    strengths, vectors = torch.linalg.eigh(moments)
    return (vectors * (1 + strengths).rsqrt() @ vectors.T).float()


def _directions(script: Tensor, english: Tensor) -> Tensor:
    """The leading solutions of the generalised eigenproblem of the two."""
    cost, identity = english + SCRIPT_SHARE * script, torch.eye(len(script), dtype=script.dtype)
    cost += DAMPING * cost.diag().median() * identity
    whitening = torch.linalg.solve_triangular(torch.linalg.cholesky(cost), identity, upper=False)
    ratios, vectors = torch.linalg.eigh(whitening @ script @ whitening.T)
    count = round(SHARE_OF_DIRECTIONS * len(script))
    directions = vectors[:, -count:].T @ whitening
    directions *= directions.pow(3).sum(1, keepdim=True).sign()  # A vector's sign is arbitrary, and must not change.
    return (directions * (script.trace() / ratios[-count:].sum()).sqrt()).float().contiguous()


def _second_moments(
    network: Network, samples: TeachingSamples, kinds: Sequence[Kind], inputs: set[str]
) -> dict[str, Tensor]:
    watched, count = _Watched(network, inputs), 0
    for start in range(0, len(kinds), SAMPLES_AT_ONCE):
        some = enumerate(kinds[start : start + SAMPLES_AT_ONCE], start)
        batch, _ = samples.collate([samples.invented(kind, Random(f"survey/{n}"), "") for n, kind in some])
        patches, bias = (batch[name].to(network.device) for name in ("patches", "bias"))
        encoded = watched.encode(patches, batch["counts"].tolist(), bias)
        watched.note(ENCODED, F.rms_norm(encoded, encoded.shape[-1:]))
        count += len(patches)
    return {name: total.cpu().double() / count for name, total in watched.totals.items()}


class _Watched(Network):
    def __init__(self, network: Network, inputs: set[str]) -> None:
        super().__init__(network.architecture, network.weights)
        self.totals = dict.fromkeys((*inputs, ENCODED), torch.tensor(0.0))

    def note(self, name: str, inputs: Tensor) -> None:
        self.totals[name] = self.totals[name] + inputs.T @ inputs

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if name in self.totals:
            self.note(name, inputs)
        return super().linear(name, inputs)


class Steering(nn.Module):
    """Finds each matrix's gradient along its directions alone, for a quarter of what the whole gradient costs."""

    def __init__(self, model: Model, matrices: Sequence[str], directions: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.moves: dict[str, Move] = {}
        for name in matrices:
            weight, along = model.get_parameter(name), directions[input_of(name)].to(model.device)
            trained = nn.Parameter(weight.new_zeros(len(weight), len(along)))
            self.moves[name] = Move(weight, along=along, trained=trained)
        self.trained = nn.ParameterList(move.trained for move in self.moves.values())

    def forward(self, layer: str, inputs: Tensor, outputs: Tensor) -> Tensor:
        if not (move := self.moves.get(f"{layer}.weight")):
            return outputs
        assert move.along is not None
        return _WithStep.apply(outputs, move.trained, F.linear(inputs.detach(), move.along))


class _WithStep(torch.autograd.Function):
    """`outputs + F.linear(projected, step)` for a step that is zero, since it has been added to the weight."""

    @staticmethod
    def forward(context: Any, outputs: Tensor, step: Tensor, projected: Tensor) -> Tensor:
        context.save_for_backward(projected)
        return outputs.view_as(outputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (projected,) = context.saved_tensors
        return gradient, (gradient.T @ projected.to(gradient.dtype)).float(), None
