"""What a tick's label means: a number or a date."""

import calendar
import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

_NUMBER = re.compile(
    r"[$€£¥₩]? ?([-+–△▲]?) ?[$€£¥₩]?(\d[\d, ']*(?:\.\d+)?|\.\d+)(e[-+]?\d{1,2})? ?(\D{0,3})", re.ASCII | re.IGNORECASE
)
_POWER = re.compile(r"(?:(-?[\d.]+) ?)?[×·x]? ?(10|2)([⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2})")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_FACTORS = {"k": 1e3, "K": 1e3, "천": 1e3, "千": 1e3, "만": 1e4, "万": 1e4, "M": 1e6, "억": 1e8, "亿": 1e8, "億": 1e8}
_FACTORS |= {"B": 1e9, "G": 1e9, "bn": 1e9, "조": 1e12}
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y-%m", "%Y/%m/%d", "%Y/%m", "%Y.%m.%d", "%Y.%m", "%Ym%m", "%b %Y", "%B %Y", "%b-%y", "%b %y"),
    *("%b-%Y", "%Y %b", "%m/%Y", "%d %b %Y", "%b %d, %Y", "%d.%m.%Y", "%Y년 %m월", "%Y年%m月"),
)
_QUARTER = re.compile(r"(?P<year>\d{4})[ :.-]?[qQ](?P<quarter>[1-4])|[qQ](?P<early>[1-4])[ -]?(?P<late>\d{4})")
Reading = tuple[Callable[[str], float | None], bool]
LAST_SHORT_YEAR = 49  # Later ones are of the last century.


@lru_cache(maxsize=4096)
def number(text: str) -> float | None:
    """In the units of its axis, so 40% is 40."""
    if power := _POWER.fullmatch(text):
        with suppress(ValueError):
            return float(power[1] or 1) * float(power[2]) ** int(power[3].translate(_LOWERED))
    if len(text) > 24 or not (found := _NUMBER.fullmatch(text.replace("\u00a0", " ").replace("\u2009", " "))):
        return None
    sign, digits, exponent, unit = found.groups(default="")
    digits = digits.strip()
    if not re.fullmatch(r"\d*(\.\d+)?|\d{1,3}([, ']\d{3})+(\.\d+)?", digits) or re.search(r"[-–~/:(),]", unit):
        return None
    return float("-" * (sign not in ("", "+")) + re.sub("[, ']", "", digits) + exponent) * _FACTORS.get(unit, 1)


def unit(texts: list[str]) -> str:
    """Often only the top label has it."""
    units = (re.sub(r"[-+–△▲()\d.,' ]", "", text).lstrip("".join(_FACTORS)) for text in texts)
    return max(units, key=len)


def with_decimal_comma(text: str) -> float | None:
    return number(text.translate(str.maketrans(",.", ".,")))


def year_of(day: datetime.date) -> float:
    """With months of equal length, as most axes have them."""
    return day.year + (day.month - 1 + (day.day - 1) / _days_in(day.year, day.month)) / 12


def day_of(year: float) -> datetime.date:
    whole, month = divmod(int(12 * year), 12)
    return datetime.date(whole, month + 1, 1) + datetime.timedelta(round(12 * year % 1 * _days_in(whole, month + 1)))


def _days_in(year: int, month: int) -> int:
    return calendar.monthrange(year, month)[1]


@lru_cache(maxsize=4096)
def date(text: str) -> float | None:
    if quarter := _QUARTER.fullmatch(text):
        return int(quarter["year"] or quarter["late"]) + (int(quarter["quarter"] or quarter["early"]) - 1) / 4
    if 5 < len(text) < 20 and re.search(r"\d\d", text):
        for pattern in _DATE_FORMATS:
            with suppress(ValueError):
                if 1500 < (day := datetime.datetime.strptime(text, pattern)).year < 2200:
                    return year_of(day)
    return None


def short_year(text: str) -> float | None:
    """As in '07 or 07."""
    found = re.fullmatch(r"['’]?(\d\d)년?", text, re.ASCII)
    return int(found[1]) + (2000 if int(found[1]) <= LAST_SHORT_YEAR else 1900) if found else None


def short_month(text: str) -> float | None:
    """As in 07.01."""
    found = re.fullmatch(r"['’]?(\d\d)[./](0[1-9]|1[0-2])", text, re.ASCII)
    return (short_year(found[1]) or 0) + (int(found[2]) - 1) / 12 if found else None


def readings(texts: list[str]) -> list[Reading]:
    """The ways to read a row of labels, the likeliest first, each with whether it gives dates."""
    has_short_year = any(re.match(r"0\d|['’]\d\d", text) for text in texts)
    ways: list[Reading] = [(date, True), *[(short_month, True), (short_year, False)] * has_short_year, (number, False)]
    return [*ways, (with_decimal_comma, False)]


def is_tick(text: str) -> bool:
    return any(char.isdigit() for char in text) and any(read(text) is not None for read, _ in readings([text]))


def multiplier(text: str) -> tuple[float, float] | None:
    """The factor and the offset that stand at an axis's end, as in ×10³ or 1e6 or +2.02e3."""
    if re.fullmatch(r"[×·x] ?10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", text):
        return number(text) or 1, 0
    found = re.fullmatch(r"(1e-?\d{1,2})?([-+]\d[\d.]*e-?\d{1,2})?", text)
    return (float(found[1] or 1), float(found[2] or 0)) if found and text else None
