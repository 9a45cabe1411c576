"""Guesses an output's next tokens from its own past, so that one pass of the model can confirm several.

A table's rows differ in their digits and words but repeat their shape, so the guess is whatever followed the last
time that the output had this shape. A wrong guess costs a little time and never changes the output.
"""

from collections.abc import Sequence

from deplot_ft.data.tokenizer import SPACE, Codec

CONTEXT_LENGTHS = (16, 8, 5, 3, 2, 1)
LONGEST_DRAFT = 8
# The chance that a token recurs, if it was foreseen last time and if not; and the least chance worth a try.
AFTER_HIT, AFTER_MISS, WORTHWHILE = 0.9, 0.3, 0.2
_DIGIT, _WORD = -1, -2


def token_shapes(codec: Codec) -> list[int]:
    """All digits are alike, and all words; punctuation and separators stand for themselves."""
    bare = (piece.lstrip(SPACE) for piece, _ in codec.pieces)
    return [_DIGIT if text.isdigit() else _WORD if text.isalpha() else index for index, text in enumerate(bare)]


class Drafter:
    def __init__(self, shapes: Sequence[int]) -> None:
        self._shape_of = shapes
        self._tokens: list[int] = []
        self._chances: list[float] = []
        self._shapes: list[int] = []
        self._followed_at: dict[tuple[int, ...], int] = {}

    def push(self, token: int) -> None:
        start = self._last_like_now()
        foreseen = start is not None and self._tokens[start] == token
        is_word = self._shape_of[token] == _WORD
        self._chances.append(AFTER_HIT if foreseen or self._shape_of[token] >= 0 else 0.0 if is_word else AFTER_MISS)
        for length in CONTEXT_LENGTHS:
            self._followed_at[tuple(self._shapes[-length:])] = len(self._tokens)
        self._tokens.append(token)
        if not is_word or self._shapes[-1:] != [_WORD]:  # Labels differ in length.
            self._shapes.append(self._shape_of[token])

    def draft(self, most: int) -> list[int]:
        if (start := self._last_like_now()) is None:
            return []
        end, chance = start, 1.0
        while end < min(start + min(most, LONGEST_DRAFT), len(self._tokens)):
            chance *= self._chances[end]
            if chance < WORTHWHILE:
                break
            end += 1
        return self._tokens[start:end]

    def _last_like_now(self) -> int | None:
        starts = (self._followed_at.get(tuple(self._shapes[-length:])) for length in CONTEXT_LENGTHS)
        return next((start for start in starts if start is not None), None)
