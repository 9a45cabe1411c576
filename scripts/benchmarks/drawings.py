"""How right and how quick the measuring of vector charts is.

python -m scripts.benchmarks.drawings drawn FOLDER FIRST_SEED COUNT    figures by five programs
python -m scripts.benchmarks.drawings real FOLDER                      documents/*.pdf against targets/*.csv
python -m scripts.benchmarks.drawings paths FOLDER                     pages of ever more paths
"""

import csv
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

from deplot_ft.documents.figures import OnPage
from deplot_ft.documents.pdf import find_charts
from scripts.benchmarks.figure_programs import PROGRAMS
from tests.figures import Figure, right_values


def measured(file: Path) -> tuple[OnPage | None, float]:
    """The first chart, and the seconds that the whole search took."""
    start, charts = time.perf_counter(), [chart for _, chart in find_charts(file, [range(1, 2)])]
    return next((chart for chart in charts if chart.table), None), time.perf_counter() - start


def report(name: str, results: Iterator[tuple[Path, OnPage | None, float, int, int]]) -> None:
    rows = list(results)
    for file, chart, _, right, total in rows:
        if right < 0.9 * total:
            print(f"  {file.name}: {right} of {total}, {chart.flags if chart else 'not measured'}")
    _, charts, seconds, rights, totals = zip(*rows, strict=True)
    shares = np.divide(rights, totals)
    wrong = sum(bool(chart and not chart.flags and share < 0.5) for chart, share in zip(charts, shares, strict=True))
    print(
        f"{name}: {len(rows)} figures; {shares.mean():.1%} right by figure, {sum(rights) / sum(totals):.1%} by value; "
        f"{sum(bool(chart and chart.flags) for chart in charts)} flagged; {wrong} unflagged and under half right; "
        f"{np.median(seconds):.2f} s a figure"
    )


def drawn(folder: Path, first: str, count: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    figures = {seed: Figure.random(seed) for seed in range(int(first), int(first) + int(count))}
    for name, draw in PROGRAMS.items():
        jobs = {folder / f"{name}-{figure.kind}-{seed}.pdf": figure for seed, figure in figures.items()}
        if not any(file.exists() for file in jobs):
            draw(jobs)
        found = ((file, figure, *measured(file)) for file, figure in jobs.items() if file.exists())
        report(name, ((file, chart, took, *figure.score(chart and chart.table)) for file, figure, chart, took in found))


def real(folder: Path) -> None:
    def results() -> Iterator[tuple[Path, OnPage | None, float, int, int]]:
        for file in sorted(folder.glob("documents/*.pdf")):
            chart, seconds = measured(file)
            true = list(csv.reader((folder / "targets" / f"{file.stem}.csv").read_text().splitlines()))
            yield file, chart, seconds, *right_values(true, chart.table.rows if chart and chart.table else [])

    report(folder.name, results())


def paths(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for count in (10_000, 30_000, 100_000):
        xs, ys = np.random.default_rng(0).random((2, count))
        (canvas := Canvas()).subplots().hlines(ys, xs, xs + 0.01)
        canvas.savefig(file := folder / f"{count}.pdf")
        print(f"{count:,} paths: {measured(file)[1]:.1f} s")


if __name__ == "__main__":
    {"drawn": drawn, "real": real, "paths": paths}[sys.argv[1]](Path(sys.argv[2]).absolute(), *sys.argv[3:])  # type: ignore[operator]
