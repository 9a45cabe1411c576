"""Faster linear layers for generation on a CPU. Their plain twin is `Network.linear`."""

import math
import platform
import re
from collections.abc import Callable, Mapping
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.console import log
from deplot_ft.model.network import EMBEDDING, HEAD, Architecture, Network

TYPICAL_ROWS = 32  # oneDNN picks the weights' layout for this many rows; any number works.
# These get thousands of rows and are bound by arithmetic, so neither packing nor int8 gains them much.
_READS_PATCHES = re.compile(r"encoder|.*encoder_decoder_attention\.attention\.(key|value)")

Layer = Callable[[Tensor], Tensor]


def inference_network(architecture: Architecture, weights: Mapping[str, Tensor], int8: bool = False) -> Network:
    on_x86 = weights[EMBEDDING].is_cpu and platform.machine() in ("x86_64", "AMD64")
    if on_x86 and torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        return _PackedNetwork(architecture, weights, int8)
    if int8:
        log.warning("--fast needs an x86 CPU. Going on in full precision.")
    return Network(architecture, weights)


class _PackedNetwork(Network):
    """Copies each weight into oneDNN's layout on first use, so it must not outlive a change of the weights."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor], int8: bool) -> None:
        super().__init__(architecture, weights)
        self.int8 = int8
        self.layers: dict[str, Layer] = {}

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if name not in self.layers:
            self.layers[name] = self._layer(f"{name}.weight")
        return self.layers[name](inputs)

    def _layer(self, name: str) -> Layer:
        weight = self.weights[name].detach()
        if _READS_PATCHES.match(name):
            return partial(F.linear, weight=weight) if _mkl_is_fast() else partial(_onednn_linear, weight)
        if self.int8:
            return _spread_int8_linear(weight) if name == HEAD else _Int8Linear(weight)
        return partial(_onednn_linear, torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS))


def _mkl_is_fast() -> bool:
    """MKL, behind `F.linear`, keeps its best kernels for Intel's processors."""
    return hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")


def _onednn_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")


class _Int8Linear:
    """oneDNN's int8 product, with one scale for each output and one for each token."""

    # Seven bits, because processors without VNNI add pairs of products in 16 bits, which eight would overflow.
    INPUT_RANGE = 63

    def __init__(self, weight: Tensor) -> None:
        self.scales = _largest(weight)[:, 0] / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.weight = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round_().to(torch.int8), None)

    def __call__(self, inputs: Tensor) -> Tensor:
        scale, zero = _largest(inputs).div_(self.INPUT_RANGE), self.INPUT_RANGE + 1
        quantized = (inputs / scale).add_(zero + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            quantized, 1.0, zero, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scale)


def _largest(rows: Tensor) -> Tensor:
    return rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)


def _spread_int8_linear(weight: Tensor) -> Layer:
    """A few of the head's inputs dwarf the rest, which would round to zero, and the model then writes gibberish.

    Turning inputs and weights by one Hadamard matrix spreads those few over all, and leaves the product as it is.
    """
    turn = torch.ones(1, 1)
    while len(turn) < math.gcd(weight.shape[1], 128):
        turn = torch.kron(turn, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))

    def turned(rows: Tensor) -> Tensor:
        return (rows.unflatten(-1, (-1, len(turn))) @ turn).flatten(-2)

    layer = _Int8Linear(turned(weight))
    return lambda inputs: layer(turned(inputs))
