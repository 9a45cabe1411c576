"""A chart that was found among a page's paths."""

from dataclasses import dataclass, field

from deplot_ft.documents.drawings.page import Rect
from deplot_ft.tables import Table


@dataclass(frozen=True)
class Measured:
    box: Rect
    """With its labels, its legend and its title."""
    table: Table
    flags: tuple[str, ...] = ()
    points: list[tuple[float, float]] = field(default_factory=list)
    """Where each value was taken."""
    shows_its_labels: bool = False
    """Whether each row's label is printed, so that a model could read the same table from its picture."""
    unit: str = ""
    """Of its values, as the chart words it."""
