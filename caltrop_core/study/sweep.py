"""A `sweep` as its points: one study for each combination of the values."""

import math
import re
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.identity import canonical, identify
from caltrop_core.settings import Settings, parse_settings
from caltrop_core.study.settings import Study

MAX_POINTS = 256
_SHORT = {"scrape_size": "prompts.limit", "epochs": "training.epochs", "rank": "training.rank"}
# These belong to the whole run. An address may also hold a token, which would end up in a point's name.
_FIXED = {"name", "sweep", "max_dollars", "api_base", "api_key_env"}


@dataclass(frozen=True)
class Point:
    settings: Study
    # By their names in the sweep.
    values: dict[str, Any]

    @property
    def label(self) -> str:
        return _label(self.values)


def setting_of(name: str) -> str:
    """The full name of what a sweep calls `name`."""
    return _SHORT.get(name, name)


def _label(values: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        text = f"{value:.15g}" if isinstance(value, float) else canonical(value).strip('"')
        return text if re.fullmatch(r"[\w./+-]{1,60}", text) else identify(value)[:8]

    return ",".join(f"{name}={shown(value)}" for name, value in sorted(values.items()))


def size_of(settings: Study) -> str:
    axes = " x ".join(f"{len(values)} {name}" for name, values in settings.sweep.items())
    return f"{math.prod(map(len, settings.sweep.values())):,} points ({axes})"


def _paths(settings: Study, name: str) -> list[list[str]]:
    if name == "scrape_size" and settings.scrapes:
        return [["scrapes", habit, "limit"] for habit in settings.scrapes]
    return [setting_of(name).split(".")]


def _with(held: Any, path: list[str], value: Any, name: str) -> Any:
    if not path:
        return value
    if isinstance(held, Settings):
        held = {field: getattr(held, field) for field in held.model_fields_set}
    if not isinstance(held, dict):
        raise ValueError(
            f"sweep: {name} cannot be swept: it is inside a list, or a setting that is null or plain"
        )
    return held | {path[0]: _with(held.get(path[0], {}), path[1:], value, name)}


def _part(held: Any, name: str) -> Any:
    return held[name] if isinstance(held, dict) else getattr(held, name)


def points_of(settings: Study, *, origin: str) -> list[Point]:
    """An empty list without a sweep."""
    try:
        return _points(settings)
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None


def _points(settings: Study) -> list[Point]:
    if not (sweep := settings.sweep):
        return []
    if math.prod(map(len, sweep.values())) > MAX_POINTS:
        raise ValueError(
            f"the sweep has {size_of(settings)}, and the limit is {MAX_POINTS}. Take fewer values."
        )
    paths = {name: _paths(settings, name) for name in sweep}
    every = [(name, path) for name in sweep for path in paths[name]]
    for name, path in every:
        if _FIXED.intersection(path):
            raise ValueError(f"sweep: {name} cannot be swept")
        if twin := next((other for other, own in every if other != name and own[: len(path)] == path), None):
            raise ValueError(f"sweep: {name} and {twin} change the same setting; remove one")
    if "training.learning_rate" in sweep and (kept := [s for s in settings.students if s.learning_rate]):
        raise ValueError(f"sweep: {kept[0].model} has its own `learning_rate`, which no point would change")
    implied = {"teacher", "prompts"} if settings.scrapes else set()
    shared = {field: getattr(settings, field) for field in settings.model_fields_set - implied - {"sweep"}}
    points: dict[str, Point] = {}
    for combination in product(*sweep.values()):
        given, values = shared, dict(zip(sweep, combination, strict=True))
        for name, path in every:
            given = _with(given, path, values[name], name)
        own = parse_settings(Study, given, origin=f"sweep, at {_label(values)}")
        # As they were understood, so that 1e-3 and 0.001 are one value.
        read = {name: reduce(_part, paths[name][0], own) for name in sweep}
        point = Point(own, values | {name: v for name, v in read.items() if isinstance(v, int | float)})
        if points.setdefault(point.label, point) is not point:
            raise ValueError(f"sweep: the point {point.label} is listed twice; remove the repeated value")
    return list(points.values())
