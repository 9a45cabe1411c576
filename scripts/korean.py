"""Teaches the real DePlot to read Korean charts of every kind, on a CPU. Run again, it goes on where it stopped."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from deplot_ft.cli import run

DATA, CONFIG = Path("runs/korean-data"), Path(__file__).parent.parent / "configs" / "korean.toml"
CHARTS = {
    "ko": "--count 880 --seed 1 --language ko --labels 64",
    "en": "--count 120 --seed 2",
    "val-ko": "--count 18 --seed 3 --language ko --labels 64",
    "val-en": "--count 6 --seed 4",
    "unseen-charts": "--count 60 --seed 5 --language ko --labels 64",
    "unseen-labels": "--count 12 --seed 6 --language ko --split test",
}


def deplot_ft(*words: object) -> None:
    print(f"\n$ deplot-ft {shlex.join(map(str, words))}", flush=True)
    if status := run(list(map(str, words))):
        sys.exit(status)


def main() -> None:
    if not (DATA / "tokens.txt").exists():  # It is written last.
        for name in CHARTS:
            shutil.rmtree(DATA / name, ignore_errors=True)
        for name, flags in CHARTS.items():
            deplot_ft("synth", "--out", DATA / name, *flags.split())
        deplot_ft("vocab", "--data", DATA / "ko", "--out", DATA / "tokens.txt")
    deplot_ft("train", "--config", os.path.relpath(CONFIG))
    if Path("runs/korean/final").exists():
        tests = (DATA / "unseen-charts", DATA / "unseen-labels")
        deplot_ft("evaluate", "--data", *tests, "--model", "runs/korean", "--train-data", DATA / "ko")


if __name__ == "__main__":
    main()
