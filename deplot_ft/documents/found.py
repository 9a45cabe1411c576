"""One chart that `predict` was pointed at: an image file, or a part of a document."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deplot_ft.tables import Table


@dataclass(frozen=True)
class Found:
    name: str
    """Of its output."""
    file: Path
    document_sha256: str | None = None
    page: int | None = None
    """From 1. In an Office file, the slide or the sheet."""
    box: tuple[float, float, float, float] | None = None
    part: str | None = None
    """The picture's name inside an Office file."""
    table: Table | None = None
    """The exact one, where the file holds the chart's numbers."""

    def __str__(self) -> str:
        return f"{self.file} ({self.name})" if self.document_sha256 else str(self.file)

    def place(self) -> dict[str, Any]:
        document = str(self.file.absolute()) if self.document_sha256 else None
        return {"document": document, "page": self.page, "box": self.box, "exact": self.table is not None}
