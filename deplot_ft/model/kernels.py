"""Which kernels suit this device, and oneDNN's linear layers. Their plain twin is `F.linear`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDE = 256  # In a narrower model, casting a weight or choosing a kernel costs more than the product.
TYPICAL_ROWS, TYPICAL_QUERIES = 32, 4  # oneDNN picks the weights' layout for this many rows; any number works.
_POINTWISE = [0, 0], [1, 1], [1, 1]  # A convolution's padding, stride and dilation.


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(_cpu().get("avx512_bf16"))


def gains_from_bf16(device: torch.device, width: int) -> bool:
    return has_bf16(device) and (device.type == "cuda" or width >= WIDE)


@cache
def onednn_works() -> bool:
    """Its operators are private to torch, so any release may change or drop them."""
    weight, inputs = torch.arange(32.0).view(4, 8), torch.arange(16.0).view(2, 8)
    try:
        products = [onednn_linear(layout, inputs) for layout in (weight, packed(weight))]
        by_head = linear_by_head(_as_filters(weight.view(2, 2, 8)), torch.stack([inputs, inputs], 1))
    except (AttributeError, RuntimeError, TypeError):
        return False
    products.append(by_head.flatten(1))
    return bool(_cpu().get("avx2")) and all(torch.equal(product, F.linear(inputs, weight)) for product in products)


def gains_from_packing(weight: Tensor) -> bool:
    return weight.is_cpu and weight.shape[1] >= WIDE and onednn_works()


def onednn_wins_on_many_rows() -> bool:
    """MKL, behind `F.linear`, is the faster on large products, but keeps its AVX-512 kernels for Intel's processors."""
    return bool(_cpu().get("avx512_f")) and "Intel" not in _cpu().get("cpu_name", "") and onednn_works()


def packed(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)


def onednn_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")


def packed_by_head(weights: Tensor) -> Tensor:
    """Takes (heads, outputs, inputs). Without AVX-512, oneDNN is a hundred times slower than `bmm` here."""
    return _as_filters(weights) if onednn_wins_on_many_rows() else weights.mT.contiguous()


def _as_filters(weights: Tensor) -> Tensor:
    """oneDNN multiplies by several packed matrices only as a grouped convolution."""
    heads, _, width = weights.shape
    filters, typical_input = weights.reshape(-1, width, 1, 1), [1, heads * width, 1, TYPICAL_QUERIES]
    return torch.ops.mkldnn._reorder_convolution_weight(filters, *_POINTWISE, heads, typical_input)


def linear_by_head(weights: Tensor, inputs: Tensor) -> Tensor:
    """Takes and gives (rows, heads, width)."""
    if not weights.is_mkldnn:
        return (inputs.transpose(0, 1) @ weights).transpose(0, 1)
    rows, heads, _ = inputs.shape
    channels_last = inputs.reshape(1, 1, rows, -1).permute(0, 3, 1, 2)
    product = torch.ops.mkldnn._convolution_pointwise(channels_last, weights, None, *_POINTWISE, heads, "none", [], "")
    return product.permute(0, 2, 3, 1).reshape(rows, heads, -1)


def training_linear(layer: nn.Module, inputs: Tensor) -> Tensor:
    plain = type(layer) is nn.Linear and layer.bias is None and not layer._forward_hooks
    on_cpu_in_fp32 = inputs.is_cpu and not torch.is_autocast_enabled("cpu")
    if plain and on_cpu_in_fp32 and inputs.shape[-1] >= WIDE and onednn_wins_on_many_rows():
        return _OnednnLinear.apply(layer.weight, inputs)
    return layer(inputs)


@cache
def _cpu() -> Mapping[str, Any]:
    return torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}


class _OnednnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, inputs: Tensor) -> Tensor:
        context.save_for_backward(weight, inputs)
        return onednn_linear(weight, inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        weight, inputs = context.saved_tensors
        for_weight, for_inputs = context.needs_input_grad
        return (
            onednn_linear(inputs.flatten(0, -2).T, gradient.flatten(0, -2).T) if for_weight else None,
            onednn_linear(weight.T, gradient) if for_inputs else None,
        )
