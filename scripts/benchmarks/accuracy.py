"""Scores a model, and measures how well its doubts pick out its mistakes."""

import cProfile
import pstats

import tyro
from scipy.stats import mannwhitneyu

import deplot_ft
from deplot_ft.scores.metrics import rms


def main(data: str, model: str = "google/deplot", fast: bool = False) -> None:
    with cProfile.Profile() as profile:
        result = deplot_ft.evaluate(data, model, fast=fast)
    print(result)
    calls = pstats.Stats(profile).get_stats_profile().func_profiles
    print(f"The swap probe took {calls['log_probs'].cumtime:.0f} s of {calls['examine'].cumtime:.0f} s")

    outcomes, cells = result.evidence.outcomes, []
    for outcome in outcomes:
        table, right = outcome.prediction, rms(outcome.reference, outcome.prediction).right_in_prediction
        if not table.truncated:  # A loop's hundreds of cells would swamp the count; it is flagged as a whole.
            places = [(row, column) for row in range(1, len(table.rows)) for column in range(1, len(table.rows[row]))]
            cells += [(place not in right, place in table.doubtful) for place in places]
    wrong, marked, both = (sum(map(test, cells)) for test in (lambda c: c[0], lambda c: c[1], all))
    print(f"{len(cells)} values: {wrong} are wrong, {marked} are marked, {both} are both")

    poor, good = (
        [o.prediction.confidence for o in outcomes if (o.scores["score"] < 95) == side] for side in (True, False)
    )
    if poor and good:
        area = mannwhitneyu(good, poor).statistic / (len(good) * len(poor))
        print(
            f"{len(poor)} of {len(outcomes)} tables score under 95; confidence ranks them with an AUROC of {area:.2f}"
        )


if __name__ == "__main__":
    tyro.cli(main)
