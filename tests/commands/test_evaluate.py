import json
import shutil

import pytest

from deplot_ft import evaluate
from tests import tiny
from tests.helpers import codes, edit_json


@pytest.fixture
def predictions(unseen, tmp_path):
    return shutil.copytree(unseen / "targets", tmp_path / "predictions")


def test_json_holds_the_contracts_keys_and_saved_predictions_score_alike(cli, trained, unseen, tmp_path):
    result = cli("evaluate", "--data", unseen, "--model", trained, "--json", "--out", tmp_path / "out").succeeded().json
    scores = ["rms_precision", "rms_recall", "rms_f1", "rnss", "exact_match"]
    assert (result["count"], result["verdict"], result["findings"]) == (24, "pass", [])
    assert result["interval"][0] <= result["rms_f1"] <= result["interval"][1]
    assert result["swapped_loss"] > 10 * result["loss"]
    again = evaluate(unseen, predictions=tmp_path / "out" / "predictions")
    assert [again[name] for name in scores] == [result[name] for name in scores]


def test_gibberish_exits_with_status_1(cli, untrained, unseen):
    finished = cli("evaluate", "--data", unseen, "--model", untrained)
    assert finished.status == 1
    assert "Verdict: broken" in finished.out and "[never_stops]" in finished.out


def test_empty_malformed_and_missing_predictions_are_scored(cli, unseen, predictions):
    first, second, third, fourth = sorted(predictions.iterdir())[:4]
    first.write_text("")
    second.write_bytes(b'"\xff\x00')
    third.unlink()
    fourth.rename(fourth.with_suffix(".TXT")).write_text(tiny.table(map(int, fourth.stem)).to_text(" <0x0A> "))
    finished = cli("evaluate", "--data", unseen, "--predictions", predictions, "--json").succeeded()
    assert finished.json["rms_f1"] == pytest.approx(100 * 21 / 24)
    assert third.stem in finished.err and second.name in finished.err
    first.write_text("k,v\n가,1", encoding="cp949")
    cli("evaluate", "--data", unseen, "--predictions", predictions).refused(
        "2 predictions cannot be read", "Save it as UTF-8."
    )


def test_the_references_encoding_is_not_applied_to_predictions(tmp_path):
    data = tiny.write_charts(tmp_path / "data", [(1, 2)], lambda digits: tiny.table(digits, "가나"))
    predictions = shutil.copytree(data / "targets", tmp_path / "predictions")
    (data / "targets" / "12.csv").write_text("k;v\n가;1\n나;2", encoding="cp949")
    assert evaluate(data, predictions=predictions, encoding="cp949").exact_match == 100


def test_a_manifests_charts_find_their_predictions(unseen, predictions, tmp_path):
    shutil.copytree(unseen, tmp_path / "data")
    rows = [{"image": f"images/{path.stem}.png", "target": f"targets/{path.name}"} for path in predictions.iterdir()]
    (tmp_path / "data" / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = evaluate(tmp_path / "data", predictions=predictions, metric=lambda reference, _: len(reference.rows))
    assert result.rms_f1 == 100
    assert 3 < result.custom <= 4


def test_a_baseline_fails_on_a_real_drop_and_not_on_noise(cli, unseen, few_charts, predictions, tmp_path):
    command = ["evaluate", "--data", unseen, "--predictions", predictions, "--json"]
    (tmp_path / "earlier.json").write_text(cli(*command).succeeded().out)
    command += ["--baseline", tmp_path / "earlier.json"]
    files = sorted(predictions.iterdir())

    files[0].write_text("k,v\na,99")
    assert [chart["name"] for chart in cli(*command).succeeded().json["baseline"]["worse"]] == [files[0].stem]
    for file in files[:8]:
        header, first, *rest = (unseen / "targets" / file.name).read_text().splitlines()
        file.write_text("\n".join([header, f"{first}9", *rest]))
    dropped = cli(*command)
    assert (dropped.status, codes(dropped.json["findings"])) == (1, ["regression"])
    assert len(dropped.json["baseline"]["worse"]) == 8
    cli(*command, "--data", few_charts).refused("other charts")


def test_departures_from_the_models_recipe_are_named(trained, unseen, tmp_path):
    assert {"patches_mismatch", "prompt_mismatch"} <= set(
        codes(evaluate(unseen, trained, max_patches=4, prompt="A").findings)
    )
    copy = shutil.copytree(trained, tmp_path / "copy")
    edit_json(copy / "tokenizer.json", lambda tokenizer: tokenizer["model"]["vocab"].pop())
    result = evaluate(unseen, copy)
    assert (result.verdict, codes(result.findings)) == ("broken", ["tokenizer_mismatch"])


def test_a_bad_reference_or_an_occupied_out_is_refused(cli, trained, unseen, tmp_path):
    data = shutil.copytree(unseen, tmp_path / "data")
    cli("evaluate", "--data", data, "--model", trained, "--out", data).refused("already holds")
    min((data / "targets").iterdir()).write_text("k,v\na,1,5")
    cli("evaluate", "--data", data, "--model", trained).refused("ragged")


def test_another_font_than_the_models_is_named(trained, unseen):
    found = evaluate(unseen, trained, prompt="A", font="nanum-gothic", max_tokens=30).findings
    assert [finding.evidence.split()[0] for finding in found if finding.code == "recipe_mismatch"] == ["--font"]


def test_saved_predictions_that_were_cut_off_count_as_such(cli, trained, unseen, tmp_path):
    cli("predict", unseen / "images", "--model", trained, "--max-tokens", 9, "--out", tmp_path / "cut").succeeded()
    assert evaluate(unseen, predictions=tmp_path / "cut", out=tmp_path / "scored").truncated == 24
    assert evaluate(unseen, predictions=tmp_path / "scored" / "predictions").errors["cut_off"] == 24


def test_corrections_are_not_scored_as_the_models(cli, untrained, tmp_path):
    data, out = tiny.write_charts(tmp_path / "data", [(4, 2), (9, 0)]), tmp_path / "out"
    cli("predict", data, "--model", untrained, "--max-tokens", 8, "--out", out).succeeded()
    shutil.copytree(data / "targets", out / "images", dirs_exist_ok=True)
    finished = cli("evaluate", "--data", data, "--predictions", out / "images", "--json")
    assert (finished.json["rms_f1"], finished.json["truncated"]) == (0, 2) and "corrections to 2" in finished.err
    cli("predict", data / "images", "--model", untrained, "--max-tokens", 8, "--out", tmp_path / "flat").succeeded()
    shutil.copytree(data / "targets", tmp_path / "flat", dirs_exist_ok=True)
    assert evaluate(data, predictions=tmp_path / "flat").rms_f1 == 0


def test_train_data_is_a_flag_and_takes_several_sources(cli, unseen, few_charts, predictions):
    flags = ["--data", unseen, "--predictions", predictions, "--json", "--train-data", few_charts, unseen]
    assert codes(cli("evaluate", *flags).succeeded().json["findings"]) == ["validation_overlap"]


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".txt", " | ")])
def test_a_saved_predictions_short_row_is_not_padded(cli, tmp_path, suffix, separator):
    reference = "Fruit,2021,2022\nApples,120,135.5\nPears,80,64\nPlums,12,30\n"
    tiny.write_charts(tmp_path / "data", [(1, 2)])
    (tmp_path / "data" / "targets" / "12.csv").write_text(reference)
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / f"12{suffix}").write_text(reference.replace(",64", "").replace(",", separator))
    scores = cli("evaluate", "--data", tmp_path / "data", "--predictions", tmp_path / "saved", "--json").json
    assert scores["rms_f1"] == pytest.approx(90.91, abs=0.01)
