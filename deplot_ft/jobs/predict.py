"""`predict`: any number of images and documents to tables, printed or in a folder."""

import hashlib
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, count, islice
from pathlib import Path

from PIL.Image import Image

from deplot_ft.config import PredictConfig
from deplot_ft.console import log, plural, printable, progress
from deplot_ft.data.images import load_image
from deplot_ft.data.prompts import size_with_prompt
from deplot_ft.documents.found import Found
from deplot_ft.documents.regions import why_no_chart
from deplot_ft.documents.search import Search, picture
from deplot_ft.errors import BadInput, BadRecord, BrokenRun
from deplot_ft.inference.reader import ChartReader
from deplot_ft.judging.settings import inference_findings
from deplot_ft.report.predictions import OutputFolder, Reading
from deplot_ft.runtime.world import World
from deplot_ft.tables.journal import WRITERS

CHARTS_BETWEEN_GATHERS = 32


def run(config: PredictConfig) -> None:
    world, paths = World.join(config.device), [Path(path).expanduser() for path in config.images]
    out = None if config.out is None else OutputFolder(Path(config.out).expanduser(), config.format)
    with ExitStack() as stack:
        if out:
            world.on_main(lambda: stack.enter_context(out.claimed()))
        search = world.on_main(lambda: Search(config.page_ranges, out.own_files() if out else ()).through(paths))
        charts, problems = search.charts, list(search.problems)
        total, reader, reader_id = len(charts) + len(problems), None, None
        for problem in problems if total > 1 else ():
            log.warning(f"Skipping: {problem}")
        if any(chart.table is None for chart in charts.values()):
            reader = world.main_first(lambda: ChartReader(config, world.device))
            reader_id = world.together(lambda: _checked_id(reader, config))
        waiting = world.on_main(
            lambda: out.still_to_read(charts, search.documents, reader_id) if out else [*charts.values()]
        )

        exact = [Reading(chart, chart.table, chart.document_sha256) for chart in waiting if chart.table]
        if exact:
            log.info(f"{plural(len(exact), 'chart')} hold their exact numbers, which are given without the model.")
        pictures = [chart for chart in waiting if not chart.table]
        by_model = _gathered(reader, pictures, world, bool(config.prompt)) if reader else ()
        with progress("Reading charts", len(charts), len(charts) - len(waiting)) as bar:
            for reading in chain(exact if world.is_main else (), by_model):
                bar.advance()
                if isinstance(reading, BadRecord):
                    problems.append(str(reading))
                    if total > 1:
                        log.warning(f"Skipping: {reading}")
                    continue
                _warn_about(reading)
                if out:
                    out.add(reading, reader_id)
                else:
                    _print(reading, config.format, with_heading=total > 1)
        if out and world.is_main:
            out.write_pages(f"Charts read by {reader.folder.name}" if reader else "Charts", problems, config.prompt)
            read = len(waiting) + len(search.problems) - len(problems)
            log.info(f"Read {plural(read, 'chart')} into {out.path}; {len(charts) - len(waiting):,} were done already.")
    world.together(lambda: _require_all_read(problems, total, "images and documents" if search.problems else "images"))


def _checked_id(reader: ChartReader, config: PredictConfig) -> str:
    for finding in inference_findings(reader.folder, reader.recipe):
        if finding.fatal:
            raise BrokenRun(str(finding))
        if finding.code != "prompt_mismatch":  # Asking a question is what --prompt is for.
            log.warning(str(finding))
    parts = (reader.folder.weights_fingerprint, reader.folder.codec.fingerprint, config.font)
    further = ["fast"] * (config.fast or config.precision == "bf16") + ["careful"] * config.careful
    return hashlib.sha256(repr((*parts, *reader.recipe.key(), *further)).encode()).hexdigest()[:16]


def _gathered(reader: ChartReader, charts: list[Found], world: World, is_asking: bool) -> Iterator[Reading | BadRecord]:
    """Every rank reads its share; only the main one yields."""
    results = _read(reader, charts[world.rank :: world.size], is_asking)
    chunk = CHARTS_BETWEEN_GATHERS if world.size > 1 else 1
    for _ in range(math.ceil(len(charts) / world.size / chunk)):
        parts = world.gather(list(islice(results, chunk)))
        if world.is_main:
            yield from (result for part in parts for result in part)


def _read(reader: ChartReader, charts: list[Found], is_asking: bool) -> Iterator[Reading | BadRecord]:
    """A question may be about any picture, so then none is flagged."""
    faults: list[BadRecord] = []
    under_way: dict[int, tuple[Found, str, bytes | None, str | None]] = {}

    def images() -> Iterator[Image]:
        positions = count()
        for chart in charts:
            try:
                content, sha256 = picture(chart)
                image = load_image(content, str(chart))
                size_with_prompt(image.size, reader.recipe.prompt, reader.recipe.font, str(chart))
            except BadRecord as error:
                faults.append(BadRecord(str(error), error.kind))  # Without its frames' images.
                continue
            is_cut_out = chart.document_sha256 is not None
            looks_like = None if is_asking or is_cut_out else why_no_chart(image)
            under_way[next(positions)] = (chart, sha256, content if is_cut_out else None, looks_like)
            yield image

    for position, table in reader.stream(images()):
        chart, *rest = under_way.pop(position)
        yield table if isinstance(table, BadRecord) else Reading(chart, table, *rest)  # type: ignore[arg-type]
        while faults:
            yield faults.pop(0)
    yield from faults


def _warn_about(reading: Reading) -> None:
    if reading.looks_like:
        cure = " Crop the chart, or give the PDF." if "page" in reading.looks_like else ""
        log.warning(
            f"{reading.chart} looks like {reading.looks_like}, not a chart, so its table may be invented.{cure}"
        )
    if reading.table.truncated:
        log.warning(f"The output for {reading.chart} hit the length limit. Raise --max-tokens, if the chart is large.")


def _print(reading: Reading, file_format: str, with_heading: bool) -> None:
    if file_format == "jsonl":
        sys.stdout.write(reading.line(None if reading.chart.document_sha256 else reading.chart.file))
    else:
        heading = printable(f"==> {reading.chart} <==\n") * with_heading
        sys.stdout.write(heading + WRITERS[file_format](reading.table) + "\n" * with_heading)
    sys.stdout.flush()


def _require_all_read(problems: list[str], total: int, things: str) -> None:
    if problems:
        share = f"{len(problems):,} of {total:,} {things} could not be read; the rest were. The first: "
        raise BadInput(share * (total > 1) + problems[0])
