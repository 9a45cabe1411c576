"""How a chart looks, apart from what it says."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import matplotlib

from deplot_ft.console import plural
from deplot_ft.errors import BadInput
from deplot_ft.fonts import font_file, missing_glyphs
from deplot_ft.synth.charts import Chart

PALETTES = (
    ("#2f6fdb", "#e2792b", "#3a9a5c", "#c8453d", "#7d5bb5", "#4d5b6b", "#d9b12c", "#2aa7b8"),
    ("#14304f", "#3f8fd2", "#b8bcc2", "#b3262b", "#86b542", "#eab31f", "#6a2d80", "#c66fc4"),
    ("#8fbfe0", "#f4a988", "#9dd3a8", "#d9a7d6", "#efd77f", "#a9a9a9", "#c4a484", "#7fd1cd"),
    ("#005f73", "#ee9b00", "#9b2226", "#94d2bd", "#5e548e", "#ca6702", "#588157", "#e5989b"),
)
LEGEND_PLACES = ("outside right upper", "outside right center", "outside lower center", "outside upper right")


@dataclass(frozen=True)
class Look:
    font: str
    colours: list[str]
    size: tuple[int, int] = (500, 260)
    font_size: float = 12
    background: str = "white"
    has_grid: bool = False
    has_frame: bool = False
    is_sideways: bool = False
    thickness: float = 0.6
    """Of a bar or a group of bars, as a share of its place."""
    marker: str = "o"
    legend_place: str = LEGEND_PLACES[0]

    def roomier(self, wider: float, taller: float) -> "Look":
        return replace(self, size=(round(self.size[0] * wider), round(self.size[1] * taller)))


def simple_look(fonts: list[str], rng: Random) -> Look:
    return Look(fonts[0], [rng.choice(PALETTES[0][:6])])


def varied_look(chart: Chart, fonts: list[str], rng: Random) -> Look:
    palette, scale = rng.choice(PALETTES), rng.uniform(0.9, 1.6)
    is_sideways = chart.kind == "horizontal" or (chart.kind in ("grouped", "stacked") and rng.random() < 0.3)
    return Look(
        rng.choice(fonts),
        rng.sample(palette, len(palette)),
        (round(scale * rng.uniform(470, 600)), round(scale * rng.uniform(280, 370))),
        round(scale * rng.uniform(10.5, 13), 1),
        rng.choice(("white", "white", "white", "#f4f5f7", "#fbf7ee")),
        has_grid=chart.tick is not None or rng.random() < 0.4,
        has_frame=rng.random() < 0.3,
        is_sideways=is_sideways,
        thickness=rng.uniform(0.5, 0.8) if chart.kind != "grouped" else 0.85,
        marker=rng.choice("oosD^"),
        legend_place=rng.choice(LEGEND_PLACES[:3] if chart.table.title else LEGEND_PLACES),
    )


def fonts_for(text: str, chosen: str | None) -> list[str]:
    """The chosen font, or all that we have and that can draw the text."""
    nanum, bundled = font_file("nanum-gothic"), Path(matplotlib.get_data_path(), "fonts", "ttf")
    ours = (
        font_file("arimo"),
        nanum,
        *(nanum.with_stem(f"NanumGothic{weight}") for weight in ("Bold", "Light")),
        *(bundled / f"{name}.ttf" for name in ("DejaVuSans", "DejaVuSerif", "STIXGeneral")),
    )
    missing = {font: missing_glyphs(font, text) for font in ([chosen] if chosen else map(str, ours))}
    if fewest := min(missing.values(), key=len):
        raise BadInput(
            f"{f'--font {chosen}' if chosen else 'The best built-in font'} lacks {plural(len(fewest), 'glyph')} that "
            f"the labels need, such as {fewest[:5]!r}. Give a --font for this language."
        )
    return [str(font_file(font)) for font, lacking in missing.items() if not lacking]
