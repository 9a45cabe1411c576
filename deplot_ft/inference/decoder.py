"""One pass of the decoder over the charts in the engine's slots, with their cached keys and values."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.model.network import Network, attend

CACHE_GROWTH = 128

ImageAttention = Callable[[int, Tensor], Tensor]  # A layer and its queries to the attended values.


class Feed(NamedTuple):
    """What one slot gives a pass."""

    tokens: list[int]
    written: int
    """How many tokens the chart has so far."""
    patch_count: int


class Shape(NamedTuple):
    """The sizes of a pass's attention."""

    slots: int
    queries: int
    tokens: int
    patches: int


class Decoder:
    """Both caches are (layer, key or value, slot, head, position, width). The live slots are the first ones."""

    def __init__(self, network: Network, slots: int, max_patches: int, token_capacity: int = 0) -> None:
        self.network, self.slots = network, slots
        layers, heads, width = network.cache_shape
        # Zeros, because a hidden position is still multiplied by its weight of zero.
        self.image_cache, self.token_cache = (
            torch.zeros(layers, 2, slots, heads, length, width, dtype=network.dtype, device=network.device)
            for length in (max_patches, token_capacity)
        )

    def admit(self, slot: int, image: Tensor) -> None:
        for layer, cache in enumerate(self.image_cache):
            for kind, part in enumerate(self.network.cross_keys_values(layer, image)):
                cache[kind, slot, :, : len(image)] = part.transpose(0, 1)

    def move(self, source: int, slot: int) -> None:
        for cache in (self.image_cache, self.token_cache):
            cache[:, :, slot] = cache[:, :, source]

    def run(self, feeds: Sequence[Feed]) -> list[list[tuple[int, float]]]:
        """After each fed token, the likeliest next one and its log-probability."""
        padded, shape = self._padded(feeds)
        if (short := shape.tokens - self.token_cache.shape[4]) > 0:
            self.token_cache = F.pad(self.token_cache, (0, 0, 0, CACHE_GROWTH * math.ceil(short / CACHE_GROWTH)))
        places = [(slot, offset, token) for slot, feed in enumerate(padded) for offset, token in enumerate(feed.tokens)]
        lengths = [(feed.written, feed.patch_count) for feed in padded]
        chosen = iter(self._choose(shape, torch.tensor(places), torch.tensor(lengths)).tolist())
        rows = [[next(chosen) for _ in feed.tokens] for feed in padded]
        return [
            [(int(token), log_prob) for token, log_prob in row[: len(feed.tokens)]]
            for feed, row in zip(feeds, rows, strict=False)
        ]

    def _padded(self, feeds: Sequence[Feed]) -> tuple[Sequence[Feed], Shape]:
        """Here not at all: linear layers see only real tokens, and attention pads for itself."""
        queries = max(len(feed.tokens) for feed in feeds)
        tokens = max(feed.written for feed in feeds) + queries
        return feeds, Shape(len(feeds), queries, tokens, max(feed.patch_count for feed in feeds))

    def _choose(self, shape: Shape, places: Tensor, lengths: Tensor) -> Tensor:
        return self._forward(shape, places.to(self.network.device), lengths.to(self.network.device))

    def _forward(self, shape: Shape, places: Tensor, lengths: Tensor) -> Tensor:
        """Never waits for the device and never branches on a tensor, so a CUDA graph can hold it."""
        network = self.network
        (slots, offsets, tokens), (written, patch_counts) = places.unbind(1), lengths.unbind(1)
        positions = written[:, None] + torch.arange(shape.queries, device=places.device)
        written_at = positions[slots, offsets]
        token_bias = network.position_bias(positions, shape.tokens).to(network.dtype)
        attend_image = self._image_attention(shape, places, patch_counts)

        def attend_self(cache: Tensor, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            # A rejected draft's entries lie beyond the chart's length, hidden until the next pass overwrites them.
            cache[:, slots, :, written_at] = torch.stack([key, value], dim=1).to(cache.dtype)
            return _attend_cached(shape, places, cache, token_bias, query)

        hidden = network.embed(tokens)
        for layer, cache in enumerate(self.token_cache):
            hidden = network.decoder_layer(layer, hidden, partial(attend_self, cache), partial(attend_image, layer))
        logits = network.logits(hidden)
        best_logits, best = logits.max(-1)
        return torch.stack([best.float(), best_logits - logits.logsumexp(-1)], dim=1)

    def _image_attention(self, shape: Shape, places: Tensor, patch_counts: Tensor) -> ImageAttention:
        is_real = torch.arange(shape.patches, device=places.device) < patch_counts[:, None]
        bias = is_real.to(self.network.dtype).log()[:, None, None, :]
        return lambda layer, query: _attend_cached(shape, places, self.image_cache[layer], bias, query)


def _attend_cached(shape: Shape, places: Tensor, cache: Tensor, bias: Tensor, query: Tensor) -> Tensor:
    slots, offsets, _ = places.unbind(1)
    padded = query.new_zeros(shape.slots, shape.queries, *query.shape[1:])
    padded[slots, offsets] = query
    key, value = cache[:, : shape.slots, :, : bias.shape[-1]].transpose(2, 3).unbind(0)
    return attend(padded, key, value, bias)[slots, offsets]
