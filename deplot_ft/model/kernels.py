"""Faster linear layers on a CPU. Their plain twin is `F.linear`."""

import math
import platform
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deplot_ft.console import log
from deplot_ft.model.network import EMBEDDING, HEAD, Architecture, Network

WIDE = 256  # In a narrower model, casting a weight or choosing a kernel costs more than the product.
TYPICAL_ROWS = 32  # oneDNN picks the weights' layout for this many rows; any number works.
# These get thousands of rows, so packing gains them nothing; and int8 would change the encoder's output by a fifth.
_READS_PATCHES = re.compile(r"encoder|.*encoder_decoder_attention\.attention\.(key|value)")

Layer = Callable[[Tensor], Tensor]


def inference_network(architecture: Architecture, weights: Mapping[str, Tensor], fast: bool = False) -> Network:
    packs = weights[EMBEDDING].is_cpu and _has_onednn()
    # Where the encoder cannot run in bf16, the decoder's int8 alone gains under 5%.
    if fast and not (packs and _has_bf16()):
        log.warning("--fast gains only on an x86 CPU with AVX-512 bf16. Going on in full precision.")
        fast = False
    return _PackedNetwork(architecture, weights, fast) if packs else Network(architecture, weights)


class RoundedNetwork(Network):
    """Matrix products in bf16 or fp16, as under autocast. Like `_PackedNetwork`, it copies weights on first use."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor], dtype: torch.dtype) -> None:
        super().__init__(architecture, weights)
        self.dtype = dtype
        self.rounded: dict[str, Tensor] = {}

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if f"{name}.weight" == HEAD:  # Rounded logits would tie, and blur the confidence.
            return super().linear(name, inputs)
        if name not in self.rounded:
            self.rounded[name] = self.weights[f"{name}.weight"].detach().to(self.dtype)
        return F.linear(inputs.to(self.dtype), self.rounded[name])


class _PackedNetwork(Network):
    """Copies each weight into oneDNN's layout on first use, so it must not outlive a change of the weights."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor], fast: bool) -> None:
        super().__init__(architecture, weights)
        self.fast = fast
        self.layers: dict[str, Layer] = {}

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if name not in self.layers:
            self.layers[name] = self._layer(f"{name}.weight")
        return self.layers[name](inputs)

    def _layer(self, name: str) -> Layer:
        weight = self.weights[name].detach()
        if _READS_PATCHES.match(name):
            if self.fast and gains_from_bf16(weight.device, weight.shape[1]):
                return partial(_bf16_linear, weight.bfloat16())
            return partial(F.linear, weight=weight) if _mkl_is_fast() else partial(_onednn_linear, weight)
        if self.fast:
            return _spread_int8_linear(weight) if name == HEAD else _Int8Linear(weight)
        return partial(_onednn_linear, torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS))


def training_linear(layer: nn.Module, inputs: Tensor) -> Tensor:
    plain = type(layer) is nn.Linear and layer.bias is None and not layer._forward_hooks
    on_cpu_in_fp32 = inputs.is_cpu and not torch.is_autocast_enabled("cpu")
    if plain and on_cpu_in_fp32 and inputs.shape[-1] >= WIDE and _has_onednn() and not _mkl_is_fast():
        return _OnednnLinear.apply(layer.weight, inputs)
    return layer(inputs)


def gains_from_bf16(device: torch.device, width: int) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return width >= WIDE and _has_bf16()


def _has_bf16() -> bool:
    return bool(_cpu().get("avx512_bf16"))


@cache
def _cpu() -> Mapping[str, Any]:
    return torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}


@cache
def _has_onednn() -> bool:
    on_x86 = platform.machine() in ("x86_64", "AMD64")
    return on_x86 and torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")


def _mkl_is_fast() -> bool:
    """MKL, behind `F.linear`, beats oneDNN on large products, but keeps its AVX-512 kernels for Intel's processors."""
    return "Intel" in _cpu().get("cpu_name", "") or not _cpu().get("avx512_f")


def _onednn_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")


def _bf16_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return F.linear(inputs.bfloat16(), weight).float()


class _OnednnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, inputs: Tensor) -> Tensor:
        context.save_for_backward(weight, inputs)
        return _onednn_linear(weight, inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        weight, inputs = context.saved_tensors
        for_weight, for_inputs = context.needs_input_grad
        return (
            _onednn_linear(inputs.flatten(0, -2).T, gradient.flatten(0, -2).T) if for_weight else None,
            _onednn_linear(weight.T, gradient) if for_inputs else None,
        )


class _Int8Linear:
    """oneDNN's int8 product, with one scale for each output and one for each token."""

    # Seven bits, so that tests of this hold on any x86 CPU: without VNNI, eight would overflow a 16-bit sum.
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
