"""Names, values and pictures as other programs write them."""

import json
import os
import struct
import unicodedata

import datasets
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from deplot_ft import BadInput, Record, Table
from deplot_ft.data.images import load_image
from deplot_ft.sources.find import open_records
from deplot_ft.tables.read import TextFormat
from tests import tiny


def target_of(data, **options):
    return [str(table) for table in open_records(data, TextFormat(**options))[0].references()]


@pytest.mark.parametrize(("listed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_manifest_finds_files_whose_names_are_composed_otherwise(tmp_path, listed, stored):
    stem = tmp_path / unicodedata.normalize(stored, "차트/매출")
    stem.parent.mkdir()
    tiny.draw((1, 2)).save(f"{stem}.png")
    stem.with_suffix(".csv").write_text("k,v\na,1")
    (tmp_path / "m.csv").write_text(unicodedata.normalize(listed, "image,target\n차트/매출.png,차트/매출.csv"))
    assert target_of(tmp_path / "m.csv") == ["k | v\na | 1"]
    assert open_records(tmp_path / "m.csv")[0].load_image().size == (48, 48)


def test_awkward_names_work_everywhere_and_never_reach_the_terminal(cli, trained, tmp_path):
    data = tiny.write_charts(tmp_path / "![x](y.png)", tiny.all_digits()[:12])
    for file in data.glob("*/*"):
        file.rename(file.with_stem(os.fsdecode("매출".encode("cp949")) + "\x1b[2J\x9b" + file.stem))
    other, model = tiny.write_charts(tmp_path / "other", tiny.all_digits()[12:24]), ("--model", trained)
    finished = [
        cli("train", "--data", data, other, *model, "--steps", 1, "--out", tmp_path / "run"),
        cli("predict", data / "images", *model, "--out", tmp_path / "out"),
        cli("predict", data / "images", *model),
        cli("predict", data / "images", *model, "--format", "jsonl"),
        cli("evaluate", "--data", data, *model, "--max-tokens", 4, "--out", tmp_path / "scored"),
        scored := cli("evaluate", "--data", data, "--predictions", tmp_path / "out", "--json"),
    ]
    assert not {"\x1b", "\x9b"} & set("".join(each.out + each.err for each in finished))
    assert [each.status for each in finished] == [0, 0, 0, 0, 1, 0]
    assert scored.json["rms_f1"] > 90
    assert "![x]" not in (tmp_path / "run" / "best" / "README.md").read_text()


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ({"target": [["x", "y", "z"], ["a", float("nan"), 2]]}, "x | y | z\na | | 2"),
        (
            {"target": [["x", "y"], [pd.Timestamp("2021-03-05"), np.float32(0.1)], [pd.NA, 1e-5]]},
            "x | y\n2021-03-05 | 0.1\n| 0.00001",
        ),
        ({"target": np.array([["x", "y"], ["a", "1"]])}, "x | y\na | 1"),
        ({"target": pd.DataFrame({"x": ["a"], "y": [0.1 + 0.2]})}, "x | y\na | 0.3"),
        ({"target": pd.DataFrame({"x": ["a"], "y": [1]}).set_index("x")}, "x | y\na | 1"),
        ({"target": "[['x', 'y'], ['a', 1]]"}, "x | y\na | 1"),
        ({"answer": "['14']"}, "14"),
        ({"answer": np.int64(14), "question": float("nan")}, "14"),
    ],
)
def test_a_python_value_means_what_its_owner_means(value, meant):
    assert target_of([{"image": "a.png", **value}]) == [meant]
    assert open_records([{"image": "a.png", **value}])[0].prompt is None


@pytest.mark.parametrize("answer", [float("nan"), None, b"14", {"a": 1}, object(), "['a' 'b']"], ids=lambda a: type(a))
def test_a_value_without_a_meaning_is_refused(answer):
    with pytest.raises(BadInput, match="item 0 has"):
        target_of([{"image": "a.png", "answer": answer}])


def test_frames_records_and_typed_columns_give_their_meaning():
    assert target_of(pd.DataFrame({"image": ["a.png"], "answer": [14]}, index=[7])) == ["14"]
    assert target_of([Record("a.png", [["x", "y"], ["a", None]])]) == [str(Table([["x", "y"], ["a", ""]]))]
    for feature, value, meant in (
        (datasets.ClassLabel(names=["bar", "line"]), 1, "line"),
        (datasets.Value("float32"), 12.3, "12.3"),
    ):
        rows = datasets.Dataset.from_dict({"image": ["a.png"], "label": [value]}).cast_column("label", feature)
        assert target_of(rows) == [meant]


def test_the_decimal_flag_reaches_a_manifests_text_and_not_its_numbers(tmp_path):
    (tmp_path / "m.jsonl").write_text(
        json.dumps({"image": "a.png", "target": [["k", "v"], ["a", "12,5"], ["b", 1.125]]})
    )
    assert target_of(tmp_path / "m.jsonl", decimal="comma") == ["k | v\na | 12.5\nb | 1.125"]


def exif(*tags):
    """Orientation 6 and these (tag, type, count, value). The fraction 1/2 lies at byte 100."""
    entries = sorted([(274, 3, 1, b"\x06\0\0\0"), *tags])
    directory = struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0" + (b"II*\0\x08\0\0\0" + directory).ljust(100, b"\0") + struct.pack("<II", 1, 2)


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("a.jpg", {"exif": exif((305, 5, 1, b"d\0\0\0"))}, (40, 80)),
        ("a.jpg", {"exif": exif((282, 2, 2, b"7\0\0\0"), (296, 3, 1, b"\x02\0\0\0"))}, (40, 80)),
        ("a.tif", {"tiffinfo": {274: 6}}, (40, 80)),
        ("a.png", {"exif": b"no such thing"}, (80, 40)),
        ("a.png", {"icc_profile": bytes(2_000_000)}, (80, 40)),
    ],
)
def test_metadata_never_spoils_a_picture(tmp_path, name, options, size):
    Image.new("RGB", (80, 40), "white").save(tmp_path / name, **options)
    assert load_image(tmp_path / name).size == load_image(load_image(tmp_path / name)).size == size


@pytest.mark.parametrize("inks", [["white"], ["black"], ["white", "black"]])
def test_text_on_a_transparent_picture_stays_visible(inks):
    image = Image.new("RGBA", (120, 90))
    pen = ImageDraw.Draw(image)
    pen.rectangle((90, 10, 110, 80), "orange")
    for line, ink in enumerate(inks):
        pen.text((5, 40 * line), "Oslo 12", ink, font_size=18)
    grey = np.asarray(load_image(image).convert("L"))
    assert all(np.ptp(grey[40 * line : 40 * line + 30, :80]) > 100 for line in range(len(inks)))


def test_every_picture_in_a_folder_is_read_and_every_other_file_is_named(cli, trained, tmp_path):
    for name, kind in (("plain.jpg", "JPEG"), ("saved.jfif", "JPEG"), ("modern.avif", "AVIF"), ("download", "PNG")):
        tiny.draw((4, 2)).save(tmp_path / name, kind)
    (tmp_path / "drawing.svg").write_text("<svg/>")
    finished = cli("predict", tmp_path, "--model", trained, "--format", "jsonl").succeeded()
    assert {json.loads(line)["name"] for line in finished.out.splitlines()} == {"plain", "saved", "modern", "download"}
    assert "drawing.svg" in finished.err
