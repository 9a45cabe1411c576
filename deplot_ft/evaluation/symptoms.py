"""Signs of gibberish in one output, judged against what its reference looks like."""

import unicodedata
from collections.abc import Iterable

from deplot_ft.data.tokenizer import PLACEHOLDER, UNK
from deplot_ft.evaluation import thresholds
from deplot_ft.tables import Table

DESCRIPTIONS = {
    "never_stops": "outgrew their references and never ended",
    "loops": "repeat themselves far more than their references",
    "unknown_tokens": "hold <unk>",
    "tokenizer_mismatch": "hold tokens that the tokenizer has no text for",
    "stray_bytes": "hold bytes that spell no letter",
    "foreign_script": "are in a script that no reference uses",
    "no_table": "are empty, or hold no table where the reference has one",
}


def scripts_in(texts: Iterable[str]) -> frozenset[str]:
    """References without letters still allow Latin, in which DePlot names unnamed columns."""
    letters = {char for text in texts for char in text if char.isalpha()}
    return frozenset(map(script_of, letters)) or frozenset({"LATIN"})


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "UNKNOWN").split()[0]


def symptoms(text: str, table: Table, reference: Table, scripts: frozenset[str]) -> list[str]:
    """`text` is the output as written, `table` as parsed, and `scripts` are those of all the references."""
    expected = reference.to_text()
    letters = [char for row in table.rows for cell in row for char in cell if char.isalnum()]
    foreign = sum(char.isalpha() and script_of(char) not in scripts for char in letters)
    present = {
        "never_stops": table.truncated and len(text) > len(expected),
        "loops": _loops(text, expected),
        "unknown_tokens": UNK in text and UNK not in expected,
        "tokenizer_mismatch": bool(PLACEHOLDER.search(text)) and not PLACEHOLDER.search(expected),
        "stray_bytes": "\ufffd" in text and "\ufffd" not in expected,
        "foreign_script": foreign > thresholds.FOREIGN_SHARE * len(letters) and UNK not in text,
        "no_table": not table.rows or (reference.has_entries and not table.has_entries),
    }
    return [code for code, found in present.items() if found]


def _loops(text: str, expected: str) -> bool:
    allowed = thresholds.LOOP_TIMES_REFERENCE * _repeats(expected) + thresholds.LOOP_ALLOWANCE
    return _repeats(text) > max(thresholds.LOOP_SHARE * len(text), allowed)


def _repeats(text: str) -> int:
    starts = range(len(text) - thresholds.LOOP_STRETCH + 1)
    return len(starts) - len({text[start : start + thresholds.LOOP_STRETCH] for start in starts})
