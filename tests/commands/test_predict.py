import io
import json
import shutil

import numpy as np
import pytest

from deplot_ft import BadInput, ChartReader
from deplot_ft.inference.reader import Job
from tests import tiny
from tests.helpers import BIN, ROOT, run

DIGITS = [(4, 2, 7), (9, 0), (1, 5, 3)]


@pytest.fixture
def images(tmp_path):
    return tiny.write_charts(tmp_path / "data", DIGITS) / "images"


@pytest.fixture
def predict(cli, trained):
    return lambda *words: cli("predict", "--model", trained, *words)


def test_the_infer_script_prints_one_images_csv_and_nothing_else(first_run, images):
    finished = run(BIN / "python", ROOT / "scripts" / "infer.py", images / "427.png", "--model", first_run).succeeded()
    assert (finished.out, finished.err) == ("k,v\na,4\nb,2\nc,7\n", "")


def test_the_reader_takes_paths_bytes_and_images_and_keeps_their_order(trained, images):
    reader = ChartReader.from_pretrained(trained, batch_size=2)
    tables = reader.read([images / "427.png", (images / "90.png").read_bytes(), tiny.draw((1, 5, 3))])
    assert tables == [tiny.table(digits) for digits in DIGITS]
    assert all(table.confidence > 0.9 for table in tables)
    assert reader.read([]) == []
    tiny.draw((9, 0)).save(file := io.BytesIO(), "PNG")
    pixels = np.asarray(tiny.draw((9, 0)))
    assert [reader.read(source) for source in (file, pixels, [pixels / 255])] == [[tiny.table((9, 0))]] * 3
    with pytest.raises(BadInput, match=r"absent\.png"):
        reader.read(["absent.png"])


def test_streaming_holds_only_a_batch_of_images(trained):
    taken = []
    endless = (taken.append(number) or Job(number, tiny.draw((4, 2)), None) for number in range(10**9))
    stream = ChartReader.from_pretrained(trained, batch_size=3).stream(endless)
    assert len([next(stream) for _ in range(10)]) + 3 >= len(taken)


def test_an_output_that_hits_the_length_limit_says_so(predict, images):
    finished = predict(images / "427.png", "--max-tokens", 5, "--format", "jsonl").succeeded()
    assert "length limit" in finished.err
    assert finished.json["truncated"]


def test_a_bad_image_is_passed_over_and_a_second_run_does_only_what_is_left(predict, images, tmp_path):
    out, good = tmp_path / "out", (images / "90.png").read_bytes()
    (images / "90.png").write_bytes(b"corrupt")
    predict(images, "--out", out).refused("1 of 3 images", "90.png")
    assert sorted(path.name for path in out.glob("*.csv")) == ["153.csv", "427.csv"]

    (images / "90.png").write_bytes(good)
    (out / "153.csv").unlink()
    with (out / "predictions.jsonl").open("a") as journal:
        journal.write('{"format_version": 1, "name": "9')
    assert "Read 1 chart into" in predict(images, "--out", out).succeeded().err
    for digits in DIGITS:
        assert (out / f"{''.join(map(str, digits))}.csv").read_text() == tiny.table(digits).to_csv()

    tiny.draw((8, 8)).save(images / "90.png")
    predict(images, "--out", out).succeeded()
    assert (out / "90.csv").read_text() == tiny.table((8, 8)).to_csv()
    assert len([json.loads(line) for line in (out / "predictions.jsonl").read_text().splitlines()]) == 3


def test_two_inputs_never_share_an_output_name(predict, images, tmp_path):
    other, out = tmp_path / "data" / "other", tmp_path / "out"
    other.mkdir()
    tiny.draw((8, 8)).save(other / "427.png")
    predict(images, other, "--out", out).refused("would share")
    predict(images, images / "427.png", "--out", out).succeeded()
    predict(other, "--out", out).refused("would share")
    predict(tmp_path / "data", "--out", tmp_path / "both", "--format", "md").succeeded()
    assert "| a | 8 |" in (tmp_path / "both" / "other" / "427.md").read_text()
    assert "| a | 4 |" in (tmp_path / "both" / "images" / "427.md").read_text()


def test_files_that_are_not_its_own_are_never_overwritten(predict, images, tmp_path):
    out = shutil.copytree(images.parent / "targets", tmp_path / "out")
    (out / "427.csv").write_text("mine")
    (out / "90.csv").unlink()
    assert "Leaving alone 2 files" in predict(images, "--out", out).succeeded().err
    assert (out / "427.csv").read_text() == "mine"
    assert (out / "427~2.csv").read_text() == tiny.table((4, 2, 7)).to_csv()


def test_a_corrected_table_survives_a_change_of_its_image(predict, images, tmp_path):
    predict(images, "--out", tmp_path / "out").succeeded()
    (tmp_path / "out" / "90.csv").write_text("corrected")
    tiny.draw((8, 8)).save(images / "90.png")
    predict(images, "--out", tmp_path / "out").succeeded()
    assert (tmp_path / "out" / "90.csv").read_text() == "corrected"
    assert (tmp_path / "out" / "90~2.csv").read_text() == tiny.table((8, 8)).to_csv()


def test_no_such_image_or_model_is_refused(predict, images, tmp_path):
    predict(tmp_path / "absent.png").refused("absent.png does not exist")
    predict(images.parent / "targets").refused("holds no images")
    predict(images, "--model", images).refused("neither config.json nor best/")


def test_the_real_model_reads_a_chart(cli, tmp_path):
    cli("synth", "--out", tmp_path / "data", "--count", 1, "--simple").succeeded()
    (image,), (target,) = (tmp_path / "data" / "images").iterdir(), (tmp_path / "data" / "targets").iterdir()
    lines = cli("predict", image).succeeded().out.splitlines()
    expected = target.read_text().splitlines()[1:]
    assert [line.removesuffix(".0") for line in lines[-len(expected) :]] == expected
