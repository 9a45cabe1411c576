"""The defaults that follow from the number of records."""

from typing import NamedTuple


class Defaults(NamedTuple):
    batch_size: int
    epochs: int
    val_size: int


def defaults_for(records: int) -> Defaults:
    """Never from the hardware, because the weights must not depend on it."""
    if records < 50_000:
        return Defaults(batch_size=8, epochs=3, val_size=128)
    if records < 500_000:
        return Defaults(batch_size=16, epochs=2, val_size=256)
    return Defaults(batch_size=32, epochs=1, val_size=512)
