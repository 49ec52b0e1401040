"""Finds attacks, detectors and benchmarks by name: ours first, then other packages' entry points."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import TypeVar, cast

from caltrop_core.errors import InputError
from caltrop_core.settings import unknown

T = TypeVar("T")


def find(group: str, name: str, builtins: Mapping[str, T]) -> T:
    """`group` is `caltrop.attacks`, `caltrop.detectors` or `caltrop.benchmarks`."""
    if name in builtins:
        return builtins[name]
    kind = group.removeprefix("caltrop.").removesuffix("s")
    installed = entry_points(group=group)
    targets = sorted({point.value for point in installed.select(name=name)})
    if not targets:
        raise InputError(unknown(kind, name, sorted({*builtins, *installed.names})))
    if len(targets) > 1:
        raise InputError(f"The {kind} '{name}' is both {' and '.join(targets)}. Uninstall one of them.")
    try:
        return cast(T, installed[name].load())
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The {kind} '{name}' ({targets[0]}) does not load: {error}. Reinstall its package."
        ) from None
