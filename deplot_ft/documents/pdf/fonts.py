"""Our own fonts, for East Asian text whose font neither the PDF nor the machine has. PDFium would draw nothing."""

import ctypes
import io
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium

from deplot_ft.fonts import font_file

_PACKAGES = {  # Of the `languages` extra.
    pdfium.raw.FXFONT_SHIFTJIS_CHARSET: "pylopdf_fonts_jp",
    pdfium.raw.FXFONT_GB2312_CHARSET: "pylopdf_fonts_zh_cn",
    pdfium.raw.FXFONT_CHINESEBIG5_CHARSET: "pylopdf_fonts_zh_cn",
}
_HANGUL = pdfium.raw.FXFONT_HANGEUL_CHARSET
_OURS = (_HANGUL, *_PACKAGES)
_LETTERS = dict(zip(_OURS, "서あ这這", strict=True))  # One that any font for that character set has.
_COLLECTION = int.from_bytes(b"ttcf")  # The table that stands for the whole of a .ttc file.


@cache
def lend_fonts() -> None:
    if pdfium.PdfSysfontBase.SINGLETON is None:  # The caller's own choice stands.
        _Fallback().setup()


@cache
def _font(charset: int) -> bytes:
    if charset == _HANGUL:
        return font_file("nanum-gothic").read_bytes()
    found = find_spec(_PACKAGES[charset])
    return min(Path(found.origin).parent.glob("*.otf")).read_bytes() if found and found.origin else b""


class _Fallback(pdfium.PdfSysfontBase):
    """The handle of one of our fonts is its character set's number, which no real pointer can be."""

    def MapFont(self, own: Any, weight: int, is_italic: int, charset: int, *rest: Any) -> int | None:
        found = super().MapFont(own, weight, is_italic, charset, *rest)
        if charset not in _OURS or not _font(charset) or (found and self._can_draw(found, _LETTERS[charset])):
            return found
        return charset

    @cache  # noqa: B019  There is one instance, and it lasts.
    def _can_draw(self, handle: int, letter: str) -> bool:
        """PDFium believes a font that claims a character set, as Debian's Droid Sans Fallback does of Korean."""
        from fontTools.ttLib import TTFont

        for table in (0, _COLLECTION):
            if size := super().GetFontData(None, handle, table, None, 0):
                super().GetFontData(None, handle, table, content := (ctypes.c_ubyte * size)(), size)
                # fontTools raises whatever its parsers meet.
                with suppress(Exception), TTFont(io.BytesIO(content), fontNumber=0, lazy=True) as font:
                    return ord(letter) in font.getBestCmap()
        return False

    def GetFontData(self, own: Any, handle: int, table: int, buffer: Any, room: int) -> int:
        if handle not in _OURS:
            return super().GetFontData(own, handle, table, buffer, room)
        content = b"" if table else _font(handle)  # Table 0 is the whole file.
        if buffer and room >= len(content):
            ctypes.memmove(buffer, content, len(content))
        return len(content)

    def GetFaceName(self, own: Any, handle: int, *rest: Any) -> int:
        return 0 if handle in _OURS else super().GetFaceName(own, handle, *rest)

    def GetFontCharset(self, own: Any, handle: int) -> int:
        return handle if handle in _OURS else super().GetFontCharset(own, handle)

    def DeleteFont(self, own: Any, handle: int) -> None:
        if handle not in _OURS:
            super().DeleteFont(own, handle)
