"""Brings a folder of results up to date with its sources. A person's work follows its picture, and is never lost."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from deplot_ft.data.images import load_image
from deplot_ft.documents.found import Found
from deplot_ft.reading.pipeline import OWN_READERS, pixels_key, table_key, without_model
from deplot_ft.reading.search import Search
from deplot_ft.results.chart import Chart
from deplot_ft.results.folder import Entry, ResultsFolder, sha256_of
from deplot_ft.support.console import log, plural
from deplot_ft.support.errors import BadInput, BadRecord


def still_to_read(folder: ResultsFolder, search: Search, model_id: Callable[[], str]) -> list[Found]:
    """Also removes what is out of date, and moves what is now found elsewhere."""

    def is_worth_keeping(entry: Entry) -> bool:
        return folder.is_touched(entry) or entry.reader == (OWN_READERS.get(entry.chart.origin) or model_id())

    in_place = {entry.place: entry for entry in folder.entries.values() if entry.place}
    displaced, unmatched = [], []
    for found in search.charts.values():
        entry = in_place.pop(found.name, None)
        if entry and _is_unchanged(entry, found) and is_worth_keeping(entry):
            if entry.picture and not folder.picture_file(entry):
                with suppress(BadRecord):
                    folder.restore_picture(entry, without_model(found).picture or b"")
            continue
        displaced += [entry] if entry else []
        unmatched.append(found)
    displaced += [entry for entry in in_place.values() if _is_gone(entry, search)]

    movable = {entry.id for entry in folder.entries.values() if not entry.place} | {entry.id for entry in displaced}
    found_again = _found_again(folder, unmatched, lambda entry: entry.id in movable and is_worth_keeping(entry))
    moved = {entry.id: entry for entry, _ in found_again if entry.id in movable}
    outdated = [entry for entry in displaced if entry.id not in moved and folder.is_touched(entry)]
    if displaced or found_again:
        gone = {entry.id: entry for entry in displaced} | moved
        for entry in outdated:
            del gone[entry.id]
        folder.rearrange(list(gone.values()), outdated, found_again)
    if outdated:
        log.warning(
            f"Keeping {plural(len(outdated), 'table')} that you worked on, though the chart has changed or gone, such "
            f"as {folder.csv_file(outdated[0])}. A new chart in such a place gets ~2 after its name."
        )
    placed = {chart.name for _, chart in found_again}
    waiting = [found for found in unmatched if found.name not in placed]
    ours = folder.own_files()
    files = (folder.path / f"{found.name}.csv" for found in waiting)
    if foreign := [file for file in files if file.absolute() not in ours and os.path.lexists(file)]:
        log.warning(
            f"Leaving alone {plural(len(foreign), 'file')} that were there before, such as {foreign[0]}. The new "
            "tables get ~2 after their names."
        )
    return waiting


def _is_unchanged(entry: Entry, found: Found) -> bool:
    chart = entry.chart
    if chart.source_sha256 == (found.document_sha256 or sha256_of(found.file)):
        # A later release may find other charts in the same file.
        return chart.box == found.box and chart.origin == found.origin and found.table in (None, chart.table)
    earlier = chart.document or chart.image
    if earlier and earlier.exists() and not earlier.samefile(found.file) and sha256_of(earlier) == chart.source_sha256:
        raise BadInput(f"{found} and the earlier {earlier} would share the name {found.name}. Choose another --out.")
    return False


def _is_gone(entry: Entry, search: Search) -> bool:
    """Of one that the search did not find: whether it would have."""
    document = re.sub(r"-(p\d+-)?\d+$", "", entry.place or "")
    if not entry.chart.document or document not in search.documents:
        return False
    return search.documents[document] != entry.chart.source_sha256 or search.covers(entry.chart.page)


def _found_again(
    folder: ResultsFolder, unmatched: list[Found], can_move: Callable[[Entry], bool]
) -> list[tuple[Entry, Chart]]:
    """Charts whose very picture the folder has already, with work on it or with a reading that can be used again."""
    if not unmatched:
        return []
    known: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in folder.entries.values():
        if can_move(entry) or folder.is_touched(entry):
            known[_content_key(folder, entry)].append(entry)
    pairs = []
    for found in unmatched if known else ():
        with suppress(BadRecord):  # Named when it is read.
            chart = without_model(found)
            twins = known.get(chart.content_key, [])
            # A measurement replaces a model's guess, but not a person's work.
            twins[:] = [twin for twin in twins if folder.is_touched(twin) or found.table in (None, twin.chart.table)]
            if twins:
                # Of twins, each goes to one new place; and a person's work goes before the model's.
                twins.sort(key=lambda entry: (not folder.is_touched(entry), entry.place != found.name))
                pairs.append((twins.pop(0) if twins[1:] else twins[0], chart))
    return pairs


def _content_key(folder: ResultsFolder, entry: Entry) -> str | None:
    """Version 1 stored none."""
    if entry.chart.content_key or entry.chart.origin == "file":
        return entry.chart.content_key or table_key(entry.chart.table)
    with suppress(BadRecord):
        return pixels_key(load_image(folder.picture_file(entry) or Path()))
    return None
