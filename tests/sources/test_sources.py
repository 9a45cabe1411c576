import csv
import io
import json
import os
import shutil
import unicodedata

import datasets
import pytest
from PIL import Image

from deplot_ft import Record, Table
from deplot_ft.sources import index
from deplot_ft.sources.find import open_records
from deplot_ft.support.errors import BadInput
from tests import tiny

DIGITS = tiny.all_digits()[:5]


@pytest.fixture
def clean(tmp_path):
    return tiny.write_charts(tmp_path / "data", DIGITS)


def contents(source):
    records = open_records(source)
    return sorted((str(record.references()[0]), record.load_image().tobytes()) for record in records)


def rows(folder):
    return [(f"images/{path.stem}.png", f"targets/{path.name}") for path in (folder / "targets").iterdir()]


def inline(folder, target):
    return str(Table.from_rows(csv.reader((folder / target).read_text().splitlines())))


def sub_folders(folder):
    for image, target in rows(folder)[:3]:
        for file in (image, target):
            os.renames(folder / file, folder / file.replace("/", "/a/b.c/"))
    return folder


def side_by_side(folder):
    for pair in rows(folder):
        for file in pair:
            os.renames(folder / file, folder / os.path.basename(file))
    (folder / "README.md").write_text("About these charts")
    return folder


def chartqa(folder):
    (folder / "images").rename(folder / "png")
    (folder / "targets").rename(folder / "tables")
    return folder


def littered(folder):
    (image, target), *_ = rows(folder)
    (folder / image).rename(folder / "images" / unicodedata.normalize("NFD", "é.v2.PNG"))
    (folder / target).rename(folder / "targets" / "é.v2.CSV")
    for junk in ("images/.DS_Store", "images/Thumbs.db", "images/._1.png", "targets/._1.csv", "targets/~$1.xlsx"):
        (folder / junk).write_bytes(b"\0")
    (folder / "images" / "loop").symlink_to(folder / "images")
    return folder


def jsonl(folder):
    lines = [json.dumps({"image": image, "table": target}) for image, target in rows(folder)]
    (folder / "list.jsonl").write_text("\ufeff" + "\r\n\r\n".join(lines), encoding="utf-8")
    return folder / "list.jsonl"


def hugging_face(folder):
    lines = [json.dumps({"file_name": image, "text": inline(folder, target)}) for image, target in rows(folder)]
    (folder / "metadata.jsonl").write_text("\n".join(lines))
    shutil.rmtree(folder / "targets")
    return folder


def spreadsheet(folder):
    lines = ["My charts", "", "Image; Target ;Note", *(f"{i};{t};".replace("/", "\\") for i, t in rows(folder)), ";;"]
    (folder / "list.CSV").write_text("\n".join(lines))
    return folder / "list.CSV"


def dataset(folder):
    columns = {"image": [{"bytes": (folder / image).read_bytes(), "path": None} for image, _ in rows(folder)]}
    columns["text"] = [inline(folder, target) for _, target in rows(folder)]
    return datasets.Dataset.from_dict(columns).cast_column("image", datasets.Image())


def parquet(folder):
    dataset(folder).to_parquet(folder / "all.parquet")
    return folder / "all.parquet"


def saved_dataset(folder):
    dataset(folder).save_to_disk(str(folder / "saved"))
    return folder / "saved"


def python_objects(folder):
    first, second, *rest = DIGITS
    as_rows = {"image": tiny.draw(second), "table": [["k", "v"], *zip("abc", second, strict=False)]}
    return [(tiny.draw(first), str(tiny.table(first))), as_rows, *(Record(tiny.draw(d), tiny.table(d)) for d in rest)]


LAYOUTS = [sub_folders, side_by_side, chartqa, littered, jsonl, hugging_face, spreadsheet]


@pytest.mark.parametrize("arrange", [*LAYOUTS, dataset, parquet, saved_dataset, python_objects])
def test_every_source_gives_the_same_pairs(clean, arrange):
    expected = sorted((str(tiny.table(digits)), tiny.draw(digits).tobytes()) for digits in DIGITS)
    assert contents(arrange(clean)) == expected


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("targets/0000.csv", r"targets/0000.csv has no image \(looked for .*images/0000.\*\)"),
        ("images/0000.png", "images/0000.png has no table"),
        (f"images/{''.join(map(str, DIGITS[0]))}.jpg", "more than one image"),
    ],
)
def test_a_stray_file_is_named_and_shifts_nothing(clean, stray, message):
    (clean / stray).touch()
    with pytest.raises(BadInput, match=message):
        open_records(clean)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.jsonl", '{"image": "a.png", "text": "x"}\n{oops', "line 2 is not JSON"),
        ("m.jsonl", '{"picture": "a.png", "text": "x"}', "no image column"),
        ("m.jsonl", '{"image": "a.png", "text": "x", "answer": "y"}', "both 'text' and 'answer'"),
        ("m.csv", "image,answer\na.png,1,5", "line 2 has more cells"),
        ("m.csv", "a.png,x", "no header"),
        ("m.jsonl", "", "holds no charts"),
    ],
)
def test_a_doubtful_manifest_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=message):
        open_records(tmp_path / name)


def test_a_record_carries_its_prompt_and_its_answers_as_written(tmp_path):
    (tmp_path / "m.jsonl").write_text('{"image": "a.png", "question": "How many?", "answers": [1.50, "report.csv"]}')
    (record,) = open_records(tmp_path / "m.jsonl")
    assert record.prompt == "How many?"
    assert [str(answer) for answer in record.references()] == ["1.50", "report.csv"]


def split_names(count, most, prompts=(None,)):
    records = open_records([Record(f"{n}.png", "x", prompt) for n in range(count) for prompt in prompts])
    return [{record.image for record in part} for part in records.split(most)]


def test_the_split_is_capped_and_stays_put_when_files_are_added():
    training, validation = split_names(300, most=100)
    more_training, more_validation = split_names(600, most=100)
    assert 15 < len(validation) < 45
    assert training < more_training and validation < more_validation
    capped_training, capped_validation = split_names(3000, most=100)
    assert len(capped_validation) == 100
    assert training < capped_training


def test_questions_about_one_image_stay_on_one_side_of_the_split():
    training, validation = split_names(200, most=7, prompts=("Who?", "When?"))
    assert validation and not training & validation


def test_a_large_index_is_kept_until_its_folder_changes(clean, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(index, "WORTH_KEEPING", 1)
    monkeypatch.setattr(index, "TIMESTAMP_GRAIN_NS", 0)
    expected = contents(clean)
    (kept,) = (tmp_path / "cache" / "deplot-ft").iterdir()
    written = kept.stat().st_ino
    assert contents(clean) == expected
    assert kept.stat().st_ino == written

    kept.write_bytes(kept.read_bytes()[:-20])
    assert contents(clean) == expected
    tiny.write_charts(clean, [(1, 1)])
    assert len(open_records(clean)) == len(DIGITS) + 1


def test_a_data_sets_records_go_by_their_images_and_not_by_their_positions(clean):
    rows = dataset(clean)
    keys = open_records(rows).keys.tolist()
    assert len(set(keys)) == len(DIGITS)
    assert open_records(rows.select([4, 0, 0])).keys.tolist() == [keys[4], keys[0], keys[0]]


def test_questions_about_one_image_have_their_own_names():
    assert (
        len({record.name for record in open_records([Record("x.png", "1", "Who?"), Record("x.png", "2", "When?")])})
        == 2
    )


def test_uncompressed_images_with_the_same_margin_are_told_apart():
    def bitmap(digit):
        page, file = Image.new("RGB", (48, 96), "white"), io.BytesIO()
        page.paste(tiny.draw((digit, 1)), (0, 24))
        page.save(file, "BMP")
        return file.getvalue()

    rows = datasets.Dataset.from_dict({"image": [bitmap(digit) for digit in range(5)], "target": ["k | v"] * 5})
    assert len(set(open_records(rows).keys)) == 5
