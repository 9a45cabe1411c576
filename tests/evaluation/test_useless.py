"""Ways in which a model can be useless and still score. None may pass."""

import random

import pytest

from deplot_ft import Record, Table, evaluate
from tests.helpers import codes

REGIONS = [
    "서울",
    "부산",
    "대구",
    "인천",
    "광주",
    "대전",
    "울산",
    "제주",
    "수원",
    "성남",
    "고양",
    "용인",
    "창원",
    "청주",
]
COUNTRIES = ["Peru", "Chile", "Kenya", "Japan", "Norway", "Poland", "Ghana", "Brazil", "India", "Egypt"]
RNG = random.Random(0)


def tables(labels=lambda: RNG.sample(REGIONS, 6), header=("지역", "인구 증가율")):
    RNG.seed(0)
    return [
        Table([header, *((label, *RNG.sample(range(10, 900), len(header) - 1)) for label in labels())])
        for _ in range(24)
    ]


def years():
    first = RNG.randint(1980, 2015)
    return range(first, first + 6)


def hangul():
    return "".join(chr(RNG.randint(0xAC00, 0xD7A3)) for _ in range(2))


def each_row(change):
    """`change(number, label, value)` gives a row."""
    return lambda table: Table([table.rows[0], *(change(n, *row) for n, row in enumerate(table.rows[1:]))])


def moved(table):
    return each_row(lambda n, _, value: (table.rows[1:][n - 1][0], value))(table)


KOREAN, YEARLY = tables(), tables(years, ("Year", "Sales"))
ENGLISH = tables(lambda: RNG.sample(COUNTRIES, 6), ("Country", "Share of respondents who agree with the statement"))
SERIES = tables(lambda: RNG.sample(COUNTRIES, 9), ("Country", "Men", "Women", "Boys"))
ALIKE = tables(lambda: [f"Department {letter}" for letter in RNG.sample("ABCDEFGH", 5)], ("Unit", "Staff"))


def scored(tmp_path, references, predictions, sources=None, **settings):
    data = {}
    for number, (reference, prediction) in enumerate(zip(references, predictions, strict=True)):
        (tmp_path / f"{number}.txt").write_text(str(prediction), encoding="utf-8")
        data.setdefault(sources[number] if sources else "", []).append(
            Record("unused.png", reference, name=str(number))
        )
    return evaluate(data, predictions=tmp_path, **settings)


USELESS = {
    "random labels": (KOREAN, each_row(lambda n, label, value: (hangul(), value)), "unreadable_script"),
    "one fixed list of labels": (KOREAN, each_row(lambda n, label, value: (REGIONS[n], value)), "wrong_labels"),
    "numbers for countries": (ENGLISH, each_row(lambda n, label, value: (n, value)), "wrong_labels"),
    "years 20 off": (YEARLY, each_row(lambda n, year, value: (int(year) + 20, value)), "wrong_labels"),
    "years one off": (YEARLY, each_row(lambda n, year, value: (int(year) + 1, value)), "wrong_labels"),
    "the one telling letter wrong": (ALIKE, each_row(lambda n, _, v: (f"Department {'VWXYZ'[n]}", v)), "wrong_labels"),
    "labels beside other values": (ENGLISH, moved, "wrong_labels"),
    "series misnamed": (SERIES, lambda table: Table([("Country", "A", "B", "C"), *table.rows[1:]]), "wrong_labels"),
    "values 8% off": (ENGLISH, each_row(lambda n, label, value: (label, int(value) * 1.08)), "wrong_values"),
    "two thirds of the rows dropped": (KOREAN, lambda table: Table(table.rows[:3]), "incomplete_tables"),
    "the last row dropped": (KOREAN, lambda table: Table(table.rows[:-1]), "incomplete_tables"),
    "a series dropped": (SERIES, lambda table: Table([row[:-1] for row in table.rows]), "incomplete_tables"),
    "an invented row": (ENGLISH, lambda table: Table([*table.rows, ("Total", "1")]), "incomplete_tables"),
    "a row repeated": (ENGLISH, lambda table: Table([*table.rows, *table.rows[-1:] * 2]), "incomplete_tables"),
    "11 charts get another's table": (KOREAN, lambda t: KOREAN[n + 1] if (n := KOREAN.index(t)) < 11 else t, "wrong_"),
    "four outputs for all charts": (KOREAN, lambda table: KOREAN[KOREAN.index(table) % 4], "same_output"),
}


@pytest.mark.parametrize("name", USELESS)
def test_it_does_not_pass_and_the_finding_says_why(tmp_path, name):
    references, spoil, code = USELESS[name]
    assert scored(tmp_path, references, references).verdict == "pass"
    RNG.seed(1)
    result = scored(tmp_path, references, map(spoil, references))
    assert result.verdict in ("immature", "broken")
    assert any(found.startswith(code) for found in codes(result.findings)), result


def test_right_numbers_under_wrong_labels_are_not_told_to_train_for_longer(tmp_path):
    result = scored(tmp_path, KOREAN, map(each_row(lambda n, label, value: (hangul(), value)), KOREAN))
    assert result.rms_f1 > 70 and result.value_accuracy == 100 and result.label_accuracy < 35
    assert result.errors == dict.fromkeys(result.errors, 0) | {"wrong_label": 24 * 6}
    assert not any("longer" in finding.message for finding in result.findings)


@pytest.mark.parametrize(
    "harmless",
    [
        lambda table: Table(list(zip(*table.rows, strict=True))),
        lambda table: Table([table.rows[0], *table.rows[:0:-1]]),
        lambda table: Table([[cell.upper() for cell in row] for row in table.rows], "A title"),
        lambda table: Table([("", table.rows[0][1].replace("agree", "agre")), *table.rows[1:]]),
        each_row(lambda n, label, value: (label, f"{int(value) * 1.01:.1f}%")),
    ],
    ids=["transposed", "rows reversed", "capitals and a title", "a typo in a long label", "1% off with a unit"],
)
def test_a_right_table_in_another_form_has_no_errors(tmp_path, harmless):
    result = scored(tmp_path, ENGLISH, map(harmless, ENGLISH))
    assert not any(result.errors.values()) and result.value_accuracy == 100 and result.label_accuracy > 98


def test_a_large_source_cannot_carry_a_small_one(tmp_path):
    references, sources = ENGLISH + KOREAN[:3], ["large"] * 24 + ["small"] * 3
    result = scored(tmp_path, references, ENGLISH + [moved(table) for table in KOREAN[:3]], sources)
    assert result.verdict == "immature" and result.label_accuracy == 100
    assert [finding.evidence[:20] for finding in result.findings] == ["In the source small:"]


def test_one_output_for_a_handful_of_charts_is_a_symptom(tmp_path):
    assert "same_output" in codes(scored(tmp_path, KOREAN[:6], KOREAN[:1] * 6).findings)


@pytest.mark.parametrize(("reads_new", "expected"), [(False, ["memorised_labels"]), (True, [])])
def test_a_few_unseen_labels_expose_a_model_that_recites(tmp_path, reads_new, expected):
    training = [
        Record("other.png", Table([table.rows[0], *((label, 1) for label in REGIONS[:-1])])) for table in KOREAN[:1]
    ]
    recite = each_row(lambda n, label, value: (label if reads_new or label != REGIONS[-1] else "가나", value))
    result = scored(tmp_path, KOREAN, map(recite, KOREAN), train_data=training)
    assert result.label_accuracy > 90 and result.unseen_label_accuracy == 100 * reads_new
    assert (result.verdict == "pass", codes(result.findings)) == (reads_new, expected)


def test_without_new_labels_the_unseen_score_is_null_with_a_notice(tmp_path, capsys):
    result = scored(tmp_path, KOREAN, KOREAN, train_data=[Record("other.png", table) for table in KOREAN[:12]])
    assert result.unseen_label_accuracy is None and "Every validation label" in capsys.readouterr().err
    assert "12 of the 24" in result.findings[0].evidence and "0 by image and 12 by table" in result.findings[0].evidence


def test_answers_from_a_small_set_are_not_one_output_for_all(tmp_path):
    rng = random.Random(0)
    answers = [rng.randint(1, 12) for _ in range(500)]
    outputs = [answer if rng.random() < 0.9 else rng.randint(1, 12) for answer in answers]
    assert scored(tmp_path, [Table([[answer]]) for answer in answers], outputs).verdict == "pass"
