"""The second reading, on the tiny model. What it gains on the real one is measured, not tested: see docs/results.md."""

import shutil
from dataclasses import replace

import pytest
from PIL import Image

from deplot_ft import ChartReader, Record, Table, evaluate
from deplot_ft.inference import rereading
from tests import tiny

DIGITS = [(number, 2, 7) for number in range(10)]
FIRST = Table([("k", "v"), ("a", "1"), ("b", "2")], confidence=0.9)


def described(table):
    return str(table), pytest.approx(table.confidence, abs=1e-4), table.doubtful


@pytest.mark.parametrize(("is_ours", "patches"), [(True, 11), (False, 18)])
def test_only_doubtful_charts_are_read_again_and_evaluate_agrees(trained, is_ours, patches, monkeypatch, tmp_path):
    if not is_ours:
        trained = shutil.copytree(trained, tmp_path / "model", ignore=shutil.ignore_patterns("training.json"))
    images = [
        tiny.draw(digits).resize((48, 48 + 9 * (number % 3)), Image.NEAREST) for number, digits in enumerate(DIGITS)
    ]
    first = ChartReader.from_pretrained(trained, fast=True).read(images)
    second = ChartReader.from_pretrained(trained, max_patches=patches, fast=True).read(images)
    bar = sum(sorted(table.confidence for table in first)[5:7]) / 2
    monkeypatch.setattr(rereading, "REREAD_BELOW", bar)
    expected = [
        rereading.reconciled(one, two) if one.confidence < bar or one.truncated else one
        for one, two in zip(first, second, strict=True)
    ]
    assert 0 < sum(str(one) != str(two) for one, two in zip(first, expected, strict=True)) < len(images)

    read = ChartReader.from_pretrained(trained, batch_size=2).read(images)
    assert [*map(described, read)] == [*map(described, expected)]
    assert ChartReader.from_pretrained(trained, precision="fp32").read(images) == first
    records = [
        Record(image, tiny.table(digits), name=str(digits)) for image, digits in zip(images, DIGITS, strict=True)
    ]
    assert [chart["prediction"] for chart in evaluate(records, trained).charts] == [*map(str, expected)]


def test_a_folder_of_fast_readings_does_not_pass_for_the_default_ones(cli, trained, tmp_path):
    tiny.draw(DIGITS[0]).save(tmp_path / "chart.png")
    flags = ("predict", tmp_path / "chart.png", "--model", trained, "--out", tmp_path / "out")
    cli(*flags, "--fast").succeeded()
    assert "Read 1 chart" in cli(*flags).succeeded().err
    assert "Read 0 charts" in cli(*flags).succeeded().err


def test_cells_on_which_the_readings_differ_lose_confidence():
    second = Table([("k", "v"), ("c", "3"), ("a", "1"), ("b", "7")], confidence=0.8)
    kept = rereading.reconciled(FIRST, second)
    assert (kept, kept.doubtful) == (second, {(1, 0), (1, 1), (3, 1)})
    assert kept.confidence == pytest.approx(0.8 * 6.5 / 8)
    assert described(rereading.reconciled(FIRST, FIRST)) == described(FIRST)


@pytest.mark.parametrize("second", [Table([], confidence=0), Table([("k", "v")], truncated=True, confidence=1)])
def test_a_whole_table_is_not_given_up_for_a_cut_off_or_empty_one(second):
    assert rereading.reconciled(FIRST, second) == FIRST
    assert rereading.reconciled(replace(second, truncated=True), FIRST) == FIRST
