"""The texts that every kind of chart has: wrapped labels, values on a fill, and the legend."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from rich.cells import cell_len

from deplot_ft.synth.looks import Look

LEGEND_WIDTH = 56  # Half-width characters.
_UNSPACED = re.compile("[ぁ-ヿ一-鿿々]+")


def wrapped(label: str, look: Look) -> str:
    """At spaces; Chinese and Japanese, which have none, break anywhere."""
    if not look.wrap:
        return label
    width = max(2, look.wrap * len(label) // max(cell_len(label), 1))
    return textwrap.fill(label, width, break_long_words=bool(_UNSPACED.fullmatch(label)), break_on_hyphens=False)


def on_fill(colour: str) -> dict[str, Any]:
    """Text with its own backing, since white figures that outgrow their bar would vanish."""
    ink = "black" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.55 else "white"
    return {"color": ink, "bbox": {"facecolor": colour, "edgecolor": "none", "pad": 0}}


def legend(axes: Axes, handles: Any, names: Sequence[str], look: Look, font: FontProperties) -> list[Text]:
    fitting = max(1, LEGEND_WIDTH // (4 + max(map(cell_len, names))))
    columns = 1 if look.legend_place.startswith("outside right") else min(len(names), fitting)
    place: Any = look.legend_place
    options: dict[str, Any] = {"ncols": columns, "prop": font, "frameon": look.has_frame, "handlelength": 1.0}
    return axes.figure.legend(handles, names, loc=place, columnspacing=1, handletextpad=0.4, **options).get_texts()
