"""The built-in fonts, or the user's own. NanumGothic lies beside this file, under the licence in OFL.txt."""

from functools import cache
from pathlib import Path

import fontpkg

from deplot_ft.errors import BadInput

BUILT_IN_FONTS = ("arimo", "nanum-gothic")


def font_file(font: str) -> Path:
    if font == "arimo":  # Has the metrics of Arial, which DePlot's prompt was drawn in.
        return Path(fontpkg.path("Arimo"))
    if font == "nanum-gothic":
        return Path(__file__).with_name("NanumGothic.ttf")
    if not Path(font).is_file():
        raise BadInput(f"--font {font} is not a file. Give a .ttf or .otf file, or {' or '.join(BUILT_IN_FONTS)}.")
    return Path(font)


def missing_glyphs(font: str, text: str) -> str:
    """The characters of the text that the font would draw as empty boxes."""
    known = code_points(font_file(font))
    return "".join(sorted({char for char in text if not char.isspace() and ord(char) not in known}))


@cache
def code_points(path: Path, face: int = 0) -> frozenset[int]:
    from fontTools.ttLib import TTFont  # Only here, so that `--help` need not wait for it.

    try:
        with TTFont(path, fontNumber=face, lazy=True) as font:
            return frozenset(font.getBestCmap() or ())
    except Exception as error:  # fontTools raises whatever its parsers meet.
        raise BadInput(f"--font {path} is not a readable font ({error}). Give a .ttf or .otf file.") from error
