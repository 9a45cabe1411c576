"""Faster linear layers for generation on a CPU. Their plain twin is `Network.linear`."""

import platform
from collections.abc import Callable, Mapping
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.model.network import EMBEDDING, Architecture, Network

TYPICAL_ROWS = 32  # oneDNN picks the weights' layout for this many rows; any number works.


def inference_network(architecture: Architecture, weights: Mapping[str, Tensor]) -> Network:
    on_x86 = weights[EMBEDDING].is_cpu and platform.machine() in ("x86_64", "AMD64")
    if on_x86 and torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        return _PackedNetwork(architecture, weights)
    return Network(architecture, weights)


class _PackedNetwork(Network):
    """Copies each weight into oneDNN's layout on first use, so it must not outlive a change of the weights."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor]) -> None:
        super().__init__(architecture, weights)
        self.layers: dict[str, Callable[[Tensor], Tensor]] = {}

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if name not in self.layers:
            weight = self.weights[f"{name}.weight"].detach()
            reads_patches = name.startswith("encoder") or name.endswith(
                ("encoder_decoder_attention.attention.key", "encoder_decoder_attention.attention.value")
            )
            if reads_patches:  # Thousands of rows: bound by arithmetic, so packing would gain nothing.
                self.layers[name] = (
                    partial(F.linear, weight=weight) if _mkl_is_fast() else partial(_onednn_linear, weight)
                )
            else:
                self.layers[name] = partial(
                    _onednn_linear, torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
                )
        return self.layers[name](inputs)


def _mkl_is_fast() -> bool:
    """MKL, behind `F.linear`, keeps its best kernels for Intel's processors."""
    return hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")


def _onednn_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")
