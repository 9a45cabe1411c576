"""Work over many records, spread over this machine's cores."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_work: Callable[[range], Any]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_chunks(work: Callable[[range], T], count: int, chunk: int, workers: int | None) -> Iterator[T]:
    """The result for each stretch of `range(count)`, in order."""
    chunks = [range(start, min(start + chunk, count)) for start in range(0, count, chunk)]
    workers = min(workers or usable_cores(), len(chunks))
    if workers <= 1:
        yield from map(work, chunks)
        return
    # Forked, so that what `work` holds is shared and not copied.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (work,)) as pool:
        yield from pool.map(_work_on, chunks)


def _adopt(work: Callable[[range], Any]) -> None:
    global _work
    _work = work


def _work_on(chunk: range) -> Any:
    return _work(chunk)


def map_ahead(work: Callable[[Any], T], items: Iterable[Any], threads: int) -> Iterator[T]:
    """`map`, with the next few results under way on threads. Worth it where `work` releases the GIL."""
    if not threads:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Future[T]] = deque()
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > 2 * threads:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)
