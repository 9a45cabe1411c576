"""Teaches the real DePlot to read Korean, and scores it on words that it never saw. Run again, it goes on."""

import shlex
import sys
from pathlib import Path

from deplot_ft.cli import run

RUN, TEST = Path("runs/korean-taught"), Path("runs/korean-test")


def deplot_ft(*words: object) -> None:
    print(f"\n$ deplot-ft {shlex.join(map(str, words))}", flush=True)
    if status := run(list(map(str, words))):
        sys.exit(status)


def main() -> None:
    if len(list(TEST.glob("targets/*.csv"))) < 60:
        deplot_ft("synth", "--out", TEST, "--language", "ko", "--split", "test", "--count", 60)
    deplot_ft("teach", "--language", "ko", "--out", RUN, "--resume", *sys.argv[1:])
    if (RUN / "final").exists():
        deplot_ft("evaluate", "--data", TEST, "--model", RUN)


if __name__ == "__main__":
    main()
