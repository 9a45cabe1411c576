"""How the start of a run grows with the number of pairs. They are hard links to 100 charts."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import tyro

SETTLE_SECONDS = 3  # An index is kept only for folders that have been still this long.
DEPLOT_FT = [sys.executable, "-m", "deplot_ft"]


def link_pairs(originals: Path, folder: Path, count: int) -> None:
    for part in ("images", "targets"):
        (folder / part).mkdir(parents=True)
        files = sorted((originals / part).iterdir())
        for number in range(count):
            file = files[number % len(files)]
            os.link(file, f"{folder}/{part}/chart-{number:08d}{file.suffix}")
    time.sleep(SETTLE_SECONDS)


def build_index(folder: str) -> None:
    from deplot_ft.sources.find import open_records

    before, started = psutil.Process().memory_info().rss, time.perf_counter()
    open_records(folder)
    # Not `ru_maxrss`, which a process inherits from the one that started it.
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) - before
    print(f"  index built in {time.perf_counter() - started:.1f} s, with a peak of {peak / 1e6:.0f} MB", flush=True)


def time_to_first_step(label: str, *flags: object) -> None:
    """Memory is taken at the first step and at the last, of the trainer and of its loader worker."""
    started, marks = time.perf_counter(), []
    with psutil.Popen([*DEPLOT_FT, "train", *map(str, flags)], stderr=subprocess.PIPE, text=True) as trainer:
        for line in trainer.stderr:
            if " samples/s" in line and (workers := trainer.children()) and (len(marks) < 1 or "0/" in line):
                try:
                    marks.append(
                        (time.perf_counter() - started, trainer.memory_info().rss, workers[0].memory_full_info().uss)
                    )
                except psutil.Error:
                    break
        trainer.stderr.read()
    (seconds, resident, first), (_, _, last) = marks[0], marks[-1]
    print(
        f"  {label}: first step after {seconds:.1f} s; trainer {resident / 1e6:.0f} MB; "
        f"a worker's own memory {first / 1e6:.0f} MB, then {last / 1e6:.0f} MB",
        flush=True,
    )


def main(folder: Path, counts: tuple[int, ...] = (100, 200_000, 2_000_000)) -> None:
    """Run from the repository's root: it trains the tests' tiny model, so that the data's share of the time shows.

    Args:
        folder: Where the links are made, and kept for the next time.
    """
    sys.path.insert(0, ".")
    from tests import tiny

    for count in counts:
        data = folder.absolute() / str(count)
        if not data.exists():
            link_pairs(tiny.write_charts(folder / f"originals-{count}", tiny.all_digits()[:100]), data, count)
        print(f"{count:,} pairs", flush=True)
        with tempfile.TemporaryDirectory() as home:
            os.environ["XDG_CACHE_HOME"] = home
            code = f"import scale; scale.build_index({str(data)!r})"
            subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
            flags = [
                "--model",
                tiny.make_model(Path(home, "model")),
                "--data",
                data,
                "--out",
                Path(home, "run"),
                "--resume",
            ]
            flags += ["--steps", 1000, "--eval-every", 1000, "--log-every", 1, "--workers", 1, "--batch-size", 32]
            time_to_first_step("start", *flags, "--stop-after", 65)
            time_to_first_step("resume", *flags, "--stop-after", 85)


if __name__ == "__main__":
    tyro.cli(main)
