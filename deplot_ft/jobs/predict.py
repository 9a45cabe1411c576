"""`predict`: any number of image files to tables, printed or in a folder."""

import hashlib
import math
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from deplot_ft.config import PredictConfig
from deplot_ft.console import log, plural, progress
from deplot_ft.data.folders import list_files, without_suffix
from deplot_ft.data.images import IMAGE_SUFFIXES
from deplot_ft.errors import BadInput, BadRecord, BrokenRun
from deplot_ft.inference.reader import ChartReader
from deplot_ft.judging.settings import inference_findings
from deplot_ft.report.predictions import WRITERS, OutputFolder, json_line
from deplot_ft.runtime.world import World
from deplot_ft.tables import Table

CHARTS_BETWEEN_GATHERS = 32


def run(config: PredictConfig) -> None:
    world = World.join(config.device)
    images = world.on_main(lambda: name_images([Path(image).expanduser() for image in config.images]))
    reader = world.main_first(lambda: ChartReader(config, world.device))
    world.together(lambda: _check_model(reader))
    out = (
        None if config.out is None else OutputFolder(Path(config.out).expanduser(), config.format, _id(reader, config))
    )
    with ExitStack() as stack:
        waiting = images
        if out:
            world.on_main(lambda: stack.enter_context(out.claimed()))
            waiting = world.on_main(lambda: out.still_to_read(images))
        problems = []
        with progress("Reading charts", len(images), len(images) - len(waiting)) as bar:
            for name, table in _read(reader, waiting, world):
                bar.advance()
                if isinstance(table, BadRecord):
                    problems.append(str(table))
                    if len(images) > 1:
                        log.warning(f"Skipping: {table}")
                    continue
                if table.truncated:
                    log.warning(
                        f"The output for {images[name]} hit the length limit of {reader.recipe.max_tokens} tokens."
                    )
                if out:
                    out.add(name, images[name], table)
                else:
                    _print(name, images[name], table, config.format, with_heading=len(images) > 1)
        if out and world.is_main:
            out.write_report(f"Charts read by {reader.folder.name}", problems)
            skipped = len(images) - len(waiting)
            log.info(
                f"Read {plural(len(waiting) - len(problems), 'chart')} into {out.path}; {skipped:,} were done already."
            )
    world.together(lambda: _require_all_read(problems, len(images)))


def name_images(paths: list[Path]) -> dict[str, Path]:
    """Each image under its output's name: its stem, or inside a folder its relative path."""
    if not paths:
        raise BadInput("No image is given. Name image files or folders.")
    named: dict[str, tuple[str, Path]] = {}
    for path in paths:
        if path.is_dir():
            found = [(without_suffix(file), path / file) for file in sorted(list_files(path, IMAGE_SUFFIXES))]
            if not found:
                raise BadInput(f"{path} holds no images. Give a folder with {', '.join(IMAGE_SUFFIXES)} files.")
        elif path.exists():
            found = [(path.stem, path)]
        else:
            raise BadInput(f"{path} does not exist. Name image files or folders.")
        for name, image in found:
            # Many file systems ignore letter case and how accents are stored.
            _, first = named.setdefault(unicodedata.normalize("NFC", name).casefold(), (name, image))
            if first != image and first.resolve() != image.resolve():
                raise BadInput(
                    f"{first} and {image} would share the output name {name}. Rename one, or name their parent folder."
                )
    return dict(named.values())


def _check_model(reader: ChartReader) -> None:
    for finding in inference_findings(reader.folder, reader.recipe):
        if finding.fatal:
            raise BrokenRun(str(finding))
        if finding.code != "prompt_mismatch":  # Asking a question is what --prompt is for.
            log.warning(str(finding))


def _id(reader: ChartReader, config: PredictConfig) -> str:
    parts = (reader.folder.weights_fingerprint, reader.folder.codec.fingerprint, config.font)
    further = ("fast",) if config.fast or config.precision == "bf16" else ()
    return hashlib.sha256(repr((*parts, *reader.recipe.key(), *further)).encode()).hexdigest()[:16]


def _read(reader: ChartReader, images: dict[str, Path], world: World) -> Iterator[tuple[str, Table | BadRecord]]:
    """Every rank reads its share; only the main one yields."""
    mine = list(images)[world.rank :: world.size]
    results = ((mine[position], table) for position, table in reader.stream(images[name] for name in mine))
    chunk = CHARTS_BETWEEN_GATHERS if world.size > 1 else 1
    for _ in range(math.ceil(len(images) / world.size / chunk)):
        parts = world.gather(list(islice(results, chunk)))
        if world.is_main:
            yield from (result for part in parts for result in part)


def _print(name: str, image: Path, table: Table, file_format: str, with_heading: bool) -> None:
    if file_format == "jsonl":
        sys.stdout.write(json_line(name, image, table))
    else:
        sys.stdout.write(
            (f"==> {image} <==\n" if with_heading else "") + WRITERS[file_format](table) + "\n" * with_heading
        )
    sys.stdout.flush()


def _require_all_read(problems: list[str], total: int) -> None:
    if problems:
        count = (
            f"{len(problems):,} of {total:,} images could not be read; the rest were. The first: " if total > 1 else ""
        )
        raise BadInput(count + problems[0])
