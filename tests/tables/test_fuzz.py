"""Random tables come back as they were written, and any bytes give a table or a refusal."""

import io
import json
import tarfile
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deplot_ft import BadInput, Table
from deplot_ft.evaluation.metrics import score
from deplot_ft.sources.find import open_records
from deplot_ft.tables.number_formats import shown
from deplot_ft.tables.read import TABLE_SUFFIXES, read_prediction, read_table
from deplot_ft.tables.write import to_markdown

LABELS = st.text("ab 서é中,;|\"'=*_<&", max_size=6).map("k{}z".format)
NUMBERS = st.decimals(-9999, 9999, places=2).map(str)
TABLES = st.integers(1, 3).flatmap(
    lambda width: st.builds(
        lambda header, rows: Table([header, *rows]),
        st.tuples(*[LABELS] * (width + 1)),
        st.lists(st.tuples(LABELS, *[NUMBERS] * width), min_size=1, max_size=4),
    )
)
NOISE = st.lists(st.sampled_from([*'a1,;|\t"\n\r .-:[]{}\\`\0é', "TITLE", "sep=", "---", " | ", "1,5"])).map("".join)


def as_workbook(table):
    sheet = openpyxl.Workbook().active
    for row in table.rows:
        sheet.append(row)
    sheet.parent.save(file := io.BytesIO())
    return file.getvalue()


WRITERS = {
    ".csv": lambda table: table.to_csv().encode(),
    ".txt": lambda table: str(table).encode(),
    ".md": lambda table: to_markdown(table).encode(),
    ".xlsx": as_workbook,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=40)
@given(TABLES)
def test_a_table_is_the_same_in_every_format_as_target_and_as_prediction(folder, table):
    for suffix, write in WRITERS.items():
        (path := folder / f"t{suffix}").write_bytes(write(table))
        assert read_table(path) == read_prediction(path) == table
    for target in (table.rows, str(table)):
        (folder / "m.jsonl").write_text(json.dumps({"image": "a.png", "target": target}))
        assert open_records(folder / "m.jsonl")[0].references() == [table]


@given(NOISE.map(str.encode) | st.binary(max_size=40))
def test_any_bytes_give_a_table_or_a_refusal(folder, content):
    for suffix in TABLE_SUFFIXES:
        (path := folder / f"t{suffix}").write_bytes(content)
        with suppress(BadInput):
            prediction = read_prediction(path)
            assert score([read_table(path)], prediction)["exact_match"] == 100
    for name, start in (("m.csv", b"image,target\n"), ("m.jsonl", b""), ("m.json", b"["), ("m.tar", b"")):
        (folder / name).write_bytes(start + content)
        with suppress(BadInput):
            open_records(folder / name)[0].references()


@given(st.floats(allow_nan=False), st.lists(st.sampled_from([*'0#?.,%/ ;"\\ymdhs@_*[]E+-', "[h]", "[>1]", "General"])))
def test_any_number_format_gives_text_or_a_refusal(value, tokens):
    with suppress(BadInput):
        assert isinstance(shown(value, "".join(tokens)), str)


def spoilt(content, place, noise):
    start = place % len(content)
    return content[:start] + noise + content[start + len(noise) :]


@given(st.integers(0, 10**6), st.text('0-9eA"<>/ ', max_size=3).map(str.encode), st.integers(0, 20))
def test_a_spoilt_workbook_or_shard_gives_a_table_or_a_refusal(folder, place, noise, victim):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as sound, zipfile.ZipFile(folder / "t.xlsx", "w") as archive:
        names = sound.namelist()
        for name in names:
            content = sound.read(name)
            archive.writestr(name, spoilt(content, place, noise) if name == names[victim % len(names)] else content)
    with suppress(BadInput):
        read_table(folder / "t.xlsx")
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as shard:
        for name in ("é.png", "é.txt"):
            shard.addfile(tarfile.TarInfo(name))
    (folder / "s.tar").write_bytes(spoilt(file.getvalue(), place % 3072, noise))
    with suppress(BadInput):
        open_records(folder / "s.tar")[0].references()


WORKBOOK = as_workbook(Table([("k", "v"), ("a", "1")]))
