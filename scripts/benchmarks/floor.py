"""The arithmetic that DePlot cannot avoid, and how fast this machine does arithmetic just now."""

import statistics
import time

import torch

WIDTH, FEED_FORWARD, LAYERS, VOCABULARY = 768, 2048, 12, 50_244
_ATTENTION_WEIGHTS, _FEED_FORWARD_WEIGHTS = 4 * WIDTH**2, 3 * WIDTH * FEED_FORWARD


def encoder_flops(patches: int) -> float:
    return LAYERS * patches * (2 * (_ATTENTION_WEIGHTS + _FEED_FORWARD_WEIGHTS) + 4 * patches * WIDTH)


def decoder_flops(patches: int, tokens: int) -> float:
    image_keys_values = 2 * patches * 2 * WIDTH**2
    token = 2 * (1.5 * _ATTENTION_WEIGHTS + _FEED_FORWARD_WEIGHTS) + 4 * (patches + tokens / 2) * WIDTH
    return LAYERS * (image_keys_values + tokens * token) + 2 * tokens * WIDTH * VOCABULARY


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def peak_flops() -> float:
    """Of one large matrix product: bf16 on a GPU, and on a CPU fp32 in the faster of MKL and oneDNN."""
    if torch.cuda.is_available():
        return _flops(torch.randn(8192, 8192).cuda().bfloat16())
    return max(_flops(torch.randn(2048, 2048)), _flops(torch.randn(2048, 2048).to_mkldnn()))


def _flops(matrix: torch.Tensor) -> float:
    seconds = []
    for _ in range(15):
        started = now()
        torch.nn.functional.linear(matrix, matrix)
        seconds.append(now() - started)
    return 2 * len(matrix) ** 3 / statistics.median(seconds)
