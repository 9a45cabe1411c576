"""Command-line words to settings."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import tyro

from deplot_ft import config as configs
from deplot_ft.ranks import find_place

T = TypeVar("T")


def parse(settings: type[T], command: str, words: Sequence[str], description: str | None = None) -> T:
    return tyro.cli(
        settings,
        prog=f"deplot-ft {command}",
        args=list(words),
        description=description,
        console_outputs=find_place().rank == 0,
        config=(tyro.conf.DisallowNone, tyro.conf.OmitArgPrefixes),
    )


def parse_training(words: Sequence[str]) -> configs.TrainConfig:
    """Settings from --config, then the flags over them."""
    finder = argparse.ArgumentParser("deplot-ft train", add_help=False, allow_abbrev=False)
    finder.add_argument("--config", type=Path)
    found, flags = finder.parse_known_args(words)
    from_file = configs.read_config(found.config) if found.config else {}
    given = {
        word[2:].partition("=")[0].removeprefix("no-").replace("-", "_") for word in flags if word.startswith("--")
    }
    if given & {"steps", "epochs"}:  # Two ways to say one thing: either flag overrides both keys.
        given |= {"steps", "epochs"}
    kept = {name: value for name, value in from_file.items() if name not in given and value != ()}
    description = "Fine-tune a model. With --config FILE.toml, settings come from that file, and flags override it."
    return parse(configs.TrainConfig, "train", [*configs.to_flags(kept), *flags], description)
