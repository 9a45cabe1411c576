"""The curves of metrics.jsonl, as points in a unit square."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

MOST_POINTS = 600  # A long run's are averaged, so that the page stays small.


class Plot(NamedTuple):
    lines: dict[str, list[tuple[float, float]]]
    """Under their legends, which end in the last value."""
    low: float
    high: float
    last_step: int


def plots(rows: Sequence[Mapping[str, Any]], score_name: str) -> list[Plot]:
    # Scores from before a change of the validation targets do not belong on one curve with later ones.
    since = max((number for number, row in enumerate(rows) if row.get("targets_changed")), default=0)
    rows = [row for number, row in enumerate(rows) if number >= since or "verdict" not in row]
    scores = {"label_accuracy": "Labels", "value_accuracy": "Values", "unseen_label_accuracy": "Unseen labels"}
    drawn = (
        {"loss": "Training loss", "val_loss": "Validation loss"},
        {"score": score_name, **scores},
        {"image_gain": "Share of the loss saved by the image"},
        {"lr": "Learning rate"},
    )
    return [plot for names in drawn if (plot := _plot(rows, names))]


def _plot(rows: Sequence[Mapping[str, Any]], names: Mapping[str, str]) -> Plot | None:
    curves = {name: points for key, name in names.items() if len(points := _points(rows, key)) > 1}
    if not curves:
        return None
    steps, values = zip(*(point for points in curves.values() for point in points), strict=True)
    low, high, last_step = min(0, *values), max(values), max(steps) or 1
    lines = {
        f"{name} {points[-1][1]:.3g}": [(step / last_step, (value - low) / (high - low or 1)) for step, value in points]
        for name, points in curves.items()
    }
    return Plot(lines, low, high, last_step)


def _points(rows: Sequence[Mapping[str, Any]], key: str) -> list[tuple[int, float]]:
    points = [(row["step"], row[key]) for row in rows if row.get(key) is not None]
    stride = math.ceil(len(points) / MOST_POINTS) or 1
    groups = (points[start : start + stride] for start in range(0, len(points), stride))
    return [(group[-1][0], fmean(value for _, value in group)) for group in groups]
