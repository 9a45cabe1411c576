"""A chart and a look to a picture in which every text can be read."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, cycle
from typing import Any, NamedTuple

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
from rich.cells import cell_len

from deplot_ft.synth.charts import ROUND, Chart, value_of
from deplot_ft.synth.faces import font_of
from deplot_ft.synth.looks import Look
from deplot_ft.synth.placing import Placed, placed
from deplot_ft.tables import Table

DPI = 100
GROWTH, LONGEST_SIDE = 1.2, 2400
WORD_GAP = 0.7  # Pixels for each point of font size. Closer labels would read as one.
LINE_HEIGHT = 1.3
_UNSPACED = re.compile("[ぁ-ヿ一-鿿々]+")
# Whatever the user's matplotlibrc says; and a `$` in a label is a dollar sign.
_STYLE = ["default", {"text.parse_math": False, "axes.axisbelow": True}]


class Picture(NamedTuple):
    image: Image.Image
    characters: list[Placed]


def draw_legibly(chart: Chart, look: Look, tries: int = 12) -> Picture | None:
    """Grown until no text touches another or the edge. None if growing does not help."""
    for _ in range(tries):
        if max(look.size) > LONGEST_SIDE:
            break
        figure, texts = draw(chart, look)
        wider, taller = _room_wanted(figure, texts)
        if not (wider or taller):
            image = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")  # type: ignore[attr-defined]
            characters = [character for text in texts for character in placed(text, look.faces)]
            return Picture(worn(image, look.shrink, look.jpeg_quality), characters)
        look = look.roomier(GROWTH if wider else 1, GROWTH if taller else 1)
    return None


def worn(image: Image.Image, shrink: float, jpeg_quality: int | None) -> Image.Image:
    """As a screenshot is."""
    if shrink < 1:
        image = image.resize((round(image.width * shrink), round(image.height * shrink)), Image.Resampling.BILINEAR)
    if jpeg_quality:
        image.save(lossy := io.BytesIO(), "JPEG", quality=jpeg_quality)
        image = Image.open(lossy)
    return image


def draw(chart: Chart, look: Look) -> tuple[Figure, list[Text]]:
    """The rendered figure, and the texts that it shows."""
    font, theme = font_of(look.faces, look.font_size), look.theme
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    style = {**dict.fromkeys(inked, theme.ink), "legend.facecolor": theme.background}
    if theme.style != "plain":
        style |= {"axes.edgecolor": theme.grid, "xtick.major.size": "0", "ytick.major.size": "0"}
    with matplotlib.style.context([*_STYLE, style]), warnings.catch_warnings():  # type: ignore[list-item]
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # Seen afterwards, as clipped text.
        figure = Figure((look.size[0] / DPI, look.size[1] / DPI), DPI, facecolor=theme.background)
        figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
        canvas, axes = FigureCanvasAgg(figure), figure.add_subplot(facecolor=theme.background)
        texts = (_pie if chart.kind in ROUND else _on_axes)(axes, chart, look, font)
        on_the_left: dict[str, Any] = {"x": 0.02, "ha": "left"}
        if chart.table.title:
            place = on_the_left if theme.style == "press" else {}
            texts.append(figure.suptitle(chart.table.title, fontproperties=font, size=1.25 * look.font_size, **place))
        small = font_of(look.faces, 0.9 * look.font_size)
        if chart.unit:
            texts.append(axes.set_title(chart.unit, loc="right", fontproperties=small))
        if chart.source:
            texts.append(figure.supxlabel(chart.source, fontproperties=small, **on_the_left))
        canvas.draw()
    return figure, [text for text in texts if text.get_text()]


def _pie(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Text]:
    (_, measure), *rows = chart.table.rows
    labels, cells = [_wrapped(label, look) for label, _ in rows], [chart.shown(cell) for _, cell in rows]
    has_legend, between = look.slice_labels == "legend", " " if look.slice_labels == "beside" else "\n"
    is_doughnut = chart.kind == "doughnut"
    axes.pie(
        [value_of(cell) or 0 for _, cell in rows],
        labels=cells if has_legend else list(map(between.join, zip(labels, cells, strict=True))),
        colors=look.colours,
        startangle=90,
        counterclock=False,
        labeldistance=0.75 if has_legend else 1.1,
        textprops={"fontproperties": font},
        wedgeprops={"edgecolor": look.theme.background, "width": 0.5 if is_doughnut else None},
    )
    for label, colour in zip(axes.texts, cycle(look.colours)):
        height = label.get_position()[1]
        if has_legend:
            label.set(ha="center", va="center", **_on_fill(colour))
        else:
            label.set_verticalalignment("bottom" if height > 0.7 else "top" if height < -0.7 else "center")
    reach = 1.05 if has_legend else 1.5
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    texts = [*axes.texts, axes.set_xlabel(measure, fontproperties=font)]
    return texts + (_legend(axes, axes.patches, labels, look, font) if has_legend else [])


def _wrapped(label: str, look: Look) -> str:
    """At spaces; Chinese and Japanese, which have none, break anywhere."""
    if not look.wrap:
        return label
    width = max(2, look.wrap * len(label) // max(cell_len(label), 1))
    return textwrap.fill(label, width, break_long_words=bool(_UNSPACED.fullmatch(label)), break_on_hyphens=False)


def _on_fill(colour: str) -> dict[str, Any]:
    """Text with its own backing, since white figures that outgrow their bar would vanish."""
    ink = "black" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.55 else "white"
    return {"color": ink, "bbox": {"facecolor": colour, "edgecolor": "none", "pad": 0}}


def _legend(axes: Axes, handles: Any, names: Sequence[str], look: Look, font: FontProperties) -> list[Text]:
    columns = 1 if look.legend_place.startswith("outside right") else min(len(names), 4)
    place: Any = look.legend_place
    options: dict[str, Any] = {"ncols": columns, "prop": font, "frameon": look.has_frame, "handlelength": 1.0}
    return axes.figure.legend(handles, names, loc=place, columnspacing=1, handletextpad=0.4, **options).get_texts()


def _on_axes(axes: Axes, chart: Chart, look: Look, font: FontProperties) -> list[Text]:
    (category, *series), *rows = chart.table.rows
    line_texts: list[Text] = []
    if chart.kind == "combo":
        handles = _bars(axes, replace(chart, table=Table([row[:2] for row in chart.table.rows])), look, font)
        line = replace(chart, table=Table([row[::2] for row in chart.table.rows]))
        handles += _lines(twin := axes.twinx(), line, replace(look, colours=look.colours[1:]), font)
        # The line has a scale of its own, in the room above the bars.
        values = np.nan_to_num(_numbers(line.columns[0]))
        spread = np.ptp(values) or 1
        twin.set_ylim(values.min() - 3.6 * spread, values.max() + 0.7 * spread)
        twin.set_axis_off()
        line_texts += twin.texts
    else:
        handles = (_lines if chart.kind == "line" else _bars)(axes, chart, look, font)
    label_axis, value_axis = (axes.yaxis, axes.xaxis) if look.is_sideways else (axes.xaxis, axes.yaxis)
    slant: dict[str, Any] = {"ha": "right", "rotation_mode": "anchor"} if 0 < look.rotation < 90 else {}
    labels = [_wrapped(row[0], look) for row in rows]
    label_axis.set_ticks(range(len(rows)), labels, fontproperties=font, rotation=look.rotation, **slant)
    if look.is_sideways:  # The table's first row goes on top.
        axes.set_ylim(len(rows) - 0.4, -0.6)
    else:
        axes.set_xlim(-0.6, len(rows) - 0.4)

    margin = 0.05 if chart.tick or chart.kind == "stacked" else 0.9 if chart.kind == "combo" else 0.25
    (axes.set_xmargin if look.is_sideways else axes.set_ymargin)(margin)
    low, high = axes.get_xlim() if look.is_sideways else axes.get_ylim()
    ticks: list[float]
    if chart.tick:  # A grid line on either side of every value.
        ticks = list(range(math.floor(low / chart.tick) * chart.tick, math.ceil(high) + chart.tick, chart.tick))
    else:
        ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    unit = "%" if all(cell.endswith("%") for column in chart.columns for cell in column if cell) else ""
    value_axis.set_ticks(ticks, [chart.shown(f"{tick:z.12g}{unit}") for tick in ticks], fontproperties=font)
    if look.has_grid:
        value_axis.grid(color=look.theme.grid)
    axes.spines[["top", "right"]].set_visible(look.has_frame)

    texts = [
        *axes.texts,
        *line_texts,
        *label_axis.get_ticklabels(),
        *value_axis.get_ticklabels(),
        label_axis.set_label_text(category, fontproperties=font),
        value_axis.set_label_text(series[0] if len(series) == 1 else chart.measure, fontproperties=font),
    ]
    return texts + (_legend(axes, handles, series, look, font) if len(series) > 1 else [])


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
        if chart.tick is None:
            style = {"label_type": "center", **_on_fill(colour)} if is_stacked else {"padding": 2}
            axes.bar_label(bars, list(map(chart.shown, cells)), fontproperties=font, **style)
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
                chart.shown(cells[place]),
                (place, values[place]),
                (0, (size / 2 + 3) * (-1 if is_dip else 1)),
                textcoords="offset points",
                # Nearer to the ink than its line, which may be faint.
                color=np.average([to_rgb(colour), to_rgb(look.theme.ink)], 0, (2 * (len(columns) > 1), 1)),
                ha="center",
                va="top" if is_dip else "bottom",
                bbox={"facecolor": look.theme.background, "edgecolor": "none", "pad": 0},
                fontproperties=font,
            )
    return handles


def _room_wanted(figure: Figure, texts: list[Text]) -> tuple[bool, bool]:
    """Whether the picture must be wider, and whether taller."""
    boxes, (width, height) = [text.get_window_extent() for text in texts], figure.bbox.size
    wider, taller = any(b.x0 < 0 or b.x1 > width for b in boxes), any(b.y0 < 0 or b.y1 > height for b in boxes)
    for (one, text), (other, other_text) in combinations(zip(boxes, texts, strict=True), 2):
        if 0 < text.get_rotation() == other_text.get_rotation() < 90:
            # Slanted labels run side by side, though their upright boxes overlap.
            apart = abs(one.x1 - other.x1) * math.sin(math.radians(text.get_rotation()))
            wider |= apart < LINE_HEIGHT * float(text.get_fontsize()) * DPI / 72
            continue
        are_in_line = text.get_rotation() == other_text.get_rotation() == 0
        across = (
            min(one.x1, other.x1)
            - max(one.x0, other.x0)
            + (WORD_GAP * float(text.get_fontsize()) if are_in_line else 2)
        )
        down = min(one.y1, other.y1) - max(one.y0, other.y0) + 1
        if across > 0 and down > 0:
            # Along whichever way the two are nearer to being apart.
            if across / (one.width + other.width) < down / (one.height + other.height):
                wider = True
            else:
                taller = True
    return wider, taller
