"""Data as the Hub and other trainers keep it."""

import base64
import json

import datasets
import pytest
from PIL import Image

from deplot_ft import BadInput
from deplot_ft.sources.find import open_records
from tests import tiny
from tests.sources import layouts
from tests.sources.layouts import SPLITS, contents, pairs, png, write, write_lines

WITH_SPLITS = "parquet_files hub_download hub_conversion splits_in_the_card saved_splits parquet_column manifest_column"
WITH_SPLITS += " manifests image_folders whole_folders inner_folders side_by_side annotations shards"
CHARTS = SPLITS["train"]


@pytest.mark.parametrize("layout", WITH_SPLITS.split())
def test_a_data_sets_splits_are_kept_apart(tmp_path, layout, capsys):
    getattr(layouts, layout)(root := tmp_path / "test [1]")
    assert contents(root) == pairs(SPLITS["train"])
    assert "Taking the train split" in capsys.readouterr().err
    assert contents(root, flag="--val-data") == pairs(SPLITS["val"])
    assert contents(root, split="test") == pairs(SPLITS["test"])


def test_a_dataset_dicts_splits_are_not_taken_for_sources():
    splits = datasets.DatasetDict({split: layouts.dataset(SPLITS[split]) for split in ("train", "test")})
    assert (contents(splits), contents(splits, flag="--val-data")) == (pairs(CHARTS), pairs(SPLITS["test"]))
    assert isinstance(splits["train"][0]["image"], Image.Image)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["val.parquet", "test.parquet"], "none is for train"),
        (["a-00000-of-00001.parquet", "b-00000-of-00001.parquet"], "none is for train"),
        (["train.parquet", "holdout.parquet"], "in no split"),
        (["bars/train.parquet", "pies/train.parquet"], "in bars/ and in pies/"),
    ],
)
def test_splits_that_leave_a_doubt_are_refused(tmp_path, names, message):
    for name in names:
        write(tmp_path / name, "")
    with pytest.raises(BadInput, match=message):
        open_records(tmp_path)


def test_one_split_is_taken_whatever_its_name_and_a_topic_is_no_split(tmp_path):
    tiny.write_charts(tmp_path / "one" / "test", CHARTS)
    assert contents(tmp_path / "one") == pairs(CHARTS)
    write_lines(tmp_path / "one" / "all.jsonl", layouts.rows_beside(tmp_path / "one", SPLITS["val"]))
    assert contents(tmp_path / "one") == pairs(SPLITS["val"])
    for topic, digits in zip(("blood-test", "job training"), CHARTS, strict=True):
        write(tmp_path / "topics" / topic / "1.png", png(digits))
        write(tmp_path / "topics" / topic / "1.csv", tiny.table(digits).to_csv())
    assert contents(tmp_path / "topics") == pairs(CHARTS)


def turns(answer, image_part=None):
    asked = [image_part or {"type": "image"}, {"type": "text", "text": "Give the table."}]
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": [{"type": "text", "text": answer}]}]


@pytest.mark.parametrize(
    "columns",
    [lambda chat: {"messages": chat}, lambda chat: {"prompt": chat[:1], "completion": chat[1:]}],
    ids=["messages", "completion"],
)
def test_trls_conversations_are_read_from_parquet_and_those_without_a_table_are_counted(tmp_path, columns):
    answers = {digits: str(tiny.table(digits)) for digits in CHARTS} | {(9, 9): "A blue chart."}
    rows = [{"images": [{"bytes": png(d), "path": None}], **columns(turns(answer))} for d, answer in answers.items()]
    chats = datasets.Dataset.from_list(rows).cast_column("images", datasets.List(datasets.Image()))
    chats.to_parquet(tmp_path / "chats.parquet")
    assert contents(tmp_path) == contents(chats) == contents([chats[0], chats[1]]) == pairs(CHARTS)
    records = open_records(tmp_path)
    assert records[0].prompt is None and "item 2 has no answer that is one table" in records.left_out[0]
    assert set(records.keys) == set(open_records(layouts.dataset(CHARTS)).keys)


@pytest.mark.parametrize(
    "part",
    [
        lambda file: {"type": "image", "image": file.name},
        lambda file: {"type": "image", "path": f"images/{file.name}", "text": None},
        lambda file: {"type": "image", "url": f"file://{file}"},
        lambda file: {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"},
        },
    ],
    ids=["image", "path", "url", "base64"],
)
def test_an_image_inside_the_users_turn_is_found(tmp_path, part):
    files = {digits: write(tmp_path / "images" / f"{digits[0]}.png", png(digits)) for digits in CHARTS}
    write_lines(tmp_path / "chats.jsonl", ({"messages": turns(str(tiny.table(d)), part(f))} for d, f in files.items()))
    assert contents(tmp_path / "chats.jsonl") == pairs(CHARTS)


def test_an_image_on_the_web_and_an_answer_marked_as_bad_are_named(tmp_path):
    chat = turns("k | v\na | 1", {"type": "image", "url": "https://example.invalid/1.png"})
    records = open_records(write_lines(tmp_path / "m.jsonl", [{"messages": chat}, {"messages": chat, "label": False}]))
    assert "line 2 has an answer that is marked as bad" in records.left_out[0]
    with pytest.raises(BadInput, match="line 1 has its image on the web"):
        records[0]


TEXT = "k | v\na | 1.50"


def as_each_kind_of_target(tmp_path, text):
    rows = [{"text": text}, {"caption": text}, {"target": write(tmp_path / "t.txt", text)}]
    return [open_records([{"image": "a.png", **row}]) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"gt_parse": {"text_sequence": TEXT}}),
        str({"table": TEXT}),
        f"```json\n{json.dumps({'table': TEXT}, indent=1)}\n```",
        json.dumps(TEXT),
        json.dumps(TEXT).strip('"'),
        json.dumps([TEXT]),
        '[{"k": "a", "v": 1.50}]',
        '{"columns": ["k", "v"], "data": [["a", 1.50]]}',
        "| k | v |\n|---|---|\n| a | 1.50 |",
    ],
)
def test_a_wrapped_table_is_unwrapped(tmp_path, text):
    assert {str(records[0].references()[0]) for records in as_each_kind_of_target(tmp_path, text)} == {TEXT}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"Oslo": "3"}', "is JSON"),
        ('{"gt_parse": {"title": "T", "values": [1, 2]}}', "is JSON"),
        ('{"table": "k | v', "is not whole"),
        ("<table><tr><td>a</td><td>1</td></tr></table>", "is markup"),
        ("\\begin{tabular}{ll} a & 1 \\end{tabular}", "is markup"),
        ("<s_answer>3</s_answer>", "is markup"),
    ],
)
def test_code_that_holds_no_plain_table_is_named(tmp_path, text, cause):
    for records in as_each_kind_of_target(tmp_path, text):
        with pytest.raises(BadInput, match=cause):
            records[0].references()


def test_the_path_of_a_file_that_is_no_table_is_not_learnt_as_a_caption():
    with pytest.raises(BadInput, match="no table file"):
        open_records([{"image": "a.png", "target": "targets/a.json"}])[0]


@pytest.mark.parametrize("text", ["[2014, 2016]", "[Oslo, Lima]", "{x} is highest", "Saved in C:\\new", '"Yes"'])
def test_an_answer_with_brackets_stays_as_it_is(tmp_path, text):
    assert {str(records[0].references()[0]) for records in as_each_kind_of_target(tmp_path, text)} == {text}


def test_evaluate_scores_the_test_split(cli, tmp_path):
    layouts.whole_folders(tmp_path)
    scored = cli("evaluate", "--data", tmp_path, "--predictions", tmp_path / "test" / "targets", "--json").json
    assert scored["rms_f1"] == 100
