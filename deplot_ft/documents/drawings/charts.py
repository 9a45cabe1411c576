"""All the charts among a page's paths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from deplot_ft.documents.drawings.legends import Entry, find_entries
from deplot_ft.documents.drawings.measured import Measured
from deplot_ft.documents.drawings.page import EVERYWHERE, Label, Page, Rect, Trace, area_of, around, gaps, grown, holds
from deplot_ft.documents.drawings.pies import Pie, find_pies
from deplot_ft.documents.drawings.plots import Plot, find_plots, is_box
from deplot_ft.documents.drawings.scales import Rules, anchored, find_scales
from deplot_ft.documents.drawings.tables import PlotReader


def measure(page: Page, earlier: Sequence[Label] = ()) -> Iterator[Measured]:
    """`earlier` is the text of the page before. A figure that goes on from there has its notes there."""
    rules = Rules(page.traces)
    page = replace(page, labels=anchored(page.labels, rules))
    plots, pies = find_plots(page, find_scales(page, rules), rules), list(find_pies(page.traces))
    if not plots and not pies:
        return
    ticks = {label: plot for plot in plots for scale in plot.scales for label in scale.labels}
    areas = [*(plot.box for plot in plots), *(pie.box for pie in pies)]
    entries = find_entries([label for label in page.labels if label not in ticks], page.traces, areas)
    entries = [entry for entry in entries if not _is_on_an_axis(entry, plots)]
    samples, listed = (
        {sample for entry in entries for sample in entry.samples},
        {line for e in entries for line in e.lines},
    )
    traces = [trace for trace in page.traces if trace not in samples and not _is_around_a_legend(trace, entries)]

    frames = [trace.box for trace in page.traces if is_box(trace) and area_of(trace.box) > min(map(area_of, areas))]

    def read(reader: PlotReader | Pie, box: Rect, plot: Plot | None = None) -> Measured:
        others = [other for other in areas if other is not box]
        frame = _frame_of(around(box, *(scale.box for scale in plot.scales)) if plot else box, others, frames)
        free = (label for label in page.labels if label not in listed and ticks.get(label, plot) is plot)
        labels = [
            label
            for label in free
            if holds(frame, label.box) and not any(_is_of(other, label, box) for other in others)
        ]
        return reader.read(labels, [entry for entry in entries if holds(frame, entry.box)] or entries)

    for plot in plots:
        reader = max(
            (PlotReader(plot, axis, traces, (page.labels, earlier)) for axis in (1, 0) if plot.along(axis)),
            key=_explained,
        )
        series = reader.marks.series
        is_plain_line = not any(each.kind in ("bars", "dots") for each in series)
        if sum(len(each.points) for each in series) > 1 and (reader.axis or not is_plain_line):
            yield read(reader, plot.box, plot)
    yield from (read(pie, pie.box) for pie in pies)


def _frame_of(chart: Rect, others: list[Rect], frames: list[Rect]) -> Rect:
    """The largest that holds this chart alone. It parts it from its neighbours, if it has any."""
    own = (
        frame
        for frame in frames
        if holds(frame, grown(chart, 3)) and all(max(gaps(frame, other)) > 0 for other in others)
    )
    return grown(max(own, key=area_of, default=EVERYWHERE), 1) if others else EVERYWHERE


def _is_of(other: Rect, label: Label, own: Rect) -> bool:
    """Whether it lies in another plot, or is the title above one."""
    across, down = gaps(label.box, other)
    is_above = across < 0 and label.box[3] < other[1] and label.box[1] > own[3]
    return holds(other, label.box) or (is_above and down < label.box[1] - own[3] - label.size)


def _explained(reader: PlotReader) -> tuple[bool, int]:
    """With numbers on both axes, the bars tell which way the chart runs. Without bars, it is upright."""
    bars = [point for series in reader.marks.series if series.kind == "bars" for point in series.points]
    widths = [point.width for point in bars]
    is_even = len(bars) > 1 and max(widths) - min(widths) < 1 + 0.05 * max(widths)
    return is_even, len(bars) * is_even


def _is_around_a_legend(trace: Trace, entries: list[Entry]) -> bool:
    if not trace.is_closed or (trace.style.fill and min(trace.style.fill[:3]) < 200):
        return False
    inside = [entry for entry in entries if holds(trace.box, entry.label.box)]
    return bool(inside) and holds(grown(around(*(entry.box for entry in inside)), 3 * inside[0].label.size), trace.box)


def _is_on_an_axis(entry: Entry, plots: list[Plot]) -> bool:
    """A tick beside a label is no legend, nor is a bar beside one."""
    box = around(*(sample.box for sample in entry.samples))
    return any(
        box[0] - 1.5 < edge < box[2] + 1.5 and gaps(box, plot.box)[1] <= 0 for plot in plots for edge in plot.box[::2]
    )
