"""One chart that `predict` was pointed at, and has yet to read: an image file, or a part of a document."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from deplot_ft.documents.chart import Box, Chart, Origin, Points
from deplot_ft.tables import Table


class View(NamedTuple):
    """How a document shows a picture: cut, then mirrored, then turned."""

    cut: Box = (0, 0, 0, 0)
    """The share that is lost at the left, the top, the right and the bottom."""
    is_mirrored: bool = False
    degrees: float = 0
    """Clockwise."""

    def of(self, image: Image.Image) -> Image.Image:
        (width, height), (left, top, right, bottom) = image.size, self.cut
        x, y = round(left * width), round(top * height)
        image = image.crop(
            (x, y, max(x + 1, round(width - right * width)), max(y + 1, round(height - bottom * height)))
        )
        image = ImageOps.mirror(image) if self.is_mirrored else image
        return image.rotate(-self.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


@dataclass(frozen=True)
class Found:
    name: str
    file: Path
    file_name: str
    """As the user gave it: its own name, or its path inside a folder."""
    document_sha256: str | None = None
    page: int | None = None
    box: Box | None = None
    part: str | None = None
    """The picture's name inside an Office file."""
    view: View = View()  # noqa: RUF009
    table: Table | None = None
    """Unless it takes the model to read it."""
    origin: Origin = "model"
    flags: tuple[str, ...] = ()
    points: Points = ()
    unit: str | None = None

    def __str__(self) -> str:
        return f"{self.file} ({self.name})" if self.document_sha256 else str(self.file)

    def as_chart(self, **reading: Any) -> Chart:
        source: dict[str, Any] = {"document" if self.document_sha256 else "image": self.file.absolute()}
        known = {name: getattr(self, name) for name in ("name", "page", "box", "origin", "flags", "points", "unit")}
        return Chart(table=self.table or Table([]), **known, **source, **reading)
