"""Running out of memory, said in a way that can be acted on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from deplot_ft.errors import BrokenRun


@contextmanager
def out_of_memory_advice(advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU torch raises a plain RuntimeError.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error):
            raise BrokenRun(f"Out of memory. {advice}") from error
        raise
