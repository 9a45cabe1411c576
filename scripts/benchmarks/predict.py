"""Times prediction against plain `generate`, each in a fresh process, loading included."""

import json
import subprocess
import sys
import time
from pathlib import Path

import tyro
from floor import decoder_flops, encoder_flops, peak_flops

PATCHES = 2048


def timed(script: str, *arguments: object) -> tuple[float, list[list[int]]]:
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    started = time.perf_counter()
    output = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
    return time.perf_counter() - started, json.loads(output)


def main(
    images: tyro.conf.Positional[tuple[Path, ...]],
    model: str = "google/deplot",
    batch_sizes: tuple[int, ...] = (1, 4, 8, 16),
    max_tokens: int = 1024,
) -> None:
    runs = {
        f"generate, batch {size}": timed("plain_predict.py", model, size, max_tokens, *images) for size in batch_sizes
    }
    best, expected = min(runs.values())
    for mode in ("exact", "fast"):
        runs[f"deplot-ft, {mode}"] = timed("our_predict.py", model, mode, max_tokens, *images)
    flops, peak = sum(encoder_flops(PATCHES) + decoder_flops(PATCHES, len(row)) for row in expected), peak_flops()
    print(f"{flops / 1e9:.0f} GFLOP at {peak / 1e9:.0f} GFLOP/s are a floor of {flops / peak:.1f} s")
    for name, (seconds, tokens) in runs.items():
        same = sum(ours == theirs for ours, theirs in zip(tokens, expected, strict=True))
        speed = sum(map(len, tokens)) / seconds
        print(f"{name:20} {seconds:6.1f} s  {best / seconds:.2f}×  {speed:.1f} tokens/s  same: {same}/{len(images)}")


if __name__ == "__main__":
    tyro.cli(main)
