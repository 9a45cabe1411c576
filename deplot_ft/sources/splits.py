"""Tells a data set's splits apart by the names that the Hugging Face Hub knows, and picks one."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Literal

from deplot_ft.support.console import log
from deplot_ft.support.errors import BadInput

SplitName = Literal["train", "validation", "test"]
_SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_WILL_DO = {"train": ["train"], "validation": ["validation", "test"], "test": ["test", "validation"]}
_FILLERS = {"set", "data", "split", "images", "charts"}


def _words(name: str) -> set[str]:
    return set(re.split(r"[-._ 0-9]+", name.lower())) - {""}


@lru_cache(1024)
def split_in(path: str) -> str:
    """The split that a word of the path names, as in `data/train-00.tar`. Empty if none does."""
    for part in path.split("/"):
        if len(named := {_SPLIT_OF_WORD[word] for word in _words(part) & _SPLIT_OF_WORD.keys()}) == 1:
            return named.pop()
    return ""


@lru_cache(1024)
def split_named(folder: str) -> str:
    """Stricter, for folders of charts, which people also name by topic: `val2021` is a split, `blood-test` is none."""
    return split_in(folder) if len(_words(folder) - _FILLERS) == 1 else ""


def split_of_top_folder(path: str) -> str:
    folder, slash, _ = path.removeprefix("data/").partition("/")
    return split_named(folder) if slash else ""


def choose_split(found: Collection[str], wanted: SplitName, label: object) -> str:
    """The only split, whatever its name, or else the wanted one. The empty name stands for charts in no split."""
    if len(found) < 2:
        return next(iter(found), "")
    names = sorted(filter(None, found))
    if "" in found:
        raise BadInput(
            f"{label} holds a {names[0]} split beside charts that are in no split. Put each in a split, or name the "
            "right file or folder."
        )
    if not (chosen := next((name for name in _WILL_DO[wanted] if name in found), None)):
        raise BadInput(
            f"{label} holds several splits ({', '.join(names)}), and none is for {wanted}. Give the right one a folder "
            "of its own, and name that."
        )
    log.info(f"Taking the {chosen} split of {label}, and leaving {' and '.join(n for n in names if n != chosen)}.")
    return chosen


def of_one_split(
    paths: Iterable[str], wanted: SplitName, label: object, split_of: Callable[[str], str] = split_in
) -> list[str]:
    by_split = defaultdict(list)
    for path in sorted(paths):
        by_split[split_of(path)].append(path)
    return by_split[choose_split(by_split, wanted, label)]
