"""Proves a GPU machine, offline, on a random model of DePlot's size, and writes a report to paste into an issue."""

import json
import logging
import math
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import predict
import random_model
import torch
import train_step
import twins
import tyro

from deplot_ft.runtime.devices import has_usable_gpu, why_no_gpu
from deplot_ft.runtime.memory import free_shared_bytes
from deplot_ft.runtime.world import World
from deplot_ft.support.console import log, size

DEPLOT_FT = [sys.executable, "-m", "deplot_ft"]
STEPS, KILLED_AFTER, TEACHING_STEPS = 10, 5, 8
LOSS_TOLERANCE = 0.01  # Relative. bf16 sums round differently on another number of GPUs.
TYPICAL_TOKENS = 170  # A random model never stops, so it is cut off where a real table ends.
COMMAND_SECONDS = 300


class Row(NamedTuple):
    name: str
    result: str
    """ok, FAILED, skipped; or for a speed goal, met or missed."""
    detail: str


def checked(name: str, is_ok: bool, detail: str) -> Row:
    return Row(name, "ok" if is_ok else "FAILED", detail)


def goal(name: str, theirs: float, ours: float, times: float) -> Row:
    detail = f"{theirs / ours:.2f}×, goal {times:g}×: {ours:.3g} s against {theirs:.3g} s"
    return Row(name, "met" if theirs / ours >= times else "missed", detail)


class Check:
    def __init__(self, home: Path, tiny: bool) -> None:
        self.home, self.tiny = home, tiny
        self.processes = 2 if tiny else torch.cuda.device_count()
        self.precision = "bf16" if not tiny and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
        self.model, self.charts = random_model.write(home / "model", tiny), home / "charts"
        self.run("synth", "--out", self.charts, "--count", 6 if tiny else 64)
        self.images = sorted(map(str, (self.charts / "images").iterdir()))
        self.tokens = 8 if tiny else TYPICAL_TOKENS

    def run(self, *words: object, statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess:
        done = subprocess.run([*DEPLOT_FT, *map(str, words)], capture_output=True, text=True, timeout=COMMAND_SECONDS)
        if done.returncode not in statuses or "Traceback" in done.stderr or "self-check" in done.stderr:
            raise RuntimeError(f"`{words[0]}` exited with status {done.returncode}:\n{done.stderr[-3000:]}")
        return done

    def training(self) -> Iterator[Row]:
        flags = ["train", "--model", self.model, "--data", self.charts, "--val-size", 4, "--gate", "warn", "--resume"]
        flags += ["--steps", STEPS, "--batch-size", 4 if self.tiny else 16, "--lr", 4e-4, "--log-every", 1]
        one, killed = self.home / "one", self.home / "run"
        said = self.run(*flags, "--out", one).stderr
        expected = losses(one)
        shutil.rmtree(one)
        fall = f"the loss went from {expected[0]:.3f} to {expected[-1]:.3f}. "
        fall += " ".join(line.strip() for line in said.splitlines() if line.startswith(("A batch of", "  About")))
        # A smaller fall would let the comparisons below pass whatever the weights did.
        yield checked("Training on one device", expected[-1] < (1 - 5 * LOSS_TOLERANCE) * expected[0], fall)

        flags += ["--out", killed, "--processes", self.processes, "--save-every", KILLED_AFTER]
        with subprocess.Popen([*DEPLOT_FT, *map(str, flags)], stderr=subprocess.PIPE, text=True) as process:
            next((line for line in process.stderr if line.startswith("Saved")), None)
            process.kill()
        is_resumed = "Resuming from" in self.run(*flags).stderr
        gaps = [abs(ours / theirs - 1) for ours, theirs in zip(losses(killed), expected, strict=True)]
        before, after = max(gaps[:KILLED_AFTER]), max(gaps[KILLED_AFTER:])
        if self.processes > 1:
            yield checked(
                f"{self.processes} devices against one", before < LOSS_TOLERANCE, f"losses differ by {before:.1e}"
            )
        else:
            yield Row("All devices against one", "skipped", "there is one GPU")
        yield checked("Killed and resumed", is_resumed and after < LOSS_TOLERANCE, f"losses differ by {after:.1e}")

    def teaching(self) -> Iterator[Row]:
        flags = ["teach", "--language", "ko", "--model", self.model, "--steps", TEACHING_STEPS, "--val-size", 2]
        flags += ["--workers", 2]
        flags += ["--gate", "warn", "--log-every", 1, "--resume"]
        one, parts = self.home / "taught", self.home / "taught-in-parts"
        self.run(*flags, "--out", one)
        expected = losses(one)
        shutil.rmtree(one)
        is_whole = len(expected) == TEACHING_STEPS and all(map(math.isfinite, expected))
        yield checked("Teaching on one device", is_whole, f"the losses were {expected[0]:.3f} to {expected[-1]:.3f}")

        self.run(*flags, "--out", parts, "--processes", self.processes, "--stop-after", TEACHING_STEPS // 2)
        self.run(*flags, "--out", parts)
        gap = max(abs(ours / theirs - 1) for ours, theirs in zip(losses(parts), expected, strict=True))
        shutil.rmtree(parts)
        yield checked("Teaching on all devices, resumed on one", gap < LOSS_TOLERANCE, f"losses differ by {gap:.1e}")

    def reading(self) -> Iterator[Row]:
        flags = ["--model", self.home / "run", "--max-tokens", self.tokens]
        # Status 1 is the verdict `broken`, which a random model deserves.
        scores = json.loads(self.run("evaluate", "--data", self.charts, "--json", *flags, statuses=(0, 1)).stdout)
        is_whole = scores["count"] == len(self.images) and scores["loss"] is not None
        yield checked("Evaluation", is_whole, f"{scores['count']} charts, loss {scores['loss']}")
        self.run("predict", *self.images, "--out", self.home / "tables", *flags)
        written = len(list((self.home / "tables").glob("*.csv")))
        yield checked("Prediction", written == len(self.images), f"{written} tables")

    def fast_paths(self) -> Iterator[Row]:
        warnings: list[logging.LogRecord] = []
        log.addFilter(lambda record: warnings.append(record) or True)
        device = World.join("cpu" if self.tiny else "cuda").device
        for name, distance, most in twins.compare(self.model, self.charts, device, self.home / "cache"):
            yield checked(name, distance <= most, f"{distance:.1e} from its plain twin; at most {most:g}")
        fallbacks = [record.getMessage() for record in warnings if "self-check" in record.getMessage()]
        yield checked("Self-checks", not fallbacks, " ".join(fallbacks) or "no path fell back")

    def training_speed(self) -> Iterator[Row]:
        torch.cuda.empty_cache()
        sizes = {"max_patches": 32, "batch_size": 2, "steps": 1} if self.tiny else {"batch_size": 16, "steps": 10}
        benchmark = train_step.Benchmark(str(self.model), precision=self.precision, **sizes)
        naive, trainer, ours = (benchmark.in_fresh_process(way)[0] for way in ("naive", "trainer", "ours"))
        yield goal("A training sample, against the naive recipe", naive, ours, 4)
        yield goal(f"A training sample, against Seq2SeqTrainer in {self.precision}", trainer, ours, 1.5)

    def prediction_speed(self) -> Iterator[Row]:
        images = tuple(self.images)
        benchmark = predict.Benchmark(
            images, str(self.model), (32,), self.tokens, self.precision, ways=("fast",), rounds=2, drafts=False
        )
        plain, ours = benchmark.timings().values()
        name = f"Reading {len(images)} charts without drafts, against `generate` in {self.precision}"
        yield goal(name, plain.reading_seconds, ours.reading_seconds, 5)


def losses(run: Path) -> list[float]:
    rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [row["loss"] for row in rows if "loss" in row]


def rows_of(stage: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    """A stage that crashes is a row like any other, and the later stages still run."""
    try:
        yield from stage()
    except Exception as error:
        yield Row(stage.__name__.replace("_", " ").capitalize(), "FAILED", f"{type(error).__name__}: {error}")


def machine() -> str:
    gpus = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    named = ", ".join(f"{gpu.name} ({size(gpu.total_memory)})" for gpu in gpus) or "no GPU"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("deplot-ft", "torch", "transformers", "accelerate"))
    return (
        f"{named}; {os.cpu_count()} cores; {size(free_shared_bytes())} of /dev/shm; Python "
        f"{platform.python_version()}, CUDA {torch.version.cuda}, {libraries}"
    )


def main(report: Path = Path("runs/gpu-check.md"), tiny: bool = False) -> int:
    """Exits with 0 if all is sound, 1 if a check fails, and 2 without a GPU. A missed speed goal is no failure.

    Args:
        tiny: Test this script itself, with a tiny model on the CPU.
    """
    if not tiny and not has_usable_gpu():
        print(f"error: gpu-check needs a GPU, but {why_no_gpu()}", file=sys.stderr)
        return 2
    os.environ.update(HF_HUB_OFFLINE="1", **({"CUDA_VISIBLE_DEVICES": ""} if tiny else {}))
    report.parent.mkdir(parents=True, exist_ok=True)
    started, rows = time.monotonic(), []
    with tempfile.TemporaryDirectory(dir=report.parent) as home:
        check = Check(Path(home), tiny)
        soundness = (check.training, check.teaching, check.reading, check.fast_paths)
        for stage in (*soundness, check.training_speed, check.prediction_speed):
            for row in rows_of(stage):
                print(f"{row.result:8} {row.name}: {row.detail}", flush=True)
                rows.append(row._replace(detail=row.detail.replace(home, "")))
    failures = [row for row in rows if row.result == "FAILED"]
    lines = [f"# gpu-check: {'FAILED' if failures else 'passed'} in {time.monotonic() - started:.0f} s", "", machine()]
    lines += ["", "| Check | Result | Detail |", "| --- | --- | --- |"]
    lines += [f"| {name} | {result} | {detail.splitlines()[0].replace('|', '/')} |" for name, result, detail in rows]
    lines += [f"\n````text\n{row.detail}\n````" for row in failures if "\n" in row.detail]
    report.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"The report is in {report}")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(tyro.cli(main))
