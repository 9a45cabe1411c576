import pytest

from deplot_ft import Chart, Table
from deplot_ft.extract.results.folder import ResultsFolder
from tests.extract.reviewing import ROWS, opened, reviewing


@pytest.fixture
def folder(tmp_path, chart_png):
    """The least certain is the first."""
    with ResultsFolder.claimed(tmp_path / "out") as results:
        for number in range(4):
            table = Table(ROWS, confidence=number / 10, doubtful=frozenset({(1, 1), (3, 0)}))
            results.add(Chart(name=str(number), table=table, origin="model", picture=chart_png()), "")
    return results.path


@pytest.fixture
def page(browser, folder):
    with reviewing(folder) as (_, url):
        yield opened(browser, url)
