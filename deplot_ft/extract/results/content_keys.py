"""Keys by which a chart is known again, under another name or in another edition of its document."""

import hashlib

from PIL.Image import Image

from deplot_ft.tables import Table


def table_key(table: Table) -> str:
    return hashlib.sha256(table.to_text().encode()).hexdigest()


def pixels_key(image: Image) -> str:
    return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
