"""The network with its linear layers made ready for inference. Its plain twin is `Network`."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.model import kernels
from deplot_ft.model.network import HEAD, Architecture, Network

# These get thousands of rows, so packing gains them nothing.
_READS_PATCHES = re.compile(r"encoder|.*encoder_decoder_attention\.attention\.(key|value)")


class InferenceNetwork(Network):
    """Copies each weight on first use, rounded or packed, so it must not outlive a change of the weights."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor], rounding: torch.dtype | None) -> None:
        super().__init__(architecture, weights)
        self.rounding = rounding
        if rounding and self.device.type == "cuda":  # A CPU's attention is slower in bf16.
            self.dtype = rounding
        self.layers: dict[str, Callable[[Tensor], Tensor]] = {}

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        if name not in self.layers:
            self.layers[name] = self._layer(f"{name}.weight")
        return self.layers[name](inputs)

    def _layer(self, name: str) -> Callable[[Tensor], Tensor]:
        weight = self.weights[name].detach()
        if self.rounding and name != HEAD:  # Rounded logits would tie, and blur the confidence.
            rounded = weight.to(self.rounding)
            return lambda inputs: F.linear(inputs.to(rounded.dtype), rounded)
        if weight.is_cpu and kernels.onednn_works() and not _READS_PATCHES.match(name):
            return partial(kernels.onednn_linear, kernels.packed(weight))
        if weight.is_cpu and kernels.onednn_wins_on_many_rows():
            return partial(kernels.onednn_linear, weight)
        return lambda inputs: F.linear(inputs, weight)
