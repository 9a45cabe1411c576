"""A chart and a look to a picture in which every text can be read."""

import io
import math
import warnings
from itertools import combinations, cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from PIL import Image

from deplot_ft.synth.charts import Chart, value_of
from deplot_ft.synth.looks import Look

DPI = 100
GROWTH, LONGEST_SIDE = 1.2, 2400
TEXT_GAP = 2  # Pixels.
# Whatever the user's matplotlibrc says; and a `$` in a label is a dollar sign.
_STYLE = ["default", {"text.parse_math": False, "axes.axisbelow": True}]


def draw_legibly(chart: Chart, look: Look, tries: int = 12) -> bytes | None:
    """A PNG file, grown until no text touches another or the edge. None if growing does not help."""
    for _ in range(tries):
        if max(look.size) > LONGEST_SIDE:
            break
        figure, texts = draw(chart, look)
        wider, taller = _room_wanted(figure, texts)
        if not (wider or taller):
            file = io.BytesIO()
            Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB").save(file, "PNG")  # type: ignore[attr-defined]
            return file.getvalue()
        look = look.roomier(GROWTH if wider else 1, GROWTH if taller else 1)
    return None


def draw(chart: Chart, look: Look) -> tuple[Figure, list[Text]]:
    """The rendered figure, and the texts that it shows."""
    font = FontProperties(fname=look.font, size=look.font_size)
    with matplotlib.style.context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # Seen afterwards, as clipped text.
        figure = Figure((look.size[0] / DPI, look.size[1] / DPI), DPI, facecolor=look.background)
        figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
        canvas, axes = FigureCanvasAgg(figure), figure.add_subplot(facecolor=look.background)
        texts = (_pie if chart.kind == "pie" else _on_axes)(axes, chart, look, font)
        if chart.table.title:
            texts.append(figure.suptitle(chart.table.title, fontproperties=font, size=1.15 * look.font_size))
        canvas.draw()
    return figure, [text for text in texts if text.get_text()]


def _pie(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Text]:
    (_, measure), *rows = chart.table.rows
    axes.pie(
        [value_of(cell) or 0 for _, cell in rows],
        labels=[f"{label} {cell}" if look.has_frame else f"{label}\n{cell}" for label, cell in rows],
        colors=look.colours,
        startangle=90,
        counterclock=False,
        labeldistance=1.1,
        textprops={"fontproperties": font},
        wedgeprops={"edgecolor": look.background, "width": 0.5 if look.has_grid else None},
    )
    for label in axes.texts:
        height = label.get_position()[1]
        label.set_verticalalignment("bottom" if height > 0.7 else "top" if height < -0.7 else "center")
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))
    return [*axes.texts, axes.set_xlabel(measure, fontproperties=font)]


def _on_axes(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Text]:
    (category, *series), *rows = chart.table.rows
    handles = (_lines if chart.kind == "line" else _bars)(axes, chart, look, font)
    label_axis, value_axis = (axes.yaxis, axes.xaxis) if look.is_sideways else (axes.xaxis, axes.yaxis)
    label_axis.set_ticks(range(len(rows)), [row[0] for row in rows], fontproperties=font)
    if look.is_sideways:  # The table's first row goes on top.
        axes.set_ylim(len(rows) - 0.4, -0.6)
    else:
        axes.set_xlim(-0.6, len(rows) - 0.4)

    margin = 0.05 if chart.tick or chart.kind == "stacked" else 0.25
    (axes.set_xmargin if look.is_sideways else axes.set_ymargin)(margin)
    low, high = axes.get_xlim() if look.is_sideways else axes.get_ylim()
    ticks: list[float]
    if chart.tick:  # A grid line on either side of every value.
        ticks = list(range(math.floor(low / chart.tick) * chart.tick, math.ceil(high) + chart.tick, chart.tick))
    else:
        ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    unit = "%" if all(cell.endswith("%") for column in chart.columns for cell in column if cell) else ""
    value_axis.set_ticks(ticks, [f"{tick:z.12g}{unit}" for tick in ticks], fontproperties=font)
    if look.has_grid:
        value_axis.grid(color="#d0d0d0")
    axes.spines[["top", "right"]].set_visible(look.has_frame)

    texts = [
        *axes.texts,
        *label_axis.get_ticklabels(),
        *value_axis.get_ticklabels(),
        label_axis.set_label_text(category, fontproperties=font),
        value_axis.set_label_text(series[0] if len(series) == 1 else chart.measure, fontproperties=font),
    ]
    if len(series) > 1:
        columns = 1 if look.legend_place.startswith("outside right") else min(len(series), 4)
        place: Any = look.legend_place
        legend = axes.figure.legend(
            handles, series, loc=place, ncols=columns, prop=font, frameon=look.has_frame, handlelength=1.2
        )
        texts += legend.get_texts()
    return texts


def _numbers(cells: list[str]) -> np.ndarray:
    return np.array([value_of(cell) if cell else math.nan for cell in cells])


def _bars(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Any]:
    is_stacked, columns = chart.kind == "stacked", chart.columns
    thickness = look.thickness / (1 if is_stacked else len(columns))
    handles, base = [], np.zeros(len(columns[0]))
    for number, (cells, colour) in enumerate(zip(columns, cycle(look.colours))):
        values = np.nan_to_num(_numbers(cells))
        places = np.arange(len(cells)) + (0 if is_stacked else (number - (len(columns) - 1) / 2) * thickness)
        bars = (axes.barh if look.is_sideways else axes.bar)(places, values, thickness, base, color=colour)
        handles.append(bars)
        if is_stacked:
            base = base + values
        if chart.tick is None and is_stacked:
            ink = "black" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.5 else "white"
            # Its own backing, since white figures that outgrow their bar would vanish.
            backing = {"facecolor": colour, "edgecolor": "none", "pad": 0}
            axes.bar_label(bars, cells, label_type="center", color=ink, bbox=backing, fontproperties=font)
        elif chart.tick is None:
            axes.bar_label(bars, cells, padding=2, fontproperties=font)
    return handles


def _lines(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Any]:
    handles, columns = [], chart.columns
    for number, (cells, colour) in enumerate(zip(columns, cycle(look.colours))):
        values = _numbers(cells)
        # Later markers are smaller, so that none hides an equal value of an earlier series.
        size = look.font_size * (0.4 + 0.5 * (len(columns) - 1 - number) / len(columns))
        handles += axes.plot(values, color=colour, marker=look.marker, markersize=size, linewidth=2)
        if chart.tick is not None:
            continue
        neighbours = np.pad(values, 1, mode="edge")
        for place in np.flatnonzero(~np.isnan(values)):
            is_dip = 2 * values[place] < neighbours[place] + neighbours[place + 2]  # Then the line passes above.
            axes.annotate(
                cells[place],
                (place, values[place]),
                (0, (size / 2 + 3) * (-1 if is_dip else 1)),
                textcoords="offset points",
                # Darker than its line, which may be pale.
                color=[0.7 * part for part in to_rgb(colour)] if len(columns) > 1 else "black",
                ha="center",
                va="top" if is_dip else "bottom",
                bbox={"facecolor": look.background, "edgecolor": "none", "pad": 0},
                fontproperties=font,
            )
    return handles


def _room_wanted(figure: Figure, texts: list[Text]) -> tuple[bool, bool]:
    """Whether the picture must be wider, and whether taller."""
    boxes, (width, height) = [text.get_window_extent() for text in texts], figure.bbox.size
    wider, taller = any(b.x0 < 0 or b.x1 > width for b in boxes), any(b.y0 < 0 or b.y1 > height for b in boxes)
    for one, other in combinations(boxes, 2):
        across = min(one.x1, other.x1) - max(one.x0, other.x0) + 2 * TEXT_GAP
        down = min(one.y1, other.y1) - max(one.y0, other.y0) + TEXT_GAP / 2
        if across > 0 and down > 0:
            # Along whichever way the two are nearer to being apart.
            if across / (one.width + other.width) < down / (one.height + other.height):
                wider = True
            else:
                taller = True
    return wider, taller
