"""Fast greedy generation. Knows tokens, not text; its plain twin is `PlainRunner`.

Charts are decoded together in slots, and a finished chart's slot goes to the next. Each pass feeds a chart its last
token and a draft, and keeps the part of the draft that the model would have written itself.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deplot_ft.data.codec import Codec
from deplot_ft.model.drafts import Drafter, token_shapes
from deplot_ft.model.generation import Generation
from deplot_ft.model.network import Network, attend

FIRST_CACHE_LENGTH = 128


@dataclass
class _Chart:
    position: int
    patch_count: int
    drafter: Drafter
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)


class _Cache:
    """Keys and values, (slot, layer, key or value, head, position, width). The live slots are the first ones."""

    def __init__(self) -> None:
        self.store = torch.empty(0, 0, 0, 0, 0, 0)

    def reserve(self, shape: Sequence[int], device: torch.device) -> None:
        if all(needed <= held for needed, held in zip(shape, self.store.shape, strict=True)):
            return
        # Zeros, because a hidden position is still multiplied by its weight of zero.
        grown = torch.zeros(*map(max, shape, self.store.shape), device=device)
        grown[tuple(map(slice, self.store.shape))] = self.store
        self.store = grown

    def read(self, layer: int, slots: int, length: int) -> tuple[Tensor, ...]:
        return self.store[:slots, layer, :, :, :length].transpose(2, 3).unbind(1)


class Engine:
    def __init__(self, network: Network, codec: Codec, slots: int, max_patches: int) -> None:
        """Memory grows with `slots`, never with the number of images."""
        self.network, self.slots, self.max_patches = network, slots, max_patches
        self.eos, self.shapes = codec.eos_id, token_shapes(codec)

    @torch.no_grad()
    def encode(self, patches: Tensor) -> Tensor:
        return self.network.encode(patches[None].to(self.network.device, non_blocking=True))[0]

    @torch.no_grad()
    def log_probs(self, image: Tensor, targets: Sequence[Sequence[int]]) -> list[list[float]]:
        labels = pad_sequence([torch.tensor(target) for target in targets], batch_first=True).to(image.device)
        logits = self.network.logits(self.network.decode(labels, image[None]))
        losses = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none").view_as(labels)
        return [row[: len(target)] for row, target in zip((-losses).tolist(), targets, strict=True)]

    @torch.no_grad()
    def generate(
        self, images: Iterable[Tensor], max_tokens: int, checkpoint: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, Generation]]:
        waiting = enumerate(images)
        image_cache, token_cache = _Cache(), _Cache()
        first = list(islice(waiting, self.slots))
        charts = [self._admit(*entry, slot, len(first), image_cache) for slot, entry in enumerate(first)]
        del first
        while charts:
            checkpoint()
            self._advance(charts, max_tokens, image_cache, token_cache)
            for slot in reversed(range(len(charts))):
                chart = charts[slot]
                stopped = chart.tokens[-1] == self.eos
                if not stopped and len(chart.tokens) < max_tokens:
                    continue
                yield chart.position, Generation(chart.tokens, chart.log_probs, stopped)
                if entry := next(waiting, None):
                    charts[slot] = self._admit(*entry, slot, len(charts), image_cache)
                    continue
                last = charts.pop()
                if slot < len(charts):
                    charts[slot] = last
                    for cache in (image_cache, token_cache):
                        cache.store[slot] = cache.store[len(charts)]

    def _admit(self, position: int, image: Tensor, slot: int, slots: int, cache: _Cache) -> _Chart:
        layers = self.network.architecture.decoder_layers
        for layer in range(layers):
            for kind, part in enumerate(self.network.cross_keys_values(layer, image)):
                count, heads, width = part.shape
                cache.reserve((slots, layers, 2, heads, max(count, self.max_patches), width), part.device)
                cache.store[slot, layer, kind, :, :count] = part.transpose(0, 1)
        return _Chart(position, len(image), Drafter(self.shapes))

    def _advance(self, charts: list[_Chart], max_tokens: int, image_cache: _Cache, token_cache: _Cache) -> None:
        start = [self.network.architecture.start_token]
        fed = [
            (chart.tokens[-1:] or start) + chart.drafter.draft(max_tokens - len(chart.tokens) - 1) for chart in charts
        ]
        logits = self._forward(charts, fed, image_cache, token_cache)
        best_logits, best = logits.max(-1)
        chosen = zip(best.tolist(), (best_logits - logits.logsumexp(-1)).tolist(), strict=True)
        for chart, inputs in zip(charts, fed, strict=True):
            outputs = list(islice(chosen, len(inputs)))
            for (token, log_prob), guess in zip(outputs, [*inputs[1:], None], strict=True):
                chart.tokens.append(token)
                chart.log_probs.append(log_prob)
                chart.drafter.push(token)
                if token != guess or token == self.eos:
                    break

    def _forward(self, charts: list[_Chart], fed: list[list[int]], image_cache: _Cache, token_cache: _Cache) -> Tensor:
        """The logits after each fed token. Linear layers see only real tokens; attention sees a padded batch."""
        network, count, widest = self.network, len(charts), max(map(len, fed))
        on_device = partial(torch.tensor, device=network.device)
        places = [(slot, offset, token) for slot, tokens in enumerate(fed) for offset, token in enumerate(tokens)]
        slots, offsets, tokens = on_device(places).unbind(1)
        positions = on_device([len(chart.tokens) for chart in charts])[:, None] + on_device(range(widest))
        written_at = positions[slots, offsets]

        length = max(len(chart.tokens) for chart in charts) + widest
        capacity = FIRST_CACHE_LENGTH * math.ceil(length / FIRST_CACHE_LENGTH)
        token_cache.reserve((*image_cache.store.shape[:4], capacity, image_cache.store.shape[5]), network.device)
        token_bias = network.position_bias(positions, length)
        patch_counts = [chart.patch_count for chart in charts]
        is_patch = torch.arange(max(patch_counts), device=network.device) < on_device(patch_counts)[:, None]
        image_bias = is_patch.float().log()[:, None, None, :]

        def attend_cached(layer: int, cache: _Cache, bias: Tensor, query: Tensor) -> Tensor:
            padded = query.new_zeros(count, widest, *query.shape[1:])
            padded[slots, offsets] = query
            key, value = cache.read(layer, count, bias.shape[-1])
            return attend(padded, key, value, bias)[slots, offsets]

        def attend_self(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            # A rejected draft's entries lie beyond the chart's length, hidden until the next pass overwrites them.
            token_cache.store[slots, layer, :, :, written_at] = torch.stack([key, value], dim=1)
            return attend_cached(layer, token_cache, token_bias, query)

        hidden = network.embed(tokens)
        for layer in range(network.architecture.decoder_layers):
            hidden = network.decoder_layer(
                layer, hidden, partial(attend_self, layer), partial(attend_cached, layer, image_cache, image_bias)
            )
        return network.logits(hidden)
