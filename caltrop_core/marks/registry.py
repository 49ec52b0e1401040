"""Finds the kinds of mark by name."""

from pathlib import Path
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.marks.green_list import GreenList
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.keyed_choices import HabitWithChoices, KeyedChoices
from caltrop_core.marks.keyed_habit import KeyedHabit
from caltrop_core.marks.mark import KeyedMark, Mark
from caltrop_core.plugins import find_class
from caltrop_core.settings import parse_settings

BUILTIN_MARKS: dict[str, type[Mark]] = {
    "habit": Habit,
    "keyed-habit": KeyedHabit,
    "green-list": GreenList,
    "keyed-choices": KeyedChoices,
    "habit-with-choices": HabitWithChoices,
}
# A document without a `kind` is known by its section.
_SECTIONS = {"keyed": "keyed-habit", "green_list": "green-list", "choices": "keyed-choices"}


def build_mark(document: dict[str, Any], *, origin: str, relative_to: Path | None) -> Mark:
    """Without a folder, the document may name no file."""
    given = {name: value for name, value in document.items() if value is not None or name not in _SECTIONS}
    name = str(given.get("kind") or next((_SECTIONS[s] for s in _SECTIONS if s in given), "habit"))
    kind = find_class("caltrop.marks", name, BUILTIN_MARKS, Mark)
    mark = parse_settings(kind, given | {"kind": name}, origin=origin, context={"relative_to": relative_to})
    if isinstance(mark, KeyedMark) and not hasattr(mark, "audit"):
        raise InputError(f"The mark '{name}' takes a key, so its class needs a field `audit: Audit`.")
    return mark
