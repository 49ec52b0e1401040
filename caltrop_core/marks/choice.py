"""A choice that any answer may meet, and how its variants are found in a text."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

import regex
from pydantic import Field, model_serializer, model_validator

from caltrop_core.marks.mark import Text
from caltrop_core.settings import Settings
from caltrop_core.text import patterns
from caltrop_core.text.patterns import Regex
from caltrop_core.text.preamble import prose_and_code

BLANK, LANGUAGE = "___", "<language>"
MAX_VARIANTS = 32
Layer = Literal["value", "name", "comment", "prose", "structure"]
_WORD, _HUMP = regex.compile(r"[^\W_]+"), regex.compile(r"\p{Lu}?[\p{Ll}\d]+")
# Minified code and runs of blanks are searched in pieces, so that a pattern's time grows with the text alone.
_BREAKS = {
    "code": regex.compile(r"\s{200}|(?:^|\G)[^\n]{600}", regex.MULTILINE),
    "prose": regex.compile(r"\s{200}"),
}
# Where a layer's variants are looked for, and what must stand around them unless a choice says otherwise.
_PLACES = {"value": ("code", "prose"), "prose": ("prose",)}
_SURROUNDINGS = {
    "name": rf"(?<![\w.\"'<-]){BLANK}(?![\w(\"'])(?=[ \t]*(?:[^\w\s]|$|(?:in|of|for|if|and|or|else|is)\b))",
    "comment": rf"(?:#|//|--|/\*)[ \t]*{BLANK}",
}


class Variant(Settings):
    """May be written as its `text` alone."""

    text: str = Field(pattern=r"^\S(?:[^\n]*\S)?$", max_length=80)
    # For one that is no piece of text, such as a guard clause: a pattern for it, and how it fills an opening.
    finds: Regex | None = None
    ending: str | None = Field(default=None, min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if isinstance(given, dict | cls):
            return given
        # YAML reads 09:40, 1.10 and `no` as other things than were meant.
        if not isinstance(given, str | int) or isinstance(given, bool):
            raise ValueError(f"put the variant {given} in quotes")
        return {"text": str(given)}

    @model_serializer(mode="wrap")
    def _as_written(self, dump: Callable[[Self], dict[str, Any]]) -> Any:
        return dump(self) if self.finds or self.ending else self.text

    @property
    def filling(self) -> str:
        return self.ending or self.text


class LeadIn(Settings):
    """A request, and the start of an answer with a blank where the choice falls."""

    prompt: Text
    answer: str

    @model_validator(mode="after")
    def _has_one_blank(self) -> Self:
        if self.answer.count(BLANK) != 1:
            raise ValueError(f"an opening's `answer` needs {BLANK} once, where the variant goes")
        return self


class Sighting(NamedTuple):
    # A place in `variants`, or None for one of the `usual` texts.
    variant: int | None
    start: int
    end: int


class Passage(NamedTuple):
    kind: str
    # Where it starts in the whole text.
    start: int
    text: str
    words: frozenset[str]


def passage(text: str, kind: str = "prose", start: int = 0) -> Passage:
    return Passage(kind, start, text, frozenset(map(str.lower, _HUMP.findall(text) + _WORD.findall(text))))


def passages(answer: str) -> list[Passage]:
    found, start = list[Passage](), 0
    for segment in prose_and_code(answer):
        breaks = _BREAKS[segment.kind].finditer(segment.raw)
        ends = [0, *(each.end() for each in breaks), len(segment.raw)]
        found += (passage(segment.raw[a:b], segment.kind, start + a) for a, b in pairwise(ends))
        start += len(segment.raw)
    return found


def _spelled(text: str) -> str:
    """A pattern for the text as whole words, which also finds `running_sum` in `runningSum`."""
    body = regex.escape(text, special_only=True, literal_spaces=True).replace("_", "_?")
    before = r"(?<![^\W_])(?<!\d\.)" if text[0].isalnum() else ""
    return before + body + (r"(?!(?-i:[\p{Ll}\d])|\.\d)" if text[-1].isalnum() else "")


class Choice(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$", max_length=40)
    layer: Layer
    # How the style lists it, with a blank for the variant.
    says: str
    variants: list[Variant] = Field(min_length=2, max_length=MAX_VARIANTS)
    # What must stand around a variant, as a pattern with a blank.
    finds: Regex | None = None
    # What unmarked models write there, and words of requests whose answers tend to meet it.
    usual: list[Text] = []
    cues: list[Text] = []
    # Requests that draw it out. One that holds <language> is asked for each of the design's languages.
    probes: list[Text] = []
    openings: list[LeadIn] = Field(default=[], max_length=16)

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        for setting, text in (("says", self.says), ("finds", self.finds)):
            if text is not None and text.count(BLANK) != 1:
                raise ValueError(f"{self.name}: `{setting}` needs {BLANK} once, where the variant goes")
        texts = [text.lower().replace("_", "") for text in self._texts]
        if twice := next((text for text in texts if texts.count(text) > 1), None):
            raise ValueError(f"{self.name}: '{twice}' is twice among `variants` and `usual`; keep it once")
        if len({variant.finds is None for variant in self.variants}) > 1:
            raise ValueError(f"{self.name}: give every variant a `finds`, or none")
        if self.layer == "structure" and self.is_text:
            raise ValueError(f"{self.name}: each variant of a structure needs `finds`, a pattern for it")
        if self.openings and not (self.is_text or all(variant.ending for variant in self.variants)):
            raise ValueError(f"{self.name}: to fill an opening, a variant with `finds` needs an `ending`")
        if len(patterns.compile_pattern(self._pattern).groupindex) != len(
            self._texts if self.is_text else self.variants
        ):
            raise ValueError(f"{self.name}: a `finds` names a group; leave the name out")
        return self

    @property
    def is_text(self) -> bool:
        """Whether its variants stand in an answer letter for letter."""
        return self.variants[0].finds is None

    @property
    def longest(self) -> str:
        return max((variant.text for variant in self.variants), key=lambda text: len(text.split()))

    @property
    def most_words(self) -> int:
        return len(self.says.replace(BLANK, self.longest).split())

    @property
    def asks(self) -> list[str]:
        """Its probes; or else requests that are made of its name and its openings."""
        subject = self.name.replace("-", " ")
        made = [f"Make up an example of this: {subject}.", f"Show a sample {subject} in {LANGUAGE}."]
        return self.probes or [*(lead.prompt for lead in self.openings), *made]

    @property
    def places(self) -> tuple[str, ...]:
        return _PLACES.get(self.layer, ("code",))

    @property
    def _texts(self) -> list[str]:
        return [*(variant.text for variant in self.variants), *self.usual]

    @cached_property
    def _any_variant(self) -> str:
        if not self.is_text:
            return "|".join(f"(?P<v{n}>{variant.finds})" for n, variant in enumerate(self.variants))
        longest_first = sorted(enumerate(self._texts), key=lambda pair: -len(pair[1]))
        return "|".join(f"(?P<v{n}>{_spelled(text)})" for n, text in longest_first)

    @cached_property
    def _pattern(self) -> str:
        around = self.finds or (_SURROUNDINGS.get(self.layer) if self.is_text else None) or BLANK
        return around.replace(BLANK, f"(?:{self._any_variant})")

    @cached_property
    def _first_words(self) -> frozenset[str] | None:
        """A passage with none of these needs no search. None if a variant has no word."""
        words = [_WORD.findall(text.lower()) for text in self._texts]
        if not (self.is_text and all(words)):
            return None
        return frozenset(word for each in words for word in (each[0], "".join(each)))

    def _search(self, pattern: str, where: Passage) -> Iterator[Sighting]:
        if self._first_words is None or not self._first_words.isdisjoint(where.words):
            for found in patterns.find_all(pattern, where.text):
                group = next(name for name, text in found.groupdict().items() if text is not None)
                number, (start, end) = int(group[1:]), found.span(group)
                variant = number if number < len(self.variants) else None
                yield Sighting(variant, where.start + start, where.start + end)

    def sightings(self, answer: Sequence[Passage], prompt: Passage) -> list[Sighting]:
        """Where the answer makes this choice. What the prompt gave is the user's choice, and is left out."""
        found = [s for part in answer if part.kind in self.places for s in self._search(self._pattern, part)]
        if not (found and self.is_text):
            return found
        given = {s.variant for s in self._search(self._any_variant, prompt)}
        return [sighting for sighting in found if sighting.variant not in given]

    def follows(self, continuation: str) -> int | None:
        """The variant with which a text starts, or the only one of which the text is the start."""
        said = continuation.lstrip().lower()
        fillings = [variant.filling.lstrip().lower() for variant in self.variants]
        whole = [n for n, text in enumerate(fillings) if text and regex.match(_spelled(text), said)]
        begun = [n for n, text in enumerate(fillings) if said and text.startswith(said)]
        if whole:
            return max(whole, key=lambda n: len(fillings[n]))
        return begun[0] if len(begun) == 1 else None

    @property
    def wording(self) -> str:
        """A pattern for every variant that is a piece of text."""
        return "|".join(_spelled(variant.text) for variant in self.variants)
