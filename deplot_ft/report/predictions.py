"""report.html of a folder of results: the least certain charts beside their tables."""

import heapq
from contextlib import suppress

from deplot_ft.report.page import CHARTS_SHOWN, Card, CardList, write_report
from deplot_ft.results.chart import FLAGS
from deplot_ft.results.folder import ResultsFolder
from deplot_ft.support.console import plural
from deplot_ft.support.errors import BadRecord


def write_predictions_report(folder: ResultsFolder) -> None:
    cards = []
    for entry in heapq.nsmallest(CHARTS_SHOWN, folder.entries.values(), key=lambda entry: entry.chart.doubt):
        confidence = entry.chart.table.confidence
        figure = "numbers from the file." if confidence is None else f"confidence {confidence:.2f}."
        told = " ".join([figure, *(FLAGS.get(flag, flag) for flag in folder.flags(entry))])
        with suppress(BadRecord):
            cards.append(Card(entry.name, folder.picture_file(entry), told, folder.table(entry)))
    total, problems = len(folder.entries), [message for messages in folder.problems.values() for message in messages]
    summary = f"{plural(total, 'chart')} read, {len(problems):,} not read. `deplot-ft review` lets you correct them."
    lists = [CardList("Least certain charts first", cards, total)]
    write_report(folder.path, "Charts", summary, lists, problems=problems[:CHARTS_SHOWN])
