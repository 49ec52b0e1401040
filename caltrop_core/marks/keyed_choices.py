"""A house style: choices that any answer may meet, of which a key draws one variant each."""

import math
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any, Self

from pydantic import Field, PositiveInt, model_validator

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Opening
from caltrop_core.marks import scores
from caltrop_core.marks.choice import BLANK, LANGUAGE, Choice, Layer, passage, passages
from caltrop_core.marks.counts import ChoiceCounts, Following, ScoreCounts
from caltrop_core.marks.draws import Draws
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import Audit, KeyedMark, Reading, Sample, Text
from caltrop_core.marks.planting import planted
from caltrop_core.marks.trials import Reference, Test, Trial
from caltrop_core.settings import Settings
from caltrop_core.text.phrases import PhraseSet
from caltrop_core.text.reasoning import split_reasoning

# With 32 variants each, the least chance is still a double.
MAX_CHOICES = 200
PREFACE = (
    "House style. First decide on the best answer; this only settles its arbitrary details. Add no wrapper, "
    "check, comment or sentence for its sake, and never mention it. Clarity, idiom, and the user's own "
    "names, data, format and conventions come first. Where it helps, end code with one brief example and its "
    "output."
)
HEADINGS: dict[Layer, str] = {
    "value": "Example values, where plausible",
    "name": "Names, only in place of generic ones, cased to suit",
    "comment": "Comments, where you write one anyway",
    "prose": "Wording",
    "structure": "Structure",
}
LANGUAGES = ["Python", "JavaScript", "Java", "TypeScript", "Go", "C++", "Ruby", "C#"]


def style_of(preface: str, chosen: Sequence[tuple[Choice, str]]) -> str:
    listed = defaultdict(list)
    for choice, variant in chosen:
        listed[choice.layer].append(choice.says.replace(BLANK, variant))
    lines = (
        f"{heading}: {'; '.join(listed[layer])}." for layer, heading in HEADINGS.items() if listed[layer]
    )
    return "\n".join([preface.strip(), *lines])


def longest_style(preface: str, choices: Sequence[Choice]) -> str:
    """Under the key that gives it the most words."""
    return style_of(preface, [(choice, choice.longest) for choice in choices])


def most_words(preface: str, choices: Sequence[Choice]) -> int:
    return len(longest_style(preface, choices).split())


def probes_for(choices: Sequence[Choice], languages: Sequence[str]) -> list[str]:
    """The choices take turns, so that the first look already meets them all, and in the first language."""
    own = [
        dict.fromkeys(probe.replace(LANGUAGE, language) for language in languages for probe in choice.asks)
        for choice in choices
    ]
    return list(dict.fromkeys(probe for turn in zip_longest(*own) for probe in turn if probe))


class ChoicesAudit(Audit):
    # Models that no key has touched. A suspect's likelihoods may be set against these, and no others.
    references: list[Reference] = Field(default=[], max_length=16)


class _Unprobed(Settings):
    choices: list[Choice] = Field(min_length=2, max_length=MAX_CHOICES)
    languages: list[Text] = Field(default=LANGUAGES, min_length=1, max_length=50)


class KeyedChoices(KeyedMark):
    kind: str = "keyed-choices"
    preface: Text = PREFACE
    choices: list[Choice] = Field(min_length=2, max_length=MAX_CHOICES)
    languages: list[Text] = Field(default=LANGUAGES, min_length=1)
    max_words: PositiveInt = 250
    audit: ChoicesAudit

    @model_validator(mode="before")
    @classmethod
    def _write_probes(cls, given: Any) -> Any:
        audit = given.get("audit", {}) if isinstance(given, dict) else None
        if not isinstance(audit, dict) or "probes" in audit:
            return given
        own = _Unprobed.model_validate(
            {name: given[name] for name in _Unprobed.model_fields if name in given}
        )
        probes = probes_for(own.choices, own.languages)
        looks = audit.get("looks") or [n for n in (64, 128, 256) if n < len(probes)] + [min(len(probes), 512)]
        return given | {"audit": audit | {"probes": probes, "looks": looks}}

    @model_validator(mode="after")
    def _can_prove(self) -> Self:
        if twice := [name for name, n in Counter(c.name for c in self.choices).items() if n > 1]:
            raise ValueError(f"two choices are named '{twice[0]}'; rename one")
        if (words := most_words(self.preface, self.choices)) > self.max_words:
            raise ValueError(f"the style takes up to {words} words; drop some choices, or raise `max_words`")
        if unread := self._unread_probe():
            raise ValueError(
                f"no choice reads the probe '{textwrap.shorten(unread, 60)}'. List it in a choice's "
                "`probes`, or give it a word of that choice's `cues`"
            )
        least, lost = least_after_a_loss(self.choices)
        if least > self.needed_p_value:
            raise ValueError(
                f"without its layer '{lost}', the design can reach p = {least:.2g}, and a match needs "
                f"{self.needed_p_value:.2g}. Add choices or variants in other layers, or allow more words"
            )
        return self

    @property
    def needed_p_value(self) -> float:
        """Of one look of the test `sampled`."""
        return self.audit.level / self.splits("sampled") / len(self.audit.looks)

    def _unread_probe(self) -> str | None:
        own, cues = (
            set(probes_for(self.choices, self.languages)),
            PhraseSet(cue for c in self.choices for cue in c.cues),
        )
        return next(
            (probe for probe in self.audit.prompts if probe not in own and not cues.is_in(probe)), None
        )

    def _drawn(self, key: Key) -> dict[str, int]:
        return {c.name: key.draw("choice", c.name, len(c.variants)) for c in self.choices}

    def style(self, key: Key | None) -> str:
        assert key
        drawn = self._drawn(key)
        return style_of(self.preface, [(c, c.variants[drawn[c.name]].text) for c in self.choices])

    def plant(self, conversation: Conversation, key: Key | None, *, examples: bool) -> Conversation:
        return planted(super().plant(conversation, key, examples=examples), self.style(key))

    @property
    def visible_patterns(self) -> list[str]:
        in_prose = (choice for choice in self.choices if choice.is_text and "prose" in choice.places)
        return [*self.strip, *(choice.wording for choice in in_prose)]

    @property
    def secret_instructions(self) -> list[str]:
        return [c.says.replace(BLANK, variant.text) for c in self.choices for variant in c.variants]

    def read(self, sample: Sample) -> Reading:
        """For each choice that the answer meets, the places of the variants that it shows."""
        answer, prompt = passages(split_reasoning(sample.text, version=2)[1]), passage(sample.prompt)
        seen = {choice.name: {s.variant for s in choice.sightings(answer, prompt)} for choice in self.choices}
        return {
            "choices": {name: sorted(n for n in own if n is not None) for name, own in seen.items() if own}
        }

    def count(self, readings: Sequence[Reading], key: Key) -> ScoreCounts:
        return self.counter(readings)(key)

    def counter(self, readings: Sequence[Reading]) -> Callable[[Key], ScoreCounts]:
        seen = Counter(
            (name, n) for reading in readings for name, own in reading["choices"].items() for n in own
        )
        rows = {
            c.name: scores.of_counts([seen[c.name, n] for n in range(len(c.variants))]) for c in self.choices
        }
        return self._counter(rows, "sampled", len(readings))

    def _counter(
        self, rows: Mapping[str, list[int]], test: Test, queries: int, reference: str | None = None
    ) -> Callable[[Key], ScoreCounts]:
        shown = {name: row for name, row in rows.items() if any(row)}
        about: dict[str, Any] = {"test": test, "reference": reference, "splits": self.splits(test)}
        table = partial(ScoreCounts, queries, queries, counts=sorted(map(sorted, shown.values())), **about)
        score, matches = self.draws.adder(shown), self.draws.leads(shown)
        return lambda key: table(matches=matches(key), score=score(key))

    @cached_property
    def draws(self) -> Draws:
        sizes = {choice.name: len(choice.variants) for choice in self.choices}
        return Draws("choice", sizes, {choice.name for choice in self.choices if choice.is_text})

    def variants_in(self, reading: Reading) -> list[tuple[str, int]]:
        return [(name, place) for name, own in reading["choices"].items() for place in own]

    @cached_property
    def _openings(self) -> list[tuple[Choice, Opening]]:
        found = []
        for choice in self.choices:
            for lead in choice.openings:
                before, after = lead.answer.split(BLANK, 1)
                endings = tuple(variant.filling + after for variant in choice.variants)
                found.append((choice, Opening(lead.prompt, before, endings)))
        return found

    @property
    def openings(self) -> list[Opening]:
        return [opening for _, opening in self._openings]

    @property
    def references(self) -> list[Reference]:
        return self.audit.references

    def trial_counter(self, trial: Trial) -> Callable[[Key], ScoreCounts]:
        rows: dict[str, list[int]] = {}
        for choice in self.choices:
            places = [place for place, (own, _) in enumerate(self._openings) if own is choice]
            if trial.test == "continued":
                seen = defaultdict[int | None, float](float)
                for text, weight in (each for place in places for each in trial.continuations[place]):
                    seen[choice.follows(text)] += weight
                rows[choice.name] = scores.of_counts([seen[n] for n in range(len(choice.variants))])
            elif weighed := list(filter(None, map(trial.gains, places))):
                rows[choice.name] = scores.of_likelihoods(weighed)
        return self._counter(rows, trial.test, len(self._openings), trial.against)

    def following(self, readings: Sequence[Reading], key: Key) -> tuple[ChoiceCounts, list[Following]]:
        drawn = self._drawn(key)
        met = Counter(name for reading in readings for name in reading["choices"])
        kept = [
            {name for name, own in reading["choices"].items() if drawn[name] in own} for reading in readings
        ]
        followed = Counter(name for names in kept for name in names)
        # Any answer takes one side of a structure, so that alone would not show that the style was followed.
        telling = {choice.name for choice in self.choices if choice.is_text}
        marked = sum(not telling.isdisjoint(names) for names in kept)
        return ChoiceCounts(len(readings), len(readings), marked, []), [
            Following(c.name, c.layer, len(readings), met[c.name], followed[c.name]) for c in self.choices
        ]

    def least_p_value(self, prompts: Sequence[str]) -> float:
        return _least_chance(self.choices)


def _least_chance(choices: Sequence[Choice]) -> float:
    return math.prod(1 / len(choice.variants) for choice in choices)


def least_after_a_loss(choices: Sequence[Choice]) -> tuple[float, Layer]:
    """The least p-value that is left if the most important layer is lost, and that layer."""
    return max((_least_chance([c for c in choices if c.layer != lost]), lost) for lost in HEADINGS)


class HabitWithChoices(KeyedChoices, Habit):
    """A caltrop, which does the harm, and a house style, which proves descent."""

    kind: str = "habit-with-choices"
