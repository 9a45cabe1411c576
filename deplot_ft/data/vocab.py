"""Token lists: reading the user's, and proposing one from the targets."""

import heapq
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from deplot_ft.data.codec import LOOKALIKE, PLACEHOLDER, SPACE, Codec
from deplot_ft.errors import BadInput
from deplot_ft.files import read_text

MAX_TOKEN_LENGTH = 16
MAX_NEW_TOKENS = 500_000


def ready_lists() -> dict[str, Path]:
    entries = files("deplot_ft.token_lists").iterdir()
    return {entry.name.removesuffix(".txt"): Path(str(entry)) for entry in entries if entry.name.endswith(".txt")}


def token_file(name_or_path: str) -> Path:
    """A file, or the name of a ready list."""
    path = Path(name_or_path)
    if path.is_file():
        return path
    ready = ready_lists()
    name = name_or_path.lower().removeprefix("vocab/").removesuffix(".txt")
    if name not in ready:
        raise BadInput(f"--vocab {name_or_path} is not a file. Give one token a line, or one of: {', '.join(ready)}.")
    return ready[name]


def read_tokens(name_or_path: str, codec: Codec) -> list[str]:
    """The tokens that the codec lacks, from a list of new tokens or a whole vocabulary."""
    path = token_file(name_or_path)
    text = read_text(path)
    if path.suffix.lower() == ".json" or "\0" in text:
        raise BadInput(f"--vocab {path} is not a list of tokens. Give UTF-8 text with one token a line.")
    tokens = []
    for line in text.split("\n"):
        if line in codec.ids:
            continue
        line = re.sub(r"\t-?[\d.e+-]+\s*$", "", line)  # SentencePiece writes a score after each piece.
        # No token spans a space, so a phrase counts as its words. WordPiece marks inner pieces with ##.
        tokens += [re.sub(r"^##(?=\w)", "", word) for word in unicodedata.normalize("NFC", line).split()]
    usable = (
        token for token in tokens if not (LOOKALIKE.search(token.removeprefix(SPACE)) or PLACEHOLDER.match(token))
    )
    new = [token for token in dict.fromkeys(usable) if token not in codec.ids]
    if len(new) > MAX_NEW_TOKENS:
        raise BadInput(
            f"--vocab {path} has {len(new):,} new tokens; the limit is {MAX_NEW_TOKENS:,}. Keep the common ones."
        )
    return new


def propose_tokens(texts: Iterable[str], codec: Codec, most: int, min_count: int) -> list[str]:
    """Greedily, the stretches of text that save the most tokens, among those that are now spelt in bytes."""
    runs = _runs_needing_bytes(Counter(word for text in texts for word in text.split()), codec)
    spellings = {run: list(run) for run in runs}
    cost = {char: len(codec.encode_word(char, after_space=False)) for run in runs for char in run}
    homes = defaultdict(list)
    for run in runs:
        # Single letters and word beginnings: a stem recurs under many endings.
        for candidate in {
            *(char for char in run if cost[char] > 1),
            *(run[:end] for end in range(2, MAX_TOKEN_LENGTH + 1)),
        }:
            homes[candidate].append(run)

    def saving(candidate: str) -> int:
        uses = saved = 0
        for run in homes[candidate]:
            if len(candidate) == 1:
                times = spellings[run].count(candidate)
                uses, saved = uses + runs[run] * times, saved + runs[run] * times * (cost[candidate] - 1)
            elif covered := _leading_parts(spellings[run], candidate):
                uses, saved = uses + runs[run], saved + runs[run] * (sum(cost[part] for part in covered) - 1)
        return saved if uses >= min_count else 0

    queue = [(-saving(candidate), candidate) for candidate in homes if candidate not in codec.ids]
    heapq.heapify(queue)
    chosen: list[str] = []
    while queue and len(chosen) < most:
        promised, candidate = heapq.heappop(queue)
        saved = saving(candidate)  # Earlier choices may have taken part of what it would save.
        if 0 < saved < -promised:
            heapq.heappush(queue, (-saved, candidate))
        elif saved > 0:
            chosen.append(candidate)
            cost[candidate] = 1
            for run in homes[candidate]:
                if covered := _leading_parts(spellings[run], candidate):
                    spellings[run][: len(covered)] = [candidate]
    return chosen


def _runs_needing_bytes(words: Counter[str], codec: Codec) -> Counter[str]:
    """Runs of letters, and single symbols. Digits stay apart, because the model reads them one by one."""
    runs: Counter[str] = Counter()
    for word, count in words.items():
        if word.isascii():
            continue
        kinds = "".join("L" if unicodedata.category(char)[0] in "LM" else "." for char in word)
        for span in re.finditer(r"L+|\.", kinds):
            run = word[span.start() : span.end()]
            if run != SPACE and any(map(codec.is_byte, codec.encode_word(run, after_space=False))):
                runs[run] += count
    return runs


def _leading_parts(spelling: list[str], candidate: str) -> list[str]:
    """The first parts of a spelling that make up exactly the candidate, if any do."""
    joined = ""
    for count, part in enumerate(spelling, start=1):
        joined += part
        if len(joined) >= len(candidate):
            return spelling[:count] if joined == candidate else []
    return []
