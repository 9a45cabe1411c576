"""A chart's series, joined into a table's rows."""

from collections import Counter
from collections.abc import Iterable


class SeriesRows:
    """A row for each label, and a column for each series. A label that comes twice in a series gets two rows."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, int], dict[int, str]] = {}
        self._columns = self.value_count = 0

    def add(self, points: Iterable[tuple[str, str]]) -> None:
        seen = Counter[str]()
        for label, value in points:
            seen[label] += 1
            self.value_count += bool(value)
            self._values.setdefault((label, seen[label]), {})[self._columns] = value
        self._columns += 1

    @property
    def cell_count(self) -> int:
        return len(self._values) * self._columns

    @property
    def has_values(self) -> bool:
        return self.value_count > 0

    def rows(self) -> list[list[str]]:
        columns = range(self._columns)
        return [[label, *(row.get(column, "") for column in columns)] for (label, _), row in self._values.items()]
