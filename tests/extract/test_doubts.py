"""A table that may be wrong as a whole is flagged, however sure the model was of each cell."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from deplot_ft import Chart, ModelFolder, Table
from deplot_ft.extract.doubts import Appearance, flags_of, untaught_languages
from tests.pages import Figure, png_of

RANDOM = np.random.default_rng(0)
DRAWINGS = {
    "marked line": lambda axes: axes.plot(RANDOM.random(40), marker="o"),
    "scattered points": lambda axes: axes.scatter(RANDOM.random(10), RANDOM.random(10)),
    "bars on a log axis": lambda axes: axes.bar(list("abcdefgh"), 10 ** np.linspace(2, 5.5, 8), log=True),
}


def printed_bars(axes, count):
    axes.bar_label(axes.bar(range(count), np.linspace(20, 95, count).round()))


def flags(draw, count, **more):
    draw((figure := Figure((7, 4))).add_subplot())
    table = Table([("k", "v"), *((str(row), "1") for row in range(count))], confidence=0.97)
    return flags_of(
        replace(table, **more), Appearance.of(Image.open(io.BytesIO(png_of(figure))).convert("RGB"), True), False
    )


@pytest.mark.parametrize("name", DRAWINGS)
def test_values_that_are_not_printed_are_estimated(name):
    assert flags(DRAWINGS[name], 8) == ("estimated",)


def test_printed_values_are_not_flagged_unless_rows_are_missing_or_ragged():
    assert flags(lambda axes: printed_bars(axes, 6), 6) == ()
    assert flags(lambda axes: printed_bars(axes, 14), 4) == ("missing_rows",)
    assert flags(lambda axes: printed_bars(axes, 3), 0, rows=[("k", "v"), ("a", "1", "2"), ("b", "3")]) == ("ragged",)


def test_a_flagged_table_ranks_before_any_that_is_only_less_sure():
    sure, unsure = (Table([("k", "v")], confidence=confidence) for confidence in (0.99, 0.91))
    flagged = Chart(name="", table=sure, origin="model", flags=("estimated",))
    assert flagged.doubt < Chart(name="", table=unsure, origin="model").doubt


def test_a_script_that_the_model_was_not_taught_is_known_by_the_page_or_by_the_guesses():
    stock, guessed, english = (
        ModelFolder.open("google/deplot", weights=False),
        Table([("貓錯率", "v")]),
        Table([("µg", "v")]),
    )
    assert untaught_languages("수도권 2021", english, stock) == ["ko"]
    assert untaught_languages("", guessed, stock) == [None]
    assert untaught_languages("Oslo", english, stock) == []
    vars(stock)["provenance"] = {"reads": ["ko"]}
    assert untaught_languages("수도권 2021", Table([("수도권", "v")]), stock) == []


def test_a_model_that_was_only_fine_tuned_must_show_that_it_reads_the_pages_script():
    tuned = ModelFolder.open("google/deplot", weights=False)
    vars(tuned)["provenance"] = {"reads": [], "step": 100}
    for guess in ("Seoul", "貓錯率", "밥솥"):
        assert untaught_languages("수도권 2021", Table([(guess, "v")]), tuned) == ["ko"]
    assert untaught_languages("수도권 2021", Table([("수도권", "v")]), tuned) == []
    assert untaught_languages("", Table([("수도권", "v")]), tuned) == []
    assert untaught_languages("", Table([("\ufffd", "v")]), tuned) == [None]
