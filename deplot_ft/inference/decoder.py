"""One pass of the decoder over the charts in the engine's slots, with their cached keys and values."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from deplot_ft.inference.merging import without_repeats
from deplot_ft.model.attention import attend
from deplot_ft.model.network import Network

CACHE_GROWTH = 128

ImageAttention = Callable[[int, Tensor], Tensor]  # A layer and its queries to the attended values.
Choices = list[Iterator[tuple[int, float]]]  # For each slot and fed token: the likeliest next one, and its log-prob.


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
    """The cache of tokens is (layer, key or value, slot, head, position, width). The live slots are the first ones."""

    def __init__(self, network: Network, slots: int, token_capacity: int = 0) -> None:
        self.network, self.slots = network, slots
        layers, heads, width = network.cache_shape
        # Not `empty`, because a masked position is still multiplied by its weight of zero.
        self.token_cache = torch.zeros(
            layers, 2, slots, heads, token_capacity, width, dtype=network.dtype, device=network.device
        )
        self._images: dict[int, tuple[list[list[Tensor]], Tensor]] = {}

    def admit(self, slot: int, image: Tensor) -> None:
        self._images.pop(slot, None)  # Frees its memory first.
        image, bias = without_repeats(image)
        layers = (self.network.cross_keys_values(layer, image) for layer in range(len(self.token_cache)))
        # As (head, width, patch). For a few queries, two products in this layout beat torch's attention by a third.
        laid_out = [[part.permute(1, 2, 0).float().contiguous() for part in layer] for layer in layers]
        self._images[slot] = laid_out, bias

    def move(self, source: int, slot: int) -> None:
        self.token_cache[:, :, slot] = self.token_cache[:, :, source]
        self._images[slot] = self._images.pop(source)

    def start(self, feeds: Sequence[Feed]) -> Callable[[], Choices]:
        """Gives the function that waits for the pass. Until it is called, a GPU works while the host is free."""
        shape, widths = self._shape(feeds)
        if (short := shape.tokens - self.token_cache.shape[4]) > 0:
            self.token_cache = F.pad(self.token_cache, (0, 0, 0, CACHE_GROWTH * math.ceil(short / CACHE_GROWTH)))
        tokens, lengths = np.zeros((shape.slots, shape.queries), np.int64), np.tile((0, 1), (shape.slots, 1))
        for slot, feed in enumerate(feeds):
            tokens[slot, : len(feed.tokens)] = feed.tokens
        lengths[: len(feeds)] = [(feed.written, feed.patch_count) for feed in feeds]
        slots, offsets = np.nonzero(np.arange(shape.queries) < widths[:, None])
        places = np.stack([slots, offsets, tokens[slots, offsets]], 1)
        chosen = self._choose(shape, torch.from_numpy(places), torch.from_numpy(lengths))

        def choices() -> Choices:
            (best, log_probs), starts = chosen.T.tolist(), (widths.cumsum() - widths).tolist()
            spans = (slice(start, start + len(feed.tokens)) for start, feed in zip(starts, feeds, strict=False))
            return [zip(map(int, best[span]), log_probs[span], strict=True) for span in spans]

        return choices

    def _shape(self, feeds: Sequence[Feed]) -> tuple[Shape, np.ndarray]:
        """And how many tokens each slot runs. Only a CUDA graph needs them padded."""
        widths = [len(feed.tokens) for feed in feeds]
        tokens = max(feed.written for feed in feeds) + max(widths)
        return Shape(len(feeds), max(widths), tokens, max(feed.patch_count for feed in feeds)), np.array(widths)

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
            padded = query.new_zeros(shape.slots, shape.queries, *query.shape[1:])
            padded[slots, offsets] = query
            keys, values = cache[:, : shape.slots, :, : shape.tokens].transpose(2, 3).unbind(0)
            return attend(padded, keys, values, token_bias)[slots, offsets]

        hidden = network.embed(tokens)
        for layer, cache in enumerate(self.token_cache):
            hidden = network.decoder_layer(layer, hidden, partial(attend_self, cache), partial(attend_image, layer))
        logits = network.logits(hidden)
        best_logits, best = logits.max(-1)
        return torch.stack([best.float(), best_logits - logits.logsumexp(-1)], dim=1)

    def _image_attention(self, shape: Shape, places: Tensor, patch_counts: Tensor) -> ImageAttention:
        """Chart by chart, so that none is padded to the size of another."""
        query_counts = places[:, 0].bincount().tolist()

        def attend_one(layer: int, slot: int, query: Tensor) -> Tensor:
            layers, bias = self._images[slot]
            keys, values = layers[layer]
            weights = (query.transpose(0, 1).float() @ keys + bias).softmax(-1)
            return (weights @ values.mT).transpose(0, 1)

        return lambda layer, query: torch.cat(
            [attend_one(layer, *part) for part in enumerate(query.split(query_counts))]
        )
