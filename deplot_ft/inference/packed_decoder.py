"""The decoder on a CPU, with each image's keys and values packed like weights. Its plain twin is `Decoder`.

A pass has a few queries for thousands of keys. torch's attention then takes far longer than reading them.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.inference.decoder import Decoder, ImageAttention, Shape
from deplot_ft.model.kernels import linear_by_head, packed_by_head
from deplot_ft.model.network import Network

PATCH_MULTIPLE = 64  # oneDNN compiles a kernel for each size.


class PackedImage:
    def __init__(self, network: Network, image: Tensor) -> None:
        self.patch_count = len(image)
        padded = F.pad(image, (0, 0, 0, -len(image) % PATCH_MULTIPLE))
        layers = (network.cross_keys_values(layer, padded) for layer in range(network.architecture.decoder_layers))
        self.layers = [
            (packed_by_head(key.permute(1, 0, 2)), packed_by_head(value.permute(1, 2, 0))) for key, value in layers
        ]

    def attend(self, layer: int, query: Tensor) -> Tensor:
        keys, values = self.layers[layer]
        scores = linear_by_head(keys, query)
        scores[..., self.patch_count :] = -math.inf
        return linear_by_head(values, scores.softmax(-1))


class PackedDecoder(Decoder):
    def __init__(self, network: Network, slots: int) -> None:
        super().__init__(network, slots, max_patches=0)
        self.images: dict[int, PackedImage] = {}

    def admit(self, slot: int, image: Tensor) -> None:
        self.images.pop(slot, None)  # Frees it first.
        self.images[slot] = PackedImage(self.network, image)

    def move(self, source: int, slot: int) -> None:
        super().move(source, slot)
        self.images[slot] = self.images.pop(source)

    def _image_attention(self, shape: Shape, places: Tensor, patch_counts: Tensor) -> ImageAttention:
        queries = places[:, 0].bincount().tolist()
        return lambda layer, query: torch.cat(
            [self.images[slot].attend(layer, part) for slot, part in enumerate(query.split(queries))]
        )
