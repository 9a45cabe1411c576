"""report.html: one file that needs no network and runs no script."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from deplot_ft.data.images import ImageSource, load_image
from deplot_ft.data.records import Records
from deplot_ft.errors import BadRecord
from deplot_ft.files import write_text
from deplot_ft.judging.evidence import Evidence, Outcome
from deplot_ft.judging.findings import Judgement
from deplot_ft.metrics import CellIndex, rms
from deplot_ft.tables import Table

REPORT_FILE = "report.html"
CHARTS_SHOWN = 50
ROWS_SHOWN, COLUMNS_SHOWN = 60, 30
THUMBNAIL = (720, 720)
CURVE_POINTS = 600
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("deplot_ft.report", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


@dataclass(frozen=True)
class Card:
    """One chart in the report."""

    name: str
    image: ImageSource
    figure: str
    prediction: Table
    reference: Table | None = None
    prompt: str | None = None


def write_evaluation_report(
    folder: Path,
    heading: str,
    evidence: Evidence,
    judgement: Judgement,
    records: Records,
    log_rows: Sequence[Mapping[str, Any]] = (),
) -> None:
    def card(outcome: Outcome) -> Card:
        record, figure = records[outcome.index], f"{evidence.score_name} {outcome.scores['score']:.1f}"
        return Card(outcome.name, record.image, figure, outcome.prediction, outcome.reference, record.prompt)

    worst = sorted(evidence.outcomes, key=lambda outcome: outcome.scores["score"])[:CHARTS_SHOWN]
    drawn = (("loss", "Training loss"), ("score", evidence.score_name), ("image_gain", "Loss saved by the image"))
    # Scores from before a change of the validation targets do not belong on one curve with later ones.
    since = max((row["step"] for row in log_rows if row.get("targets_changed")), default=0)
    log_rows = [
        row for row in log_rows if "verdict" not in row or row["step"] > since or row.get("targets_changed", not since)
    ]
    curves = [_curve(label, log_rows, key) for key, label in (*drawn, ("lr", "Learning rate"))]
    summary = "\n".join([f"{evidence.summary()} on {len(evidence.outcomes):,} charts", *evidence.source_summaries()])
    write_report(folder, heading, summary, list(map(card, worst)), len(evidence.outcomes), judgement, curves)


def write_report(
    folder: Path,
    heading: str,
    summary: str,
    cards: Sequence[Card],
    total: int,
    judgement: Judgement | None = None,
    curves: Sequence[dict[str, Any] | None] = (),
    problems: Sequence[str] = (),
) -> None:
    page = _TEMPLATES.get_template("report.html.jinja").render(
        heading=heading,
        summary=summary,
        judgement=judgement,
        curves=list(filter(None, curves)),
        problems=problems[:CHARTS_SHOWN],
        cards=[(card, _thumbnail(card.image), *_wrong_cells(card)) for card in cards],
        total=total,
        rows_shown=ROWS_SHOWN,
        columns_shown=COLUMNS_SHOWN,
    )
    write_text(folder / REPORT_FILE, page)


def _wrong_cells(card: Card) -> tuple[set[CellIndex], set[CellIndex]]:
    """In the reference and in the prediction: values without an equal partner, and labels that the other lacks."""
    if card.reference is None:
        return set(), set()
    match = rms(card.reference, card.prediction)

    def wrong(table: Table, other: Table, right: frozenset[CellIndex]) -> set[CellIndex]:
        labels = {cell.lower() for row in other.rows[:1] for cell in row} | {row[0].lower() for row in other.rows}
        return {
            (row, column)
            for row, cells in enumerate(table.rows[:ROWS_SHOWN])
            for column, cell in enumerate(cells[:COLUMNS_SHOWN])
            if ((row, column) not in right if row and column else cell.lower() not in labels)
            and (row or column or not table.has_entries)  # The corner is not scored.
        }

    return (
        wrong(card.reference, card.prediction, match.right_in_reference),
        wrong(card.prediction, card.reference, match.right_in_prediction),
    )


def _thumbnail(source: ImageSource) -> str | None:
    try:
        image = load_image(source)
    except BadRecord:
        return None
    image.thumbnail(THUMBNAIL)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85, subsampling=0)
    return base64.b64encode(buffer.getvalue()).decode()


def _curve(label: str, rows: Sequence[Mapping[str, Any]], key: str) -> dict[str, Any] | None:
    """Points in a unit square. A long run's are averaged, so that the file stays small."""
    points = [(row["step"], row[key]) for row in rows if row.get(key) is not None and math.isfinite(row[key])]
    if len(points) < 2:
        return None
    stride = math.ceil(len(points) / CURVE_POINTS)
    groups = (points[start : start + stride] for start in range(0, len(points), stride))
    points = [(group[-1][0], sum(value for _, value in group) / len(group)) for group in groups]
    last_step, values = points[-1][0], [value for _, value in points]
    low, high = min(0, *values), max(values)
    scaled = [(step / last_step, (value - low) / (high - low or 1)) for step, value in points]
    return {"label": label, "points": scaled, "low": low, "high": high, "last": values[-1], "last_step": last_step}
