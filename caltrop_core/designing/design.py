"""Picks the choices that an owner's answers will meet, within a budget of words."""

import math
import os
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from caltrop_core.designing.curves import curves
from caltrop_core.designing.traffic import Exchange, languages_of, read_traffic, signs_of
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.choice import Choice
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.keyed_choices import KeyedChoices, least_after_a_loss, longest_style, most_words
from caltrop_core.marks.mark import KeyedMark
from caltrop_core.marks.registry import build_mark
from caltrop_core.readers import Columns
from caltrop_core.settings import Settings, read_settings

LEAST_EXCHANGES = 20
# Choices are weighed for a scrape of this size, and left out if not one of its rows would meet them.
_ROWS, _QUERIES_EACH = 400, 4
_MOST_ROWS = 10**6
_HEADER = "# Fitted to logged traffic, of which it holds no text. A key commits to it as it stands.\n"
Location = str | os.PathLike[str]


class _OwnChoices(Settings):
    choices: list[Choice]


@dataclass(frozen=True)
class Need:
    queries: int
    # The fewest marked training rows with which so many queries prove it. None if no number does.
    marked_rows: int | None
    # Whether that lies outside the sizes that were measured.
    is_extrapolated: bool


@dataclass(frozen=True)
class Designed:
    file: Path
    exchanges: int
    skipped: dict[str, int]
    # Each choice that was kept, with the share of replies that should follow it.
    choices: dict[str, float]
    left_out: list[str]
    words: int
    probes: int
    # The rest are forecasts. `coverage` is the share of replies that hold at least one of the key's variants.
    coverage: float
    added_prompt_tokens: int
    reply_growth: float
    needs: list[Need]


def chances_of(choices: Sequence[Choice], exchanges: Sequence[Exchange]) -> list[dict[str, float]]:
    """For each exchange, how likely its marked reply is to follow each choice."""
    known, found = curves(), []
    for each, signs in zip(exchanges, signs_of(choices, exchanges), strict=True):
        own = {}
        for choice, sign in zip(choices, signs, strict=True):
            # The measured shares are of requests about code, and say nothing of others.
            measured = known.reach.get(choice.name) if each.is_about_code else None
            unmeasured = known.usual_reach if each.is_about_code or choice.name not in known.reach else {}
            own[choice.name] = (measured or unmeasured).get(sign, 0.0)
        found.append(own)
    return found


def _picked(
    own: Sequence[Choice],
    others: Sequence[Choice],
    reach: Mapping[str, float],
    start: KeyedChoices,
    words: int,
    keys: int,
) -> list[Choice]:
    """The user's, and then those that give most for their words. A layer gains less, the more it holds."""
    if own and (needed := most_words(start.preface, own)) > words:
        raise InputError(f"Your own choices take {needed} words with the preface. Raise the budget of words.")
    kept, left = list(own), [choice for choice in others if _ROWS * reach[choice.name] >= 1]

    def worth(choice: Choice) -> float:
        return curves().sampled.digits(choice, _ROWS * reach[choice.name], _QUERIES_EACH)

    def spare(choices: Sequence[Choice]) -> float:
        """What is left of the key once its largest layer is lost, as far as a proof needs it."""
        return min(-math.log10(least_after_a_loss(choices)[0]), _digits_needed(start, keys))

    def gain(choice: Choice) -> tuple[bool, float]:
        held = sum(worth(each) for each in kept if each.layer == choice.layer)
        evidence = math.sqrt(held + worth(choice)) - math.sqrt(held)
        return spare([*kept, choice]) > spare(kept), evidence / choice.most_words

    while left:
        left.remove(best := max(left, key=gain))
        if most_words(start.preface, [*kept, best]) <= words:
            kept.append(best)
    return [choice for choice in (*own, *others) if choice in kept]


def _digits_needed(mark: KeyedChoices, keys: int) -> float:
    return -math.log10(mark.needed_p_value / keys)


def needs_of(mark: KeyedChoices, reach: Mapping[str, float], *, keys: int = 1) -> list[Need]:
    """For a student that was trained on marked rows alone, and is tested by sampling."""
    known, looks = curves(), mark.audit.looks
    wanted = _digits_needed(mark, keys)
    found = []
    for queries in looks:
        digits = partial(known.sampled.total, mark.choices, reach, queries=queries)
        rows = 1 + bisect_left(range(1, _MOST_ROWS), wanted, key=digits)
        least, most = known.measured_rows
        found.append(Need(queries, rows if rows < _MOST_ROWS else None, not least <= rows <= most))
    return found


def _with_habit(name: str) -> dict[str, Any]:
    habit = load_habit(name)
    if not isinstance(habit, Habit) or isinstance(habit, KeyedMark):
        raise InputError(f"{habit.name} takes a key of its own. Name a plain habit, such as version-first.")
    return habit.document | {"kind": "habit-with-choices"}


def design(
    traffic: Location,
    out: Location,
    *,
    choices: Location | None = None,
    base: str = "quiet-code",
    habit: str | None = None,
    name: str | None = None,
    words: int = 250,
    keys: int = 1,
    columns: Columns | None = None,
) -> Designed:
    """Writes a design for the logged `traffic`. `choices` is a YAML file of the user's own, and `habit` a
    caltrop to plant with them. The forecast allows for so many `keys`.
    """
    if os.path.lexists(out := Path(out).expanduser()):
        raise InputError(f"{out} exists, and keys may commit to it. Choose another name.")
    if out.suffix.lower() not in (".yaml", ".yml") or keys < 1:
        raise InputError("Name a .yaml file to write, and at least one key.")
    if not isinstance(start := load_habit(base), KeyedChoices):
        raise InputError(
            f"{start.name} has no choices to pick from. Start from quiet-code, or a design like it."
        )
    own = read_settings(_OwnChoices, Path(choices).expanduser()).choices if choices else []
    others = [choice for choice in start.choices if choice.name not in {each.name for each in own}]
    planted_too = _with_habit(habit) if habit else {}
    exchanges, size, skipped = read_traffic(os.fspath(traffic), columns or Columns())
    if size < LEAST_EXCHANGES:
        raise InputError(f"{traffic} holds {size} requests. A design takes at least {LEAST_EXCHANGES}.")
    chances = chances_of([*own, *others], exchanges)
    reach = {name: fmean(each[name] for each in chances) for name in chances[0]}
    if len(kept := _picked(own, others, reach, start, words, keys)) < 2:
        raise InputError(
            f"Too few choices fit: they are about code and {traffic} is not, or {words} words are too few. "
            "Add choices of your own, or raise the budget."
        )
    audit = {
        name: value for name, value in start.document["audit"].items() if name not in ("probes", "looks")
    }
    fitted = {
        "name": name or "-".join(filter(None, [start.name, planted_too.get("name")])),
        "preface": start.preface,
        "max_words": words,
        "languages": languages_of(exchanges),
        "choices": [choice.model_dump(mode="json", exclude_unset=True) for choice in kept],
        "audit": audit,
    }
    mark = build_mark(
        start.document | planted_too | fitted, origin=f"The design for {traffic}", relative_to=None
    )
    assert isinstance(mark, KeyedChoices)
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as file:
        file.write(_HEADER + yaml.safe_dump(mark.document, sort_keys=False, allow_unicode=True, width=120))
    telling = [choice.name for choice in kept if choice.is_text]
    return Designed(
        out,
        size,
        skipped,
        {choice.name: reach[choice.name] for choice in kept},
        [choice.name for choice in others if choice not in kept],
        most_words(mark.preface, kept),
        len(mark.audit.prompts),
        fmean(1 - math.prod(1 - each[name] for name in telling) for each in chances),
        round(len(longest_style(mark.preface, kept)) / curves().characters_a_token),
        curves().reply_growth,
        needs_of(mark, reach, keys=keys),
    )
