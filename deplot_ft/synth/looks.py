"""How a chart looks, apart from what it says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple

from rich.cells import cell_len

from deplot_ft.synth.charts import Chart
from deplot_ft.synth.faces import Face

PLAIN = ("#2f6fdb", "#e2792b", "#3a9a5c", "#c8453d", "#7d5bb5", "#4d5b6b", "#d9b12c", "#2aa7b8")
EDITORIAL = ("#14304f", "#3f8fd2", "#b8bcc2", "#b3262b", "#86b542", "#eab31f", "#6a2d80", "#c66fc4")
PASTEL = ("#8fbfe0", "#f4a988", "#9dd3a8", "#d9a7d6", "#efd77f", "#a9a9a9", "#c4a484", "#7fd1cd")
EARTH = ("#005f73", "#ee9b00", "#9b2226", "#94d2bd", "#5e548e", "#ca6702", "#588157", "#e5989b")
EXCEL = ("#4472c4", "#ed7d31", "#a5a5a5", "#ffc000", "#5b9bd5", "#70ad47", "#264478", "#9e480e")
OLD_EXCEL = ("#4f81bd", "#c0504d", "#9bbb59", "#8064a2", "#4bacc6", "#f79646", "#2c4d75", "#772c2a")
GREYS = ("#404040", "#b0b0b0", "#787878", "#101010", "#d4d4d4", "#5c5c5c", "#949494", "#282828")
LEGEND_PLACES = ("outside right upper", "outside right center", "outside lower center", "outside upper right")
LONG_LABEL = 10  # Half-width characters.
SMALLEST_TEXT_PIXELS = 11  # Below it, dense letters such as Chinese can no longer be told apart.


class Theme(NamedTuple):
    palette: Sequence[str]
    background: str = "white"
    ink: str = "black"
    grid: str = "#d0d0d0"
    style: Literal["plain", "office", "press"] = "plain"


THEMES = (
    Theme(PLAIN),
    Theme(PASTEL, "#f4f5f7"),
    Theme(EARTH),
    Theme(EXCEL, ink="#595959", grid="#d9d9d9", style="office"),
    Theme(OLD_EXCEL, ink="#595959", grid="#d9d9d9", style="office"),
    Theme(OLD_EXCEL, grid="#868686", style="office"),
    Theme(EDITORIAL, ink="#222222", style="press"),
    Theme(EARTH, "#fbf1e4", "#33302e", "#dccfbf", "press"),
    Theme(GREYS, "#ececec", "#1a1a1a", "#c4c4c4", "press"),
    Theme(PASTEL, "#20242c", "#e8e8e8", "#484e59"),
)


@dataclass(frozen=True)
class Look:
    faces: Sequence[Face]
    colours: list[str]
    size: tuple[int, int] = (500, 260)
    font_size: float = 12
    theme: Theme = THEMES[0]
    has_grid: bool = False
    has_frame: bool = False
    is_sideways: bool = False
    thickness: float = 0.6
    """Of a bar or a group of bars, as a share of its place."""
    marker: str = "o"
    legend_place: str = LEGEND_PLACES[0]
    rotation: int = 0
    """Of the labels under the bars."""
    wrap: int | None = None
    """The widest line of a label, in half-width characters."""
    slice_labels: Literal["beside", "below", "legend"] = "beside"
    """Whether a slice's value stands beside its label, below it, or alone with the labels in a legend."""
    shrink: float = 1
    jpeg_quality: int | None = None

    def roomier(self, wider: float, taller: float) -> "Look":
        return replace(self, size=(round(self.size[0] * wider), round(self.size[1] * taller)))


def simple_look(faces: Sequence[Face], rng: Random) -> Look:
    return Look(faces, [rng.choice(PLAIN[:6])])


def varied_look(chart: Chart, faces: Sequence[Face], rng: Random) -> Look:
    theme, scale = rng.choice(THEMES), rng.uniform(0.9, 1.6)
    rows = chart.table.rows[1:]
    has_long_labels = max(cell_len(row[0]) for row in rows) > LONG_LABEL
    may_lie = chart.kind in ("grouped", "stacked")
    is_sideways = chart.kind == "horizontal" or (may_lie and rng.random() < (0.7 if has_long_labels else 0.3))
    is_rotated = not is_sideways and rng.random() < (0.55 if has_long_labels or len(rows) > 8 else 0.1)
    is_wrapped = not is_rotated and rng.random() < (0.35 if is_sideways else 0.9)
    font_size = round(scale * rng.uniform(10.5, 13), 1)
    is_screenshot = rng.random() < 0.3
    # The top is taken by a title, and the bottom by a source line.
    places = LEGEND_PLACES[: 2 if chart.source else 3] + (() if chart.table.title else LEGEND_PLACES[3:])
    is_round = chart.kind in ("pie", "doughnut")
    return Look(
        faces,
        list(theme.palette) if theme.style == "office" else rng.sample(theme.palette, len(theme.palette)),
        (round(scale * rng.uniform(470, 600)), round(scale * rng.uniform(*((380, 480) if is_round else (280, 400))))),
        font_size,
        theme,
        has_grid=chart.tick is not None or rng.random() < (0.9 if theme.style == "office" else 0.4),
        has_frame=theme.style == "plain" and rng.random() < 0.3,
        is_sideways=is_sideways,
        thickness=0.85
        if chart.kind == "grouped"
        else rng.uniform(*((0.3, 0.55) if theme.style == "office" else (0.5, 0.8))),
        marker=rng.choice("oosD^"),
        legend_place=rng.choice(places),
        rotation=rng.choice((30, 45, 45, 90)) if is_rotated else 0,
        wrap=(rng.randint(14, 24) if is_sideways else rng.randint(8, 14)) if is_wrapped else None,
        slice_labels="legend"
        if len(rows) <= len(theme.palette) and rng.random() < 0.5
        else rng.choice(("beside", "below")),
        shrink=min(1, rng.uniform(1, 1.3) * SMALLEST_TEXT_PIXELS / (font_size * 100 / 72)) if is_screenshot else 1,
        jpeg_quality=rng.randint(55, 90) if is_screenshot else None,
    )
