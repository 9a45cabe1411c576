"""Whether a score has dropped since an earlier evaluation, by more than the choice of charts explains."""

import statistics
from pathlib import Path
from typing import Any, NamedTuple

from deplot_ft.evaluation.evidence import Evidence, bootstrap_interval
from deplot_ft.evaluation.findings import Finding
from deplot_ft.support.errors import BadInput
from deplot_ft.support.files import read_json, require_version

EVALUATION_VERSION = 1
CHARTS_NAMED = 10


class Earlier(NamedTuple):
    score: float
    prediction: str | None


def read_baseline(path: Path, names: set[str]) -> dict[str, Earlier]:
    """The earlier score of each chart. It must cover the same charts, since the comparison pairs them."""
    content = read_json(path)
    try:
        scores = {str(c["name"]): Earlier(float(c["score"]), c.get("prediction")) for c in content["charts"]}
    except (KeyError, TypeError, ValueError) as error:
        raise BadInput(
            f"--baseline {path} has no scores for each chart. Give the output of `evaluate --json`."
        ) from error
    require_version(path, content.get("format_version"), EVALUATION_VERSION)
    if different := names ^ scores.keys():
        raise BadInput(
            f"--baseline {path} was scored on other charts: {len(different):,} names, such as {min(different)}, are in "
            "only one of the two. Score the earlier model on this --data."
        )
    return scores


def compare(evidence: Evidence, earlier: dict[str, Earlier]) -> tuple[dict[str, Any], list[Finding]]:
    now = {outcome.name: outcome.scores["score"] for outcome in evidence.outcomes}
    changes = {name: now[name] - earlier[name].score for name in now}
    low, high = bootstrap_interval(list(changes.values()))
    worse = sorted((name for name in changes if changes[name] < -1e-6), key=changes.__getitem__)
    change, regressed = statistics.fmean(changes.values()), high < -1e-6
    comparison = {
        "change": change,
        "interval": [low, high],
        "regressed": regressed,
        "worse": [{"name": name, "before": earlier[name].score, "after": now[name]} for name in worse],
    }
    evidence_text = (
        f"{evidence.score_name} changed by {change:+.1f} ({low:+.1f} to {high:+.1f}). {len(worse):,} charts got worse: "
        f"{', '.join(worse[:CHARTS_NAMED])}{', …' if len(worse) > CHARTS_NAMED else '.'}"
    )
    return comparison, [Finding("regression", evidence_text, fatal=True)] if regressed else []
