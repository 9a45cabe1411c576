"""README.md of a model folder."""

from pathlib import Path

import jinja2

from deplot_ft.console import printable
from deplot_ft.files import write_text
from deplot_ft.model.folder import ModelFolder
from deplot_ft.recipe import FONT_FILE
from deplot_ft.tables.write import escape_markdown

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("deplot_ft.report", "."), trim_blocks=True, keep_trailing_newline=True
)
_TEMPLATES.filters["python"] = lambda text: repr(text).replace("`", r"\x60")
_TEMPLATES.filters["text"] = lambda text: escape_markdown(printable(" ".join(text.split())))


def write_model_card(folder: Path) -> None:
    model = ModelFolder.open(folder)
    card = _TEMPLATES.get_template("model_card.md.jinja").render(
        recipe=model.recipe, font_file=FONT_FILE, vocabulary_size=model.embedding_rows, **model.provenance
    )
    write_text(folder / "README.md", card)
