"""What all settings share: ranges, types and their spelling as flags."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from typeguard import CollectionCheckStrategy, TypeCheckError, check_type

from deplot_ft.support.errors import BadInput

DATA_SETTINGS = ("data", "val_data", "train_data")
PYTHON_ONLY = ("transform", "metric")


def setting(default: Any, least: float = -math.inf, below: float = math.inf, shapes_weights: bool = False) -> Any:
    """`shapes_weights` marks what must not change when a run is resumed."""
    return field(default=default, metadata={"least": least, "below": below, "shapes_weights": shapes_weights})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Settings:
    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = declared.name, getattr(self, declared.name)
            if name in DATA_SETTINGS or (name in PYTHON_ONLY and callable(value)):
                continue
            object.__setattr__(self, name, value := _plain(value))
            require_type(flag(name), value, declared.type)
            least, below = declared.metadata.get("least", -math.inf), declared.metadata.get("below", math.inf)
            if isinstance(value, int | float) and not least <= value < below:
                allowed = f"of at least {least}" + (f" and below {below}" if below < math.inf else "")
                raise BadInput(f"{flag(name)} is {value}. Give a number {allowed}.")


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, and lists as tuples."""
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(str(value))  # float32's 1e-4 stays 1e-4.


def require_type(where: str, value: Any, annotation: Any) -> None:
    try:
        check_type(value, annotation, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)
        if isinstance(value, bool) and annotation is not bool:
            raise TypeCheckError("is true or false")
    except TypeCheckError as error:
        cause = " ".join(str(error).split())
        raise BadInput(f"{where} cannot be {value!r} ({cause}). See --help for what it takes.") from None


def to_flags(settings: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in settings.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif isinstance(value, tuple) and name in DATA_SETTINGS:
            words += [f"{flag(name)}={path}" for path in value]
        elif isinstance(value, tuple):
            words += [flag(name), *map(str, value)]
        else:
            words.append(f"{flag(name)}={value}")
    return words
