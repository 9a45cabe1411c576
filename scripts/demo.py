"""Teaches the real DePlot to read Korean bar charts, on a CPU, in minutes."""

import os
import shlex
import sys
import time
from pathlib import Path

import deplot_ft
from deplot_ft.cli import run
from deplot_ft.settings.flags import parse_training

LABELS, TRAINING_CHARTS, HELD_OUT_CHARTS = 8, 64, 16


def announce(words: list[str]) -> list[str]:
    print(f"\n$ deplot-ft {shlex.join(words)}", flush=True)
    return words


def main() -> None:
    home = Path("runs") / time.strftime("demo-%Y%m%d-%H%M%S")
    charts, held_out, out = (str(home / name) for name in ("charts", "held-out", "run"))
    korean = ["--language", "ko", "--simple", "--labels", str(LABELS)]
    for words in (
        ["synth", "--out", charts, "--count", str(TRAINING_CHARTS), "--seed", "1", *korean],
        ["synth", "--out", held_out, "--count", str(HELD_OUT_CHARTS), "--seed", "2", *korean],
    ):
        if status := run(announce(words)):
            sys.exit(status)

    settings = os.path.relpath(Path(__file__).parent.parent / "configs" / "demo.toml")
    words = ["train", "--config", settings, "--data", charts, "--val-data", held_out, "--out", out]
    result = deplot_ft.train(parse_training(announce(words)[1:]))
    if result.status != "finished":
        sys.exit("The demo was stopped.")
    print(
        f"\nThis is a small closed set of {LABELS} labels in one chart style. It shows that the pipeline works; it is "
        f"not a general Korean model.\nSee {out}/report.html, or try: deplot-ft predict {held_out}/images "
        f"--model {out}\n"
        f"RMS-F1 on {HELD_OUT_CHARTS} charts that it did not train on: {result.initial_score:.1f} before, "
        f"{result.final_score:.1f} after"
    )


if __name__ == "__main__":
    main()
