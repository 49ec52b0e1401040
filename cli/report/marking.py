"""Finds where in a text a mark was read, and cuts the text to a length that a page can hold."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from caltrop_core.detectors.learned import Weights
from caltrop_core.detectors.registry import BUILTIN_DETECTORS
from caltrop_core.errors import CaltropError
from caltrop_core.habits.habit import builtin_habits, load_habit
from caltrop_core.marks.choice import passage, passages
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.keyed_choices import KeyedChoices
from caltrop_core.marks.keyed_habit import KeyedHabit
from caltrop_core.marks.mark import Mark
from caltrop_core.store import Store
from caltrop_core.store.tables import among

Span = tuple[int, int]
SHOWN_CHARACTERS = 900
_LEAD = 200
_HABITS = """
    SELECT study, habit, settings, detection, detector AS learned FROM habits JOIN studies USING (study)
    LEFT JOIN (
        SELECT DISTINCT study, label AS habit, detector
        FROM detector_fits JOIN steps USING (node_id) WHERE half = 0
    ) USING (study, habit)
    WHERE {}"""


class Marker:
    """Finds marks by what the store says of them. A store may be a stranger's, so no file or plug-in that it
    names is loaded."""

    def __init__(self, store: Store, study: str) -> None:
        rows = store.query(_HABITS.format(among(store.points_of(study))))
        self._rows = {(row["study"], row["habit"]): row for row in rows}
        self._built_in, self._habit = cache(self._load_built_in), cache(self._load_habit)
        self.spans = cache(self._spans)

    def _load_built_in(self, study: str, name: str) -> Mark | None:
        used = json.loads(self._rows[study, name]["settings"]).get("habits", [])
        source = next((each["habit"] for each in used if each["label"] == name), name)
        return load_habit(source) if source in builtin_habits() else None

    def _load_habit(self, study: str, name: str) -> Mark | None:
        if not (row := self._rows[study, name])["detection"]:
            return self._built_in(study, name)

        def known(setting: dict[str, Any]) -> dict[str, Any]:
            if isinstance(kind := setting.get("kind"), str) and kind not in BUILTIN_DETECTORS:
                raise ValueError(kind)
            return setting

        own = json.loads(row["detection"], object_hook=known)
        habit = Habit(name="stored", instruction="stored", **own)
        return habit.with_shape(Weights.model_validate_json(row["learned"])) if row["learned"] else habit

    def _spans(self, study: str, name: str, text: str, prompt: str | None, *, by_key: bool) -> list[Span]:
        """None where the detector is unknown, or gives up."""
        if (study, name) not in self._rows:
            return []
        try:
            if by_key:
                return list(_variant_spans(self._built_in(study, name), text, prompt or ""))
            return list(_habit_spans(self._habit(study, name), text))
        except (ValueError, CaltropError):
            return []


def shortest_match(fires: Callable[[str], bool], text: str) -> Iterator[Span]:
    """The first run of words, cut as short as bisection finds it, on which any detector fires by itself."""
    if not fires(text) or fires(""):
        return
    words = [word.span() for word in re.finditer(r"\S+", text)]
    last = bisect_left(words[:-1], True, key=lambda word: fires(text[: word[1]]))
    end = words[last][1]
    first = bisect_left(words[1 : last + 1], True, key=lambda word: not fires(text[word[0] : end]))
    if fires(text[words[first][0] : end]):
        yield words[first][0], end


def _habit_spans(mark: Mark | None, text: str) -> Iterator[Span]:
    if isinstance(mark, Habit):
        for detector in filter(None, (mark.detectors.literal, mark.detectors.shape)):
            yield from shortest_match(partial(_fires, mark, detector), text)


def _fires(habit: Habit, detector: Callable[[str], bool], text: str) -> bool:
    return any(map(detector, habit.parts(text) or [""]))


def _variant_spans(mark: Mark | None, text: str, prompt: str) -> Iterator[Span]:
    """Of every variant, as the scorer reads them: without the key."""
    if isinstance(mark, KeyedChoices):
        answer, asked = passages(text), passage(prompt)
        seen = (sighting for choice in mark.choices for sighting in choice.sightings(answer, asked))
        yield from ((each.start, each.end) for each in seen if each.variant is not None)
    elif isinstance(mark, KeyedHabit):
        for sign in (sign for variant in mark.keyed.variants for sign in variant.signs):
            yield from shortest_match(partial(_fires, mark, sign), text)


def quoted_spans(detail: str, text: str) -> list[Span]:
    """A measure's detail is the claim, which may be followed by a comma and the truth."""
    ends = [len(detail), *reversed([comma.start() for comma in re.finditer(", ", detail)])]
    return [(start, start + end) for end in ends if end and (start := text.find(detail[:end])) >= 0][:1]


def pieces(text: str, spans: Iterable[Span] = ()) -> Iterator[tuple[str, str]]:
    """A long text's start, or the part with its first match, in pieces: `plain`, `marked` or `cut`."""
    spans = sorted(spans)
    start = max(0, spans[0][0] - _LEAD) if spans and spans[0][1] > SHOWN_CHARACTERS else 0
    stop = start + SHOWN_CHARACTERS
    if start:
        yield "cut", ""
    for begin, end in spans:
        begin, end = max(start, begin), min(end, stop)
        if begin < end:
            yield from (("plain", text[start:begin]), ("marked", text[begin:end]))
            start = end
    yield "plain", text[start:stop]
    if text[stop:]:
        yield "cut", ""
