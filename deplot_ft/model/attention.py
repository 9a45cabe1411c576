"""Attention over samples that lie end to end, as (tokens, heads, width). Pix2Struct does not scale its scores.

Padding the samples to one length would need a mask, and a mask rules out flash attention.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import varlen

from deplot_ft.model.kernels import has_bf16
from deplot_ft.support.console import log

Attention = Callable[[Tensor, Tensor, Tensor], Tensor]  # (query, key, value) to the attended values.
VARLEN_TOLERANCE = 0.05  # Of the twin's norm. bf16 rounds by under 1%; a faulty kernel is off by all of it.


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """Takes and gives (batch, tokens, heads, width)."""
    dtype = torch.float32 if query.is_cpu else query.dtype  # The CPU's kernel is slower in bf16.
    query, key, value = (part.transpose(1, 2).to(dtype) for part in (query, key, value))
    mask = None if bias is None else bias.to(dtype)
    with torch.autocast("cpu", enabled=False):
        return F.scaled_dot_product_attention(query, key, value, mask, scale=1.0).transpose(1, 2)


def chart_attention(
    queries: Sequence[int], keys: Sequence[int], bias: Tensor | None, device: torch.device
) -> Attention:
    """Each chart has its own numbers of queries and keys. `bias` is added to each key's scores."""
    if device.type == "cpu":
        masks = [None] * len(keys) if bias is None else bias[None, None, None].split(list(keys), -1)
        return partial(_one_by_one, queries=queries, keys=keys, masks=masks)
    attention = _varlen(queries, keys, device) if varlen_works(device) else _looped(queries, keys)
    return attention if bias is None else partial(_with_bias_in_the_keys, attention, bias)


def causal_attention(lengths: Sequence[int], bias: Tensor) -> Attention:
    """Of each target to its own earlier tokens. `bias` is (1, heads, longest, longest), and hides the later ones."""
    if bias.is_cpu:
        return partial(_one_by_one, queries=lengths, keys=lengths, masks=[bias[..., :n, :n] for n in lengths])
    # A CPU pays for padding, but a GPU for each call. Past its end a target repeats its last token, which none sees.
    sizes, steps = torch.tensor(lengths)[:, None], torch.arange(max(lengths))
    places = (sizes.cumsum(0) - sizes + steps.minimum(sizes - 1)).to(bias.device, non_blocking=True)
    real = (steps < sizes).flatten().nonzero()[:, 0].to(bias.device, non_blocking=True)
    return lambda query, key, value: attend(query[places], key[places], value[places], bias).flatten(0, 1)[real]


def _one_by_one(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    queries: Sequence[int],
    keys: Sequence[int],
    masks: Sequence[Tensor | None],
) -> Tensor:
    parts = query[None].split(queries, 1), key[None].split(keys, 1), value[None].split(keys, 1)
    attended = [attend(*sample) for sample in zip(*parts, masks, strict=True)]
    return (torch.cat(attended, 1) if attended[1:] else attended[0])[0]


def _looped(queries: Sequence[int], keys: Sequence[int]) -> Attention:
    if len(set(keys)) == len(set(queries)) == 1:
        return lambda *parts: attend(*(part.unflatten(0, (len(keys), -1)) for part in parts)).flatten(0, 1)
    return partial(_one_by_one, queries=queries, keys=keys, masks=[None] * len(keys))


def _varlen(queries: Sequence[int], keys: Sequence[int], device: torch.device) -> Attention:
    """One call of flash attention for all charts. Its plain twin is `_looped`, which also takes fp32."""
    starts = torch.tensor([[0, *accumulate(counts)] for counts in (queries, keys)], dtype=torch.int32)
    query_starts, key_starts = starts.to(device, non_blocking=True)

    def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if query.dtype == torch.float32:
            return _looped(queries, keys)(query, key, value)
        attended = varlen.varlen_attn(query, key, value, query_starts, key_starts, max(queries), max(keys), scale=1.0)
        assert isinstance(attended, Tensor)
        return attended

    return attention


def _with_bias_in_the_keys(attention: Attention, bias: Tensor, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """[query, 1] · [key, bias] = query · key + bias. Flash attention takes equal widths that are a multiple of 8."""
    width = value.shape[-1]
    query, key, value = (F.pad(part, (0, 8)) for part in (query, key, value))
    query[..., width], key[..., width] = 1, bias[:, None]
    return attention(query, key, value)[..., :width]


@cache
def varlen_works(device: torch.device) -> bool:
    """Compares its values and gradients with its twin's. Cards without bf16 are too old for it."""
    if not has_bf16(device):
        return False
    queries, keys, generator = [3, 40, 1], [70, 5, 33], torch.Generator().manual_seed(0)
    with torch.inference_mode(False), torch.enable_grad():
        drawn = [torch.randn(sum(counts), 2, 72, generator=generator) / 2 for counts in (queries, keys, keys)]

        def result(attention: Attention, dtype: torch.dtype) -> Tensor:
            parts = [part.to(device, dtype).requires_grad_() for part in drawn]
            attended = attention(*parts)
            gradients = torch.autograd.grad(attended.square().sum(), parts)
            return torch.cat([attended.detach(), *gradients]).float()

        plain = result(_looped(queries, keys), torch.float32)
        try:
            error = float((result(_varlen(queries, keys, device), torch.bfloat16) - plain).norm() / plain.norm())
            fault = None if error <= VARLEN_TOLERANCE else f"{error:.0%} off"
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, TypeError) as failure:  # It is new in torch, and some builds lack its kernel.
            fault = str(failure).partition("\n")[0]
    if fault:
        log.warning(f"Variable-length attention failed its self-check ({fault}). Going on chart by chart, slower.")
    return not fault
