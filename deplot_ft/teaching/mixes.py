"""Which kinds of sample come when, and how often."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

# own: one of the user's charts.
# In the new script. letters: a block of words, for the encoder alone. words: a block that the decoder writes out as a
# table. chart: an invented chart.
# In English, to read as before. crop: a block or a part of a chart, for the encoder alone. phrases: a block.
# english: a chart.
Kind = Literal["own", "letters", "words", "chart", "crop", "phrases", "english"]
Mix = Mapping[Kind, float]


class TeachingStage(NamedTuple):
    share: float
    """Of the steps."""
    cost: float
    """Of a step, against one of the first stage."""
    rates: tuple[float, float]
    """At its start and at its end, as shares of the peak."""
    mix: Mix


TEACHING = (
    TeachingStage(0.56, 1, (1, 0.5), {"letters": 7, "crop": 1}),
    TeachingStage(0.33, 2.6, (0.7, 0.4), {"words": 5.9, "phrases": 1.3, "crop": 0.4, "chart": 0.25, "english": 0.15}),
    TeachingStage(0.11, 5, (0.4, 0.03), {"words": 4, "phrases": 1.2, "chart": 2.3, "english": 0.5}),
)
REHEARSAL: Mix = {"words": 1.8, "phrases": 1, "chart": 0.8, "english": 0.4}
