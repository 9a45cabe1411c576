"""Times prediction against plain `generate` and other runtimes, each in a fresh process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

import tyro
from floor import decoder_flops, encoder_flops, peak_flops

from deplot_ft import ModelFolder, Table
from deplot_ft.evaluation.metrics import score
from deplot_ft.tables.read import read_table

PATCHES = 2048
ROOT = Path(__file__).parents[2]
# What `make peers` installs and exports.
PEER_LIBRARIES, PEER_MODELS = (ROOT / ".venv" / "optimum", ROOT / ".venv" / "openvino"), ROOT / "runs" / "peers"


@dataclass(frozen=True)
class Timing:
    process_seconds: float
    reading_seconds: float
    """Of the last round, from image files to tokens."""
    tokens: list[list[int]]
    """Empty where charts may be read twice."""
    texts: list[str] | None = None
    """The tables that we keep, which may come from a second reading."""


@dataclass(frozen=True)
class Benchmark:
    images: tyro.conf.Positional[tuple[str, ...]]
    model: str = "google/deplot"
    batch_sizes: tuple[int, ...] = (1, 4, 8, 16)
    max_tokens: int = 1024
    precision: Literal["fp32", "bf16"] = "fp32"
    """Of the baselines."""
    ways: tuple[Literal["exact", "fast", "default"], ...] = ("exact", "fast", "default")
    """Ours: `--precision fp32`, `--fast`, and no flag."""
    rounds: int = 1
    """Times that each process reads the images. With 2, the reading time is that of a warm process."""
    repeats: int = 1
    """Times that each way runs, in turn with the others. Its fastest run counts, since a neighbour only slows it."""
    drafts: bool = True
    """Turn them off for a random model, whose loops make every draft right."""
    runtimes: tuple[Literal["transformers", "onnx", "openvino"], ...] = ("transformers",)
    """The baselines. The last two need `make peers`, and run google/deplot."""
    targets: Path | None = None
    """A folder with each image's <stem>.csv, to give RMS-F1 beside the time."""

    def timings(self) -> dict[str, Timing]:
        turns = [self._turn() for _ in range(self.repeats)]
        return {way: min((turn[way] for turn in turns), key=lambda run: run.process_seconds) for way in turns[0]}

    def _turn(self) -> dict[str, Timing]:
        plain = {
            f"{runtime}, batch {size}": self._time(
                "plain_predict.py", batch_size=size, runtime=runtime, precision=self.precision
            )
            for runtime in self.runtimes
            for size in self.batch_sizes
        }
        return plain | {way: self._time("our_predict.py", way=way, use_drafts=self.drafts) for way in self.ways}

    def _time(self, script: str, **more: object) -> Timing:
        job = {name: getattr(self, name) for name in ("images", "model", "max_tokens", "rounds")}
        environment = dict(os.environ)
        if (runtime := more.get("runtime")) in ("onnx", "openvino"):
            job["model"] = str(PEER_MODELS / runtime)
            environment |= {"PYTHONPATH": os.pathsep.join(map(str, PEER_LIBRARIES)), "OPENVINO_TELEMETRY_OPTOUT": "1"}
        command = [sys.executable, Path(__file__).with_name(script), json.dumps(job | more)]
        started = time.perf_counter()
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout
        return Timing(time.perf_counter() - started, *json.loads(output.splitlines()[-1]))

    def rms_f1(self, run: Timing) -> float:
        codec = ModelFolder.open(self.model, weights=False).codec
        return self.mean_rms_f1(map(Table.from_text, run.texts or map(codec.decode, run.tokens)))

    def mean_rms_f1(self, tables: Iterable[Table]) -> float:
        references = (read_table(self.targets / f"{Path(image).stem}.csv") for image in self.images)
        return fmean(score([reference], table)["rms_f1"] for reference, table in zip(references, tables, strict=True))

    def run(self) -> None:
        runs = self.timings()
        best = min((run for way, run in runs.items() if way not in self.ways), key=lambda run: run.process_seconds)
        flops = sum(encoder_flops(PATCHES) + decoder_flops(PATCHES, len(row)) for row in best.tokens)
        peak = peak_flops()
        print(f"{flops / 1e9:.0f} GFLOP at {peak / 1e9:.0f} GFLOP/s are a floor of {flops / peak:.1f} s")
        for name, run in runs.items():
            same = sum(ours == theirs for ours, theirs in zip(run.tokens, best.tokens, strict=True))
            print(
                f"{name:24} {run.process_seconds:6.1f} s  {best.process_seconds / run.process_seconds:.2f}×  "
                f"without loading {run.reading_seconds:6.1f} s"
                + (f"  same tokens: {same}/{len(self.images)}" if any(run.tokens) else "")
                + (f"  RMS-F1 {self.rms_f1(run):.1f}" if self.targets else "")
            )


if __name__ == "__main__":
    tyro.cli(Benchmark).run()
