import json
from pathlib import Path

import pytest

from deplot_ft.metrics import score
from deplot_ft.tables import Table

CASES = json.loads((Path(__file__).parent / "metric-cases.json").read_text(encoding="utf-8"))


def scored(reference, prediction):
    references = [reference] if isinstance(reference, str) else reference
    return score([Table.from_text(text) for text in references], Table.from_text(prediction))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_scores_equal_the_published_scorers(case):
    scores = scored(case["reference"], case["prediction"])
    for name in ("rms_precision", "rms_recall", "rms_f1", "rnss"):
        assert scores[name] == pytest.approx(case[name], abs=1e-3)


def test_a_predicted_title_is_not_scored_where_the_reference_has_none():
    assert set(scored("k | v\na | 1", "TITLE | 2021\nk | v\na | 1").values()) == {100}


def test_a_huge_prediction_is_scored_and_its_excess_counts_against_it():
    rows = "\n".join(f"row {number} | {number}" for number in range(20_000))
    scores = scored("k | v\nrow 1 | 1", f"k | v\n{rows}")
    assert scores["rms_recall"] == 100
    assert scores["rms_precision"] == pytest.approx(100 / 20_000)


@pytest.mark.parametrize(
    ("answers", "prediction", "anls", "relaxed", "exact"),
    [
        (["Paris"], "Paris", 100, 100, 100),
        (["Paris"], "paris", 100, 100, 0),
        (["Paris"], "Pariz", 80, 0, 0),
        (["Paris"], "Rome", 0, 0, 0),
        (["100"], "104", 200 / 3, 100, 0),
        (["100"], "106", 200 / 3, 0, 0),
        (["two", "2"], "2", 100, 100, 100),
    ],
)
def test_answers_are_scored_against_the_closest_right_one(answers, prediction, anls, relaxed, exact):
    expected = {"score": anls, "anls": anls, "relaxed_accuracy": relaxed, "exact_match": exact}
    assert scored(answers, prediction) == pytest.approx(expected)
