"""The habits that a search tries: those that it lists, and those that it combines from parts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from caltrop_core.discovery.settings import Document, Search
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import KeyedMark, Mark
from caltrop_core.marks.registry import build_mark

MAX_CANDIDATES = 256
# These belong to one instruction's words, so `measured_like` does not hand them on.
_WORDING = {"name", "instruction", "examples", "detectors", "strip"}


@dataclass(frozen=True)
class Candidate:
    habit: Habit
    # listed, combined or proposed.
    origin: str

    @property
    def name(self) -> str:
        return self.habit.name


def candidates_of(search: Search, folder: Path, origin: str) -> list[Candidate]:
    total = len(search.candidates) + sum(math.prod(map(len, axes)) for axes in search.combinations)
    if total > MAX_CANDIDATES:
        raise InputError(f"{origin} has {total:,} candidates, and the limit is {MAX_CANDIDATES}.")
    found: dict[str, Candidate] = {}
    combined = (document for axes in search.combinations for document in _combined(axes))
    for kind, listed in (("listed", search.candidates), ("combined", combined)):
        for given in listed:
            if isinstance(given, str):
                habit = habit_named(given, folder)
            else:
                own, like = dict(given), given.get("measured_like")
                own.pop("measured_like", None)
                model = like_named(str(like), found.values(), folder) if like else None
                habit = built(
                    own, model, folder, f"{origin}: the candidate {own.get('name', 'without a name')}"
                )
            if found.setdefault(habit.name, Candidate(habit, kind)).habit is not habit:
                raise InputError(f"{origin}: two candidates are named {habit.name}. Rename one.")
    return list(found.values())


def _combined(axes: list[dict[str, Document]]) -> Iterator[dict[str, Any]]:
    """Names and instructions are joined in order. For any other setting, the last part that has it wins."""
    for parts in product(*(axis.items() for axis in axes)):
        words = (str(part.get("instruction") or "").strip() for _, part in parts)
        yield {setting: value for _, part in parts for setting, value in part.items()} | {
            "name": "-".join(name for name, _ in parts),
            "instruction": " ".join(filter(None, words)),
        }


def habit_named(name_or_path: str, folder: Path) -> Habit:
    return _unkeyed(load_habit(name_or_path, relative_to=folder))


def like_named(name: str, candidates: Iterable[Candidate], folder: Path) -> Habit:
    return next((each.habit for each in candidates if each.name == name), None) or habit_named(name, folder)


def built(document: dict[str, Any], like: Habit | None, folder: Path, origin: str) -> Habit:
    """A habit that takes its probes and damage measures from `like`, unless it has its own."""
    measures = {name: getattr(like, name) for name in like.model_fields_set - _WORDING} if like else {}
    return _unkeyed(build_mark(measures | document, origin=origin, relative_to=folder))


def _unkeyed(mark: Mark) -> Habit:
    if not isinstance(mark, Habit) or isinstance(mark, KeyedMark):
        raise InputError(f"A search takes habits without a key, and {mark.name} is none.")
    return mark
