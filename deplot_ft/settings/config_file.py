"""Training settings to and from TOML."""

import difflib
import tomllib
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from deplot_ft.settings.config import RunSettings, TrainConfig, paths_in
from deplot_ft.settings.fields import DATA_SETTINGS, PYTHON_ONLY, Settings, require_type
from deplot_ft.support.console import log
from deplot_ft.support.errors import BadInput
from deplot_ft.support.files import read_text, require_version

CONFIG_VERSION = 1
SETTINGS_FILE = "settings.toml"  # In a run folder.


def read_config(path: Path, settings_of: type[RunSettings] = TrainConfig) -> dict[str, Any]:
    """The training settings in a TOML file. Keys may be spelt as flags or as fields."""
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(
            f'{path} is not valid TOML ({error}). Write lines like `lr = 5e-5` or `data = "charts"`.'
        ) from error
    require_version(path, content.pop("format_version", CONFIG_VERSION), CONFIG_VERSION)
    _drop_retired(content, path)
    types = {declared.name: declared.type for declared in fields(settings_of) if declared.name not in PYTHON_ONLY}
    settings: dict[str, Any] = {}
    for key, value in content.items():
        name = key.lower().replace("-", "_")
        if name not in types:
            close = difflib.get_close_matches(name, types, n=1)
            cure = f"Did you mean {close[0]}?" if close else "--help lists them; none goes in a [section]."
            raise BadInput(f"{path} has the unknown setting {key!r}. {cure}")
        if name in settings:
            raise BadInput(f"{path} sets {name} twice. Keep one.")
        if isinstance(value, list) or name in ("tracker", "weights"):
            value = tuple(value) if isinstance(value, list) else (value,)
        require_type(f"{key} in {path}", value, str | tuple[str, ...] if name in DATA_SETTINGS else types[name])
        settings[name] = value
    return settings


def _drop_retired(content: dict[str, Any], path: Path) -> None:
    """Stored configs may hold settings that no longer exist."""
    if content.pop("sparsity", 1) != 1:
        log.warning(f"{path} sets sparsity. A resumed run keeps its own, and a new run takes its model's.")
    trackers = content.get("tracker", [])
    trackers = trackers if isinstance(trackers, list) else [trackers]
    if retired := [name for name in trackers if name in ("clearml", "trackio")]:
        log.warning(f"{path} names the tracker {retired[0]}, which is no longer offered. See metrics.jsonl.")
        content["tracker"] = [name for name in trackers if name not in retired]


def storable(config: Settings) -> dict[str, Any]:
    """The settings that a file or a command line can hold."""
    settings: dict[str, Any] = {}
    for declared in fields(config):
        value = getattr(config, declared.name)
        if isinstance(value, str | int | float | Path):
            settings[declared.name] = str(value) if isinstance(value, Path) else value
        elif several := paths_in(value) if declared.name in DATA_SETTINGS else isinstance(value, tuple) and value:
            settings[declared.name] = several
    return settings


def with_paths(value: str | tuple[str, ...], change: Callable[[str], str]) -> str | tuple[str, ...]:
    return change(value) if isinstance(value, str) else tuple(map(change, value))
