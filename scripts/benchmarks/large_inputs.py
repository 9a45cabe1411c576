"""Times the index of two million records in tar shards, and the search of a 300-page PDF made from PDF's pages."""

import io
import os
import resource
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import pypdfium2

from deplot_ft.data.sources import open_records
from deplot_ft.documents.pdf import find_charts

SHARDS, SAMPLES_A_SHARD = 100, 20_000


def report(what: str, whose: int, started: float, before: resource.struct_rusage) -> None:
    usage, seconds = resource.getrusage(whose), time.monotonic() - started
    busy = usage.ru_utime + usage.ru_stime - before.ru_utime - before.ru_stime
    print(f"{what}: {seconds:.0f} s, {busy:.0f} s of one core, peak {usage.ru_maxrss / 1000:.0f} MB", flush=True)


def time_pages(folder: Path, source: str) -> None:
    pages, long = pypdfium2.PdfDocument(source), pypdfium2.PdfDocument.new()
    long.import_pages(pages, [number % len(pages) for number in range(300)])
    long.save(folder / "long.pdf")
    for count in (30, 300):
        start = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        found = list(find_charts(folder / "long.pdf", [range(1, count + 1)]))
        report(f"{len(found)} charts on {count} pages", resource.RUSAGE_CHILDREN, *start)


def time_shards(folder: Path) -> None:
    with tarfile.open(folder / "000.tar", "w") as shard:
        for number in range(2 * SAMPLES_A_SHARD):
            member = tarfile.TarInfo(f"{number // 2:08d}.{('png', 'csv')[number % 2]}")
            member.size, member.mtime = 8, 0.5  # A fraction gives it a second header, as WebDataset's writer does.
            shard.addfile(member, io.BytesIO(b"k,v\na,1\n"))
    for number in range(1, SHARDS):
        os.link(folder / "000.tar", folder / f"{number:03d}.tar")
    os.environ["XDG_CACHE_HOME"] = str(folder / ".cache")
    start = time.monotonic(), resource.getrusage(resource.RUSAGE_SELF)
    report(f"{len(open_records(folder)):,} records", resource.RUSAGE_SELF, *start)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_pages(Path(scratch), sys.argv[1])
        time_shards(Path(scratch))
