"""Tables: the value, and the files that people keep them in."""

from deplot_ft.tables.table import Table

__all__ = ["Table"]
