import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deplot_ft import Record
from deplot_ft.commands.evaluate import Evaluation
from deplot_ft.evaluation.accuracy import compare
from deplot_ft.evaluation.evidence import Evidence, Outcome
from deplot_ft.evaluation.metrics import score
from deplot_ft.evaluation.verdict import judge
from deplot_ft.tables import Table
from deplot_ft.tables.read import parse_table, read_prediction, read_table
from tests import tiny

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


def slashed(text):
    return text.replace(" / ", "\n")


@pytest.mark.parametrize(
    ("reference", "prediction", "expected"),
    [
        ("x | y / a | 0", "x | y / a | 5", {"rnss": 100}),
        ("x | y / a | 0", "x | y / a | 0", {"rnss": 0}),
        ("x | y / a | 1 / c | 2", "x | y / ac | 1 / b | 2", {"rms_f1": 70.83}),
        ("x | y / a | 1 / c | 2", "x | y / b | 1 / ac | 2", {"rms_f1": 0}),
        ("TITLE | / x | y / a | 1", "TITLE | / x | y / a | 2", {"rms_f1": 50}),
        ("TITLE | T / x | y / a | 1", "TITLE | / x | y / a | 1", {"rms_precision": 50, "rms_f1": 50}),
        # Our own rules.
        ("TITLE | / x | y / a | 1", "x | y / a | 1", {"rms_f1": 100}),
        ("x | y / a | 1,250", "x | y / a | 9,250", {"rms_f1": 0}),
        ("x | y / a | 1,250", "x | y / a | 1,251", {"rms_f1": 99.92}),
    ],
)
def test_the_published_scorers_corners(reference, prediction, expected):
    scores = scored(slashed(reference), slashed(prediction))
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("prediction", "labels", "values", "errors"),
    [
        ("x | Men | Kids / Oslo | 0.0 | 1250 / Lima | 40 | -$7", 100, 100, {}),
        ("x | Men | Kids / Oslo | 0 | 9,250 / Lima | 0.4 | -7.3", 100, 75, {"wrong_value": 1}),
        ("x | Men | Kids / Oslo | 0.1 | / Lima | 43% | 7", 100, 0, {"wrong_value": 4}),
        ("x | Kids | Men / Lama | -7 | 40% / Oslo | 1,250 | 0", 100 * 14 / 15, 100, {"wrong_label": 1}),
        ("x | Men / Oslo | 0", 100 * 7 / 15, 25, {"missing_row": 1, "missing_column": 1}),
        (
            "x | Men | Kids | Z / Oslo | 0 | 1,250 | 5 / Lima | 40% | -7 | 6",
            100 * 15 / 16,
            400 / 6,
            {"extra_column": 1},
        ),
        ("", 0, 0, {"missing_row": 2, "missing_column": 2}),
    ],
)
def test_labels_and_values_are_scored_apart_and_each_error_has_one_kind(prediction, labels, values, errors):
    reference = Table.from_text(slashed("x | Men | Kids / Oslo | 0 | 1,250 / Lima | 40% | -7"))
    found = compare(reference, Table.from_text(slashed(prediction)))
    assert (found.label_accuracy, found.value_accuracy, found.errors) == (
        pytest.approx(labels),
        pytest.approx(values),
        errors,
    )


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".txt", " | "), (".md", "|")])
def test_a_file_with_a_short_row_scores_100_against_itself(tmp_path, suffix, separator):
    (file := tmp_path / f"t{suffix}").write_text("x,p,q\na,1,2\nb,3\nc,4,5\nd\n".replace(",", separator))
    assert set(score([read_table(file)], read_prediction(file)).values()) == {100}


def test_a_short_row_is_forgiven_only_the_cells_that_the_reference_leaves_empty():
    reference = slashed("x | p | q / a | 1 | / b | 3 | 4")
    assert scored(reference, slashed("x | p | q / a | 1 / b | 3"))["rms_recall"] == 75


def test_full_width_digits_are_numbers():
    reference = parse_table(
        "年,２０２１,率\n１月,１２．５,４０％\n２．５倍,－３,１，２５０\n甲，乙,７,￥８", suffix=".csv"
    )
    prediction = Table.from_text(slashed("年 | 2021 | 率 / 1月 | 12.5 | 40% / 2.5倍 | -3 | 1,250 / 甲，乙 | 7 | ¥8"))
    assert set(score([reference], prediction).values()) == {100}
    assert reference.rows[3][0] == "甲，乙"


def test_one_evaluation_gives_one_count_of_the_outputs_that_hit_the_length_limit():
    def outcome(number):
        written = Table([("k", "v"), *[("a", str(number))] * (9 if number < 5 else 1)], truncated=True)
        return Outcome.of(number, Record("", tiny.table((number, 1, 2)), name="x"), written.to_text(), written, None)

    evidence = Evidence([outcome(number) for number in range(12)])
    told = str(Evaluation(evidence, judge(evidence)))
    assert re.findall(r"(\d+) (?:of 12 )?outputs [\w ]*length limit", told) == ["12"]
    assert "5 of 12 outputs outgrew their references" in told


def test_a_table_that_is_cut_off_is_one_error():
    assert compare(Table.from_text("k | v\na | 1\nb | 2"), Table([("k", "v"), ("a", "1")], truncated=True)).errors == {
        "cut_off": 1
    }


CELLS = st.sampled_from(["", "a", "bb", "가", "0", "1", "1.04", "2,000", "5%", "nan", "-", "1e999"])
GRIDS = st.lists(st.lists(CELLS, max_size=4), max_size=5).map(Table)


@given(GRIDS.filter(lambda table: table.has_entries), GRIDS)
def test_any_two_tables_get_scores_in_range_and_a_table_is_right_against_itself(reference, prediction):
    found, same = compare(reference, prediction), compare(reference, reference)
    assert all(0 <= (share or 0) <= 100 for share in (found.label_accuracy, found.value_accuracy))
    assert not same.errors and {same.label_accuracy, same.value_accuracy} <= {100, None}
