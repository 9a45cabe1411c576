"""`review`: serves the page on which a folder's tables are corrected and accepted."""

import signal
import webbrowser
from contextlib import suppress
from pathlib import Path

from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.extract.review.server import serving
from deplot_ft.settings.config import ReviewConfig
from deplot_ft.support.console import log, plural
from deplot_ft.support.errors import BadInput


def run(config: ReviewConfig) -> None:
    path = Path(config.folder).expanduser()
    if not ResultsFolder.is_at(path):
        raise BadInput(f"{path} is no folder of results. Make one with `deplot-ft predict FILE --out {path}`.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ResultsFolder.claimed(path) as folder, serving(folder, config.port) as (url, serve):
        print(url, flush=True)
        log.info(
            f"{plural(len(folder.entries), 'chart')} to review. Each edit is saved at once; Ctrl-C ends the review."
        )
        if config.open:
            webbrowser.open(url)
        with suppress(KeyboardInterrupt):
            serve()
