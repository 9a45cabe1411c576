"""`--careful` on the tiny model. What it gains on the real one is measured, not tested: see docs/evaluation.md."""

import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from deplot_ft import ChartReader, Record, Table, evaluate
from deplot_ft.inference import careful, reader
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
    first = ChartReader.from_pretrained(trained).read(images)
    second = ChartReader.from_pretrained(trained, max_patches=patches).read(images)
    bar = sum(sorted(table.confidence for table in first)[5:7]) / 2
    monkeypatch.setattr(careful, "REREAD_BELOW", bar)
    monkeypatch.setattr(reader, "MOST_WAITING", 1)
    expected = [
        careful.reconciled(one, two) if one.confidence < bar or one.truncated else one
        for one, two in zip(first, second, strict=True)
    ]
    assert 0 < sum(str(one) != str(two) for one, two in zip(first, expected, strict=True)) < len(images)

    read = dict(ChartReader.from_pretrained(trained, careful=True, batch_size=2).stream([b"no image", *images]))
    assert "Image 0" in str(read.pop(0))
    assert [described(read[position]) for position in sorted(read)] == [*map(described, expected)]
    records = [
        Record(image, tiny.table(digits), name=str(digits)) for image, digits in zip(images, DIGITS, strict=True)
    ]
    assert [chart["prediction"] for chart in evaluate(records, trained, careful=True).charts] == [*map(str, expected)]


def test_a_folder_of_plain_readings_does_not_pass_for_careful_ones(cli, trained, tmp_path):
    tiny.draw(DIGITS[0]).save(tmp_path / "chart.png")
    flags = ("predict", tmp_path / "chart.png", "--model", trained, "--out")
    cli(*flags, tmp_path / "careful", "--careful").succeeded()
    assert json.loads((tmp_path / "careful" / "predictions.jsonl").read_text())["confidence"] > 0
    cli(*flags, tmp_path / "plain").succeeded()
    assert "Read 1 chart" in cli(*flags, tmp_path / "plain", "--careful").succeeded().err
    assert "Read 0 charts" in cli(*flags, tmp_path / "plain", "--careful").succeeded().err


def test_cells_on_which_the_readings_differ_lose_confidence():
    second = Table([("k", "v"), ("c", "3"), ("a", "1"), ("b", "7")], confidence=0.8)
    kept = careful.reconciled(FIRST, second)
    assert (kept, kept.doubtful) == (second, {(1, 0), (1, 1), (3, 1)})
    assert kept.confidence == pytest.approx(0.8 * 6.5 / 8)
    assert described(careful.reconciled(FIRST, FIRST)) == described(FIRST)


@pytest.mark.parametrize("second", [Table([], confidence=0), Table([("k", "v")], truncated=True, confidence=1)])
def test_a_whole_table_is_not_given_up_for_a_cut_off_or_empty_one(second):
    assert careful.reconciled(FIRST, second) == FIRST
    assert careful.reconciled(replace(second, truncated=True), FIRST) == FIRST
