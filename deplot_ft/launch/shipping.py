"""What another machine needs to run a training: this package, its requirements, the files and the flags."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any

from deplot_ft.settings.config import PATH_SETTINGS, TrainConfig, local_path
from deplot_ft.settings.config_file import storable, with_paths
from deplot_ft.settings.fields import DATA_SETTINGS, flag, to_flags
from deplot_ft.support.errors import BadInput

OLDEST_PYTHON_MINOR = 11


def changed_settings(config: TrainConfig) -> dict[str, Any]:
    """Those that differ from the defaults. A config file is folded in, so it need not travel."""
    defaults = {declared.name: declared.default for declared in fields(config)}
    return {name: value for name, value in storable(config).items() if value != defaults[name]}


def train_words(settings: dict[str, Any]) -> str:
    return shlex.join(["-m", "deplot_ft", "train", *to_flags(settings)])


@dataclass(frozen=True)
class Shipment:
    """Remote paths are relative to one folder, in which the commands run."""

    uploads: dict[str, Path]
    """Remote path: local file or folder."""
    settings: dict[str, Any]
    requirements: list[str]

    @classmethod
    def of(cls, config: TrainConfig, package_folder: str) -> "Shipment":
        """A path that does not exist here is left as it is: a hub name, or a path over there."""
        package = Path(str(files("deplot_ft")))
        uploads = {f"{package_folder}/deplot_ft": package}
        if not (package / "token_lists").exists():  # In a checkout they lie beside the package.
            uploads[f"{package_folder}/deplot_ft/token_lists"] = Path(str(files("deplot_ft.token_lists")))
        settings, extras = changed_settings(config), [*config.tracker, *(["peft"] if config.lora else [])]

        if config.language != "none":  # Which script the data needs is only known over there.
            extras += _installed_of_extra("languages")

        def ship(name: str, typed: str) -> str:
            if not (path := local_path(name, typed)):
                return typed
            if name == "model" and not (path / "config.json").exists():
                path = path / "best"
            is_data = name in DATA_SETTINGS
            if is_data and (path.suffix == ".parquet" or (path / "state.json").exists() or any(path.glob("*.parquet"))):
                extras.append("datasets")
            # A manifest's images lie beside it. The remote name is safe whatever the local one holds.
            source = path.parent if is_data and path.is_file() and path.suffix != ".parquet" else path
            if Path.home().resolve().is_relative_to(source.resolve()):
                raise BadInput(
                    f"{flag(name)} {path} would send all of {source}. Move the data into a folder of its own."
                )
            remote = f"files/{_short_hash(source)}-{safe_name(source.name)}"
            uploads[remote] = source
            return remote if source == path else f"{remote}/{path.name}"

        for name in filter(settings.__contains__, PATH_SETTINGS):
            settings[name] = with_paths(settings[name], partial(ship, name))
        return cls(uploads, settings, _requirements(extras))

    @property
    def environment(self) -> str:
        return "environments/" + hashlib.sha256(" ".join(self.requirements).encode()).hexdigest()[:12]

    def setup_script(self) -> str:
        """Builds the environment with `$python`, unless one with these requirements is there."""
        return f"""mkdir -p environments
(
  flock 9
  if [ ! -e {self.environment}/ready ]; then
    echo 'Building the environment'
    "$python" -m venv {self.environment}
    {self.environment}/bin/pip install --quiet {shlex.join(self.requirements)}
    touch {self.environment}/ready
  fi
) 9> environments/.lock
"""


def _installed_of_extra(extra: str) -> list[str]:
    lines = (line for line in metadata.requires("deplot-ft") or () if f'extra == "{extra}"' in line)
    names = (re.split(r"[^\w.-]", line)[0] for line in lines)
    return [name for name in names if any(metadata.distributions(name=name))]


def _requirements(extras: Sequence[str]) -> list[str]:
    """At the versions that are installed here, so that both machines compute alike.

    Where one of them needs a later Python than we do, an older Python gets the range that we support instead.
    """
    core = [line for line in metadata.requires("deplot-ft") or () if "extra ==" not in line]
    ranges = {name: name for name in extras} | {re.split(r"[^\w.-]", line)[0]: line for line in core}
    requirements = []
    for name, supported in sorted(ranges.items()):
        try:
            installed = metadata.metadata(name)
        except metadata.PackageNotFoundError:
            requirements.append(supported)
            continue
        pin = f"{name}=={installed['Version'].partition('+')[0]}"  # Without torch's "+cpu".
        floor = re.search(r">= ?3\.(\d+)", installed["Requires-Python"] or "")
        if floor and int(floor[1]) > OLDEST_PYTHON_MINOR:
            python = f"'3.{floor[1]}'"
            requirements += [f"{pin}; python_version >= {python}", f"{supported}; python_version < {python}"]
        else:
            requirements.append(pin)
    return requirements


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", name).lstrip(".-") or "_"


def run_name(out: str | Path) -> str:
    """Plain, and different for each --out as it is typed."""
    path = os.path.normpath(Path(out).expanduser())
    return path if path == safe_name(path) else f"{safe_name(Path(path).name)[:40]}-{_short_hash(path)}"


def _short_hash(path: str | Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:8]


def call(words: Sequence[str], cure: str, **options: Any) -> subprocess.CompletedProcess:
    """Runs one of the engines. It prints its own errors."""
    if not shutil.which(words[0]):
        raise BadInput(f"`{words[0]}` is not installed here. {cure}")
    return subprocess.run(list(words), text=True, **options)
