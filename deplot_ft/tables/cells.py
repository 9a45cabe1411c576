"""One cell's text, from a file or from a Python value."""

import datetime
import math
import re
import unicodedata
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from deplot_ft.support.errors import BadRecord

# Colour codes, control characters, soft hyphens, zero-width spaces and direction marks.
# Joiners shape Persian and Hindi, and stay.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER_OF_ANY_WIDTH = re.compile(r"[-+−－＋]?[$＄¥￥₩￦]?[\d.,．，]*\d[%％]?")
_WIDE_DIGITS = re.compile("[０-９]+(?:．[０-９]+)?")
_JOINERS_AND_SPACE = " \u200c\u200d"


class Exact(str):
    """A number that its file stored as a number, so that --decimal has nothing to say about it."""


def clean_cell(cell: str) -> str:
    """One line, single spaces, composed accents, narrow digits: what a picture of the text would show."""
    visible = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", cell)).replace("<0x0A>", " ")
    line = " ".join(unicodedata.normalize("NFC", visible).split()).strip(_JOINERS_AND_SPACE)
    if not line.isascii():  # Only numbers: in East Asian text the wide marks are the right ones.
        is_number = _NUMBER_OF_ANY_WIDTH.fullmatch(line)
        line = _narrow(is_number) if is_number else _WIDE_DIGITS.sub(_narrow, line)
    is_negative = line[:1] == "\u2212" and line[1:2].isdigit()
    return "-" + line[1:] if is_negative else line  # Or it would not score as a number.


def _narrow(number: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", number[0])


def cell_text(value: object) -> str:
    """What the value's owner means by it. A missing value of Python, NumPy or pandas is an empty cell."""
    if isinstance(value, str):
        return value if isinstance(value, Exact) else clean_cell(value)
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[s]").item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool | np.bool_ | Integral):
        return Exact(value)
    if isinstance(value, Real | Decimal):
        return "" if math.isnan(value) else Exact(_number_text(value))
    if isinstance(value, datetime.datetime):
        return str(value.date() if value.time() == datetime.time() else value)
    if isinstance(value, bytes) or hasattr(value, "__len__") or type(value).__str__ is object.__str__:
        raise BadRecord(f"has a {type(value).__name__} where text or a number belongs. Give it as text.")
    return clean_cell(str(value))


def _number_text(value: Real | Decimal) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) < 100 else str(value)
    number: Any = value if isinstance(value, np.floating) and not isinstance(value, float) else float(value)
    if isinstance(number, float):
        # Arrow and pandas hand a float32 over as a float with a tail of noise. So does arithmetic, at the 17th digit.
        is_widened = abs(number) < 2**24 and float(np.float32(number)) == number and len(repr(number)) > 12
        number = np.float32(number) if is_widened else float(f"{number:.15g}")
    return np.format_float_positional(number, trim="0")
