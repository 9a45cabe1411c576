"""How well the flags tell bad tables from good. Takes pairs of folders: data, and `predict --out` on its images."""

import sys
from collections import Counter
from pathlib import Path

from deplot_ft.evaluation import metrics
from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.sources.find import open_records

BAD_BELOW, GOOD_ABOVE = 80, 95


def report(name: str, scored: list[tuple[float, tuple[str, ...]]]) -> None:
    bad, good = [f for score, f in scored if score < BAD_BELOW], [f for score, f in scored if score > GOOD_ABOVE]
    for kind, tables in ((f"under {BAD_BELOW}", bad), (f"over {GOOD_ABOVE}", good)):
        flags = dict(Counter(flag for each in tables for flag in each))
        print(f"{name}, {kind}: {sum(map(bool, tables))} of {len(tables)} are flagged {flags}")


if __name__ == "__main__":
    every = []
    for data, results in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        charts = {entry.name: entry.chart for entry in ResultsFolder(Path(results)).entries.values()}
        pairs = ((record, charts[record.name]) for record in open_records(data))
        scored = [(metrics.score(record.references(), chart.table)["score"], chart.flags) for record, chart in pairs]
        report(data, scored)
        every += scored
    report("All", every)
