"""Finds a mark, engine, attack, detector or benchmark by name: ours, then other packages' entry points."""

import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, TypeVar, cast

from caltrop_core.errors import SettingError, cause_of
from caltrop_core.settings import unknown

T = TypeVar("T")


@cache
def _installed(group: str, path: tuple[str, ...]) -> EntryPoints:
    """A scan of the path takes tens of milliseconds."""
    return entry_points(group=group)


def find(group: str, name: str, builtins: Mapping[str, T]) -> T:
    if name in builtins:
        return builtins[name]
    kind = group.removeprefix("caltrop.").removesuffix("s")
    installed = _installed(group, tuple(sys.path))
    targets = sorted({point.value for point in installed.select(name=name)})
    if not targets:
        raise SettingError(unknown(kind, name, sorted({*builtins, *installed.names})))
    if len(targets) > 1:
        raise SettingError(f"The {kind} '{name}' is both {' and '.join(targets)}. Uninstall one of them.")
    try:
        return cast(T, installed[name].load())
    except Exception as error:
        raise SettingError(f"The {kind} '{name}' ({targets[0]}) does not load ({cause_of(error)}).") from None


def find_class(group: str, name: str, builtins: Mapping[str, type[T]], base: Any) -> type[T]:
    if name in builtins:
        return builtins[name]
    found = find(group, name, builtins)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise SettingError(f"The entry point '{name}' in {group} must name a subclass of {base.__name__}.")
    if lacking := sorted(getattr(found, "__abstractmethods__", ())):
        raise SettingError(f"The entry point '{name}' in {group} lacks the method `{lacking[0]}`.")
    return found
