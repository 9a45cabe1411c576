"""The texts around a plot: the labels along its axis, the axes' titles, and its own."""

from collections.abc import Sequence

import numpy as np

from deplot_ft.documents.drawings.page import Label, Rect, around, gaps, joined_lines
from deplot_ft.documents.drawings.scales import anchor


def labels_along(
    labels: Sequence[Label], plot: Rect, axis: int, size: float, at: float | None = None
) -> list[list[Label]]:
    """Under the plot (0) or on its left (1), each as its lines. `at` is a line to follow in place of the edge."""
    edge = (plot[3] if at is None else at) if axis == 0 else (plot[0] if at is None else at)

    def distance(label: Label) -> float:
        return label.box[1] - edge if axis == 0 else edge - label.box[2]

    def is_alongside(label: Label) -> bool:
        return plot[axis] - size < anchor(label, axis) < plot[axis + 2] + size

    beside = [
        label for label in labels if is_alongside(label) and distance(label) > -0.6 * size and label.size < 1.6 * size
    ]
    if axis:
        beside = [label for label in beside if abs(label.degrees) < 80]
    if not (near := [label for label in beside if distance(label) < (3 if axis == 0 else 5) * size]):
        return []
    nearest = min(near, key=distance)
    first = [
        label
        for label in beside
        if distance(label) < distance(nearest) + 0.7 * size and label.degrees == nearest.degrees
    ]
    if axis:  # They may be aligned on their left, or be centred lines of one label.
        column = around(*(label.box for label in first))
        lines = sorted(
            (
                label
                for label in beside
                if gaps(label.box, column)[0] < 0 and abs(label.size - nearest.size) < 0.1 * size
            ),
            key=lambda label: label.box[1],
        )
        return _stacked_lines(lines)
    words = sorted((word for label in first for word in label.words or [label]), key=lambda word: word.box[0])
    steps = np.diff([word.middle[0] for word in words])
    # Labels that nearly touch look like the words of one, but for their even steps.
    first = words if len(words) > max(2, len(first)) and np.ptp(steps) < 0.08 * steps.max() else first
    groups = [[label] for label in sorted(first, key=lambda label: anchor(label, 0))]
    for label in sorted(set(beside) - set(first), key=lambda label: label.box[1]) if not nearest.degrees else ():
        under = [group for group in groups if gaps(group[-1].box, label.box)[0] < 0]
        last = under[0][-1] if len(under) == 1 else None
        is_next_line = last and 0.8 * last.size < label.ends[0][1] - last.ends[0][1] < 1.32 * last.size
        if (
            last
            and is_next_line
            and abs(label.size - last.size) < 0.03 * size
            and abs(label.middle[0] - last.middle[0]) < 0.4 * size
        ):
            under[0].append(label)
    return groups


def _stacked_lines(lines: list[Label]) -> list[list[Label]]:
    """Lines are one label where they are closer than the others are."""
    steps = np.diff([line.ends[0][1] for line in lines])
    groups = [[line] for line in lines[:1]]
    for line, step in zip(lines[1:], steps, strict=True):
        groups[-1].append(line) if step < min(1.35 * line.size, 0.8 * steps.max()) else groups.append([line])
    return groups


def next_to(labels: Sequence[Label], box: Rect, side: int, size: float, degrees: Sequence[int] = (0,)) -> Label | None:
    """The nearest text on that side (left, top, right, bottom) that lies along the box, with its further lines."""
    axis, outward = side % 2, 1 if side > 1 else -1

    def distance(label: Label, edge: Rect = box) -> float:
        return outward * (label.box[(side + 2) % 4] - edge[side])

    def is_along(label: Label) -> bool:
        length = box[3 - axis] - box[1 - axis]
        start, end = label.box[1 - axis], label.box[3 - axis]
        return box[1 - axis] - 0.15 * length < start and end < box[3 - axis] + 0.15 * length

    along = [
        label for label in labels if label.degrees in degrees and is_along(label) and distance(label) > -0.5 * size
    ]
    if not (near := [label for label in along if distance(label) < 2.2 * max(size, label.size)]):
        return None
    middle = (box[1 - axis] + box[3 - axis]) / 2
    first = min(near, key=lambda label: distance(label) + 0.1 * abs(label.middle[1 - axis] - middle))
    lines = [
        label
        for label in along
        if label is first
        or (
            0 < distance(label, first.box) < 0.45 * first.size
            and label.size == first.size
            and gaps(label.box, first.box)[1 - axis] < 0
        )
    ]
    return joined_lines(sorted(lines, key=lambda label: label.box[axis] * (-1 if label.degrees == -90 else 1)))
