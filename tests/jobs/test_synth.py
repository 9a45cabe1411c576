"""`synth`: a target holds what its picture shows, and nothing else."""

import re
from itertools import combinations
from random import Random

import pytest
from PIL import Image

from deplot_ft import Table
from deplot_ft.config import SynthConfig
from deplot_ft.data.sources import open_records
from deplot_ft.synth import drawing
from deplot_ft.synth.charts import Chart, invent, value_of
from deplot_ft.synth.looks import Look, fonts_for, varied_look
from deplot_ft.synth.words import LANGUAGES
from tests.helpers import snapshot

KINDS = SynthConfig.kinds


def files(folder):
    return {path.relative_to(folder): content for path, content in snapshot(folder).items()}


def tables(folder):
    return [record.references()[0] for record in open_records(folder)]


def test_the_seed_decides_the_charts_and_the_number_of_workers_does_not(cli, tmp_path):
    for name, seed, count, workers in (("a", 1, 18, 1), ("b", 1, 18, 2), ("fewer", 1, 2, 1), ("other", 2, 2, 1)):
        flags = ("--count", count, "--seed", seed, "--workers", workers, "--language", "ko")
        cli("synth", "--out", tmp_path / name, *flags).succeeded()
    assert files(tmp_path / "a") == files(tmp_path / "b")
    assert files(tmp_path / "fewer").items() < files(tmp_path / "a").items()
    assert not set(files(tmp_path / "other").values()) & set(files(tmp_path / "a").values())
    assert {record.name.rpartition("-")[2] for record in open_records(tmp_path / "a")} == set(KINDS)
    cli("synth", "--out", tmp_path / "a", "--count", 1).refused("already holds")


@pytest.mark.parametrize("language", LANGUAGES)
def test_invented_tables_vary_and_are_read_back_as_they_were_written(language, tmp_path):
    from deplot_ft.tables.read import read_table

    charts = [invent(KINDS[n % 6], LANGUAGES[language], Random(n)) for n in range(600)]
    for chart in charts:
        (tmp_path / "t.csv").write_text(chart.target.to_csv(), encoding="utf-8")
        assert read_table(tmp_path / "t.csv") == chart.target
        if chart.tick:
            assert all(value_of(cell) % (chart.tick / 2) == 0 for column in chart.columns for cell in column)
    cells = {cell for chart in charts for column in chart.columns for cell in column}
    assert all(any(mark in cell for cell in cells) for mark in "-%.")
    points = [len(chart.table.rows) - 1 for chart in charts]
    assert min(points) == 3 and max(points) > 15
    assert len({row[0] for chart in charts for row in chart.table.rows[1:] if not row[0].isdigit()}) >= 60


@pytest.mark.parametrize("seed", range(24))
def test_every_cell_is_in_the_picture_and_no_text_is_covered_or_cut(seed, monkeypatch):
    rng, words = Random(seed), LANGUAGES["ko" if seed % 4 else "en"]
    drawn, draw = [], drawing.draw
    monkeypatch.setattr(drawing, "draw", lambda *both: drawn.append(draw(*both)) or drawn[-1])
    while True:
        chart = invent(KINDS[seed % 6], words, rng)
        if drawing.draw_legibly(chart, varied_look(chart, fonts_for(words.text, None), rng), 4):
            break
    figure, texts = drawn[-1]
    shown = " ".join(f" {text.get_text()} ".replace("\n", " ") for text in texts)
    header, *rows = chart.target.rows
    cells = [chart.target.title, *header, *(cell for row in rows for cell in row[: 1 if chart.tick else None])]
    assert [cell for cell in cells if cell and f" {cell} " not in shown] == []
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize("is_sideways", [False, True])
def test_bars_have_their_values_and_stand_in_the_tables_order(is_sideways):
    chart = Chart("stacked", Table([("k", "x", "y"), ("a", "10", "5"), ("b", "1,000", "20%")]))
    figure, _ = drawing.draw(chart, Look(fonts_for("", None)[0], ["red", "blue"], is_sideways=is_sideways))
    first, second = figure.axes[0].containers
    assert [list(first.datavalues), list(second.datavalues)] == [[10, 1000], [5, 20]]
    a, b = (bar.get_window_extent() for bar in first)
    assert a.y0 > b.y1 if is_sideways else a.x1 < b.x0


def test_simple_charts_have_one_style_and_as_many_labels_as_asked(cli, tmp_path):
    cli("synth", "--out", tmp_path, "--count", 8, "--simple", "--labels", 4, "--language", "ko").succeeded()
    assert {Image.open(file).size for file in (tmp_path / "images").iterdir()} == {(500, 260)}
    rows = [row for table in tables(tmp_path) for row in table.rows[1:]]
    assert len({label for label, _ in rows}) == 4
    assert all(re.fullmatch(r"[가-힣]+ \d+", " ".join(row)) for row in rows)


def test_own_words_however_they_were_saved_are_all_that_shows(cli, tmp_path):
    words = ["Köln", "São Paulo", "$5 or $6", "_x", "=A1"]
    untidy = "\ufeffKo\u0308ln \r\n\r\nSão  Paulo\r\n$5 or $6\r\nKÖLN\r\n_x\r\n=A1"
    for name, text in (("clean", "\n".join(words)), ("untidy", untidy)):
        (tmp_path / "words.txt").write_bytes(text.encode())
        cli("synth", "--out", tmp_path / name, "--count", 6, "--words", tmp_path / "words.txt").succeeded()
    assert files(tmp_path / "clean") == files(tmp_path / "untidy")
    labels = {cell for t in tables(tmp_path / "clean") for cell in (*t.rows[0], *(row[0] for row in t.rows))}
    assert labels == {"", *words}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"a,b,c,d,e", "1 different"),
        (b"a\t3\nb\t2", "line 1"),
        ("a\nb".encode("utf-16"), "UTF-8"),
        ("ก\nข\nค\nง".encode(), "--font"),
    ],
)
def test_a_word_list_that_cannot_be_drawn_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "words.txt").write_bytes(text)
    cli("synth", "--out", tmp_path / "out", "--count", 1, "--words", tmp_path / "words.txt").refused(cause)
    assert not (tmp_path / "out").exists()


def test_a_font_that_lacks_a_glyph_is_refused(cli, tmp_path):
    cli("synth", "--out", tmp_path / "a", "--count", 1, "--language", "ko", "--font", "arimo").refused("lacks")
    assert not (tmp_path / "a").exists()


def test_own_tables_are_drawn_as_they_are(cli, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.CSV").write_text("Jahr;Umsatz;Gewinn\n2020;1,50;-2\n2021;3,25;\n")
    (tmp_path / "in" / "b.txt").write_text("TITLE | 인구\n지역 | 명\n서울 | 9,411\n부산 | -3\n", encoding="utf-8")
    cli("synth", "--out", tmp_path / "out", "--tables", tmp_path / "in").succeeded()
    assert sorted(tables(tmp_path / "out"), key=str) == [
        Table([("Jahr", "Umsatz", "Gewinn"), ("2020", "1.50", "-2"), ("2021", "3.25", "")]),
        Table([("지역", "명"), ("서울", "9,411"), ("부산", "-3")], "인구"),
    ]
    cli("synth", "--out", tmp_path / "pies", "--tables", tmp_path / "in", "--kinds", "pie").refused("a.CSV suits none")
    (tmp_path / "in" / "c.csv").write_text("k,v\na,1\nb,many\n")
    cli("synth", "--out", tmp_path / "more", "--tables", tmp_path / "in").refused("c.csv has 'many'")
    assert not (tmp_path / "more").exists()


def test_a_table_is_never_drawn_in_a_way_that_hides_part_of_it(cli, tmp_path):
    flags = ["synth", "--out", tmp_path / "out", "--tables", tmp_path]
    (tmp_path / "a.csv").write_text("Country,\nPeru,3\nChile,4\n")
    cli(*flags, "--kinds", "pie").refused("suits none")
    (tmp_path / "a.csv").write_text("k,a,b,c,d,e,f,g,h,i\nx,1,2,3,4,5,6,7,8,9\n")
    cli(*flags).refused("more than 8 columns")


def test_kinds_add_up_and_are_not_dropped_by_simple(cli, tmp_path):
    flags = ["synth", "--out", tmp_path / "out", "--count", 2, "--kinds", "pie", "--kinds", "line"]
    cli(*flags, "--simple").refused("--simple draws")
    cli(*flags).succeeded()
    assert {file.stem.split("-")[-1] for file in (tmp_path / "out" / "images").iterdir()} == {"pie", "line"}
