import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deplot_ft.extract.results.csv_files import is_as_written
from deplot_ft.tables import Table
from deplot_ft.tables.cells import clean_cell
from deplot_ft.tables.read import TextFormat, read_prediction, read_table
from deplot_ft.tables.write import from_json, to_json, to_markdown

to_csv = Table.to_csv

AWKWARD = st.text("ab1 ,;|\\\"'=-+@*_<>&#`.\t\n서é", max_size=6) | st.sampled_from(
    ["TITLE", "sep=;", "<br>", "---", "<0x0A>"]
)
ANY_CELL = AWKWARD | st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=6)
AS_WRITTEN = TextFormat(decimal="point")


@st.composite
def whole_tables(draw):
    """Named columns and labelled rows; values may be empty."""
    label = ANY_CELL.filter(lambda cell: clean_cell(cell) not in ("", "TITLE"))
    width = draw(st.integers(2, 4))
    header = draw(st.lists(label, min_size=width, max_size=width))
    row = st.tuples(label, *[ANY_CELL] * (width - 1))
    return Table([header, *draw(st.lists(row, min_size=1, max_size=4))], draw(st.none() | ANY_CELL))


ANY_TABLE = st.builds(Table, st.lists(st.lists(ANY_CELL, max_size=4), max_size=4), st.none() | ANY_CELL)


@given(ANY_TABLE)
def test_any_table_survives_the_models_text(table):
    assert Table.from_text(table.to_text()) == table


@given(ANY_TABLE)
def test_any_prediction_survives_the_journal_and_its_file_is_known_as_ours(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "prediction.csv"
    path.write_text(to_csv(table), encoding="utf-8")
    assert from_json(to_json(table)) == table
    assert is_as_written(path.read_bytes(), from_json(to_json(table)), ())


@pytest.mark.parametrize(("suffix", "write"), [("csv", to_csv), ("md", to_markdown), ("txt", str)])
@given(whole_tables())
def test_a_written_table_reads_back_as_a_target(tmp_path_factory, suffix, write, table):
    path = tmp_path_factory.getbasetemp() / f"target.{suffix}"
    path.write_text(write(table), encoding="utf-8")
    assert read_table(path, AS_WRITTEN) == read_prediction(path, AS_WRITTEN) == table


@given(ANY_TABLE)
def test_no_csv_cell_would_run_as_a_formula(table):
    for row in csv.reader(io.StringIO(to_csv(table))):
        for cell in row:
            assert cell[:1] not in ("=", "@")
            assert not re.match(r"[+-].*[a-dA-D(|!]", cell)


def test_negative_numbers_stay_numbers_and_the_title_comes_first():
    table = Table([["=SUM(A1)", "-2+3"], ["-3.5", "-4%"]], "@home", doubtful=frozenset({(1, 0)}))
    assert to_csv(table) == "TITLE,'@home\n'=SUM(A1),'-2+3\n-3.5,-4%\n"


def test_markdown_marks_doubtful_cells_and_escapes_html():
    table = Table([["k", "<b>"], ["a", "1"]], doubtful=frozenset({(1, 1)}))
    assert to_markdown(table) == "| k | \\<b\\> |\n| --- | --- |\n| a | *1* |\n"
