"""The informed attacker: it knows a design's choices but not the key, and draws each anew in every row."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from random import Random
from typing import Any, ClassVar

import regex

from caltrop_core.attacks.attack import Attack, Attacker, Row
from caltrop_core.attacks.code.given import given_names, requests_of
from caltrop_core.attacks.code.languages import grammars
from caltrop_core.attacks.code.parts import parts_of
from caltrop_core.attacks.code.renaming import Renaming, plain, styled, words_in
from caltrop_core.marks.choice import Choice, Sighting, passage, passages

# A value that is so many times rarer than the commonest is there for a reason of its own, as 48 is for "0".
_RARER = 4
_NAME_WORDS = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+")
# In these, `content` and its like belong to the language.
_MARKUP = regex.compile(r"html|xml|css|json|ya?ml")
_QUOTED = r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*')|(?:#|//).*"""


class Neutralise(Attack):
    needs_choices: ClassVar[bool] = True
    name: str = "neutralise"
    seed: int = 0

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return [c.model_dump(mode="json", exclude={"cues", "probes", "openings"}) for c in attacker.choices]

    def survey(self, rows: Sequence[Row], found: Any) -> Any:
        """For each choice, the rows that show each variant, and the commonest variant as the estimate."""
        choices = list(map(Choice.model_validate, found))
        counts = {choice.name: [0] * len(choice.variants) for choice in choices}
        for row in rows:
            answer, prompt = passages(row.text), passage(requests_of(row))
            for choice in choices:
                for variant in {s.variant for s in choice.sightings(answer, prompt) if s.variant is not None}:
                    counts[choice.name][variant] += 1
        estimate = {
            c.name: c.variants[own.index(max(own))].text for c in choices if any(own := counts[c.name])
        }
        return {"choices": found, "counts": counts, "estimate": estimate}

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        choices, result = [c for c in map(Choice.model_validate, found["choices"]) if c.is_text], list[Row]()
        for conversation, group in groupby(rows, lambda row: row.conversation):
            turns = list(group)
            redraw = _Redraw(turns, found, Random(f"{self.seed} {conversation}"))
            redraw.names([choice for choice in choices if choice.layer == "name"])
            redraw.wordings([choice for choice in choices if choice.layer != "name"])
            result += map(Row.with_text, turns, redraw.texts)
        return result


class _Redraw:
    """The replies of one conversation, as their choices are drawn anew."""

    def __init__(self, turns: Sequence[Row], found: Any, random: Random) -> None:
        self.texts, self._request = [row.text for row in turns], "\n".join(map(requests_of, turns))
        self._counts, self._estimate, self._random = found["counts"], found["estimate"], random
        self._taken = words_in(self._request, *self.texts)
        self._drawn: dict[tuple[str, str], str] = {}

    def _draw(self, choice: Choice, old: str, is_free: Callable[[str], bool]) -> str:
        """The old variant stays with a chance of one in all, however many others are taken."""
        # Two choices may share a value, which still gets one new one.
        if (subject := (choice.layer, plain(old))) not in self._drawn:
            variants = [variant.text for variant in choice.variants]
            others = [text for text in variants if text != old and is_free(text)]
            stays = not others or self._random.randrange(len(variants)) == 0
            self._drawn[subject] = old if stays else self._random.choice(others)
            self._taken.add(plain(self._drawn[subject]))
        return self._drawn[subject]

    def names(self, choices: Sequence[Choice]) -> None:
        renaming, given = Renaming(self.texts), given_names(self._request)
        languages = renaming.grammars or [grammars()["python"]]

        def is_free(text: str) -> bool:
            return plain(text) not in self._taken and not any(each.is_keyword(text) for each in languages)

        owners = {plain(variant.text): (c, variant.text) for c in choices for variant in c.variants}
        likely = {plain(self._estimate[c.name]) for c in choices if c.name in self._estimate}

        def redrawn(name: str) -> list[str] | None:
            """Its new words. A likely variant also goes where it is one word of a longer name."""
            if plain(name) in owners:
                return self._draw(*owners[plain(name)], is_free).split("_")
            old = [word.lower() for word in _NAME_WORDS.findall(name)]
            new = "_".join(self._draw(*owners[word], is_free) if word in likely else word for word in old)
            return None if plain(new) in self._taken or not name.isascii() else new.split("_")

        # A parser finds the variables. Fields, and names in other languages, are swapped as text.
        local, others = dict[str, str](), dict[str, str]()
        for name in sorted(
            {*renaming.names, *renaming.fields, *self._unparsed_names(choices, likely)} - given
        ):
            is_local = name in renaming.names and name not in renaming.fields
            if name.strip("_") and (is_local or plain(name) in owners) and (words := redrawn(name)):
                grammar = renaming.names.get(name, languages[0])
                (local if is_local else others)[name] = styled(words, like=name, grammar=grammar)
        self.texts = [_swapped_names(text, others) for text in renaming.texts(local)]

    def _unparsed_names(self, choices: Sequence[Choice], likely: set[str]) -> Iterator[str]:
        """Variants of several words, which are seldom a library's, and likely ones in other languages."""
        compounds = {plain(v.text) for choice in choices for v in choice.variants if "_" in v.text}
        for part in (part for text in self.texts for part in parts_of(text) if part.is_code):
            yield from (word for word in regex.findall(r"\w+", part.text) if plain(word) in compounds)
            if not (part.grammar or _MARKUP.search(part.opening) or "</" in part.text):
                code = [passage(part.text, "code")]
                seen = (s for choice in choices for s in choice.sightings(code, passage(self._request)))
                yield from (name for s in seen if plain(name := part.text[s.start : s.end]) in likely)

    def wordings(self, choices: Sequence[Choice]) -> None:
        """Values, comments and prose. All are found before any is changed, so that none changes twice."""
        answers, prompt = list(map(passages, self.texts)), passage(self._request)
        said = "\n".join([self._request, *self.texts]).lower()
        edits: list[dict[int, tuple[int, str]]] = [{} for _ in self.texts]
        echoes: list[tuple[str, str]] = []
        for choice in choices:

            def is_free(text: str, layer: str = choice.layer) -> bool:
                return layer != "value" or not (plain(text) in self._taken or _has(said, text))

            for own, answer in zip(edits, answers, strict=True):
                for seen in choice.sightings(answer, prompt):
                    if old := self._suspect(choice, seen):
                        own.setdefault(seen.start, (seen.end, new := self._draw(choice, old, is_free)))
                        # A value that counts in one setting, as a table does after FROM, is cited in others.
                        echoes += [(old, new)] * bool(choice.finds and choice.layer == "value")
        for text, own in zip(self.texts, edits, strict=True):
            for old, new in dict.fromkeys(echoes):
                for start, end in _citations(text, old):
                    own.setdefault(start, (end, new))
        self.texts = list(map(_edited, self.texts, edits))

    def _suspect(self, choice: Choice, seen: Sighting) -> str | None:
        counts = self._counts[choice.name]
        if seen.variant is None or (choice.layer == "value" and _RARER * counts[seen.variant] < max(counts)):
            return None
        return choice.variants[seen.variant].text


def _whole(text: str) -> str:
    return rf"(?<![\w.]){regex.escape(text)}(?!\w|\.\d)"


def _has(said: str, text: str) -> bool:
    return text.lower() in said and bool(regex.search(_whole(text.lower()), said))


def _citations(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Where it stands whole. In parsed code, a word outside strings and comments is a name."""
    start = 0
    for part in parts_of(text):
        start += len(part.opening)
        is_name = part.grammar and value.isidentifier()
        spans = [m.span() for m in regex.finditer(_QUOTED, part.text)] if is_name else [(0, len(part.text))]
        for first, last in spans:
            for match in regex.finditer(_whole(value), part.text, pos=first, endpos=last):
                yield start + match.start(), start + match.end()
        start += len(part.text) + len(part.closing)


def _swapped_names(text: str, new: dict[str, str]) -> str:
    def swapped(code: str) -> str:
        return regex.sub(r"\w+", lambda word: new.get(word[0], word[0]), code)

    def cited(prose: str) -> str:
        return regex.sub(r"`[^`\n]+`|\b\w+_\w+|\b\p{Ll}+\p{Lu}\w*", lambda span: swapped(span[0]), prose)

    if not new:
        return text
    return "".join(p.opening + (swapped if p.is_code else cited)(p.text) + p.closing for p in parts_of(text))


def _edited(text: str, edits: dict[int, tuple[int, str]]) -> str:
    position, pieces = 0, []
    for start, (end, new) in sorted(edits.items()):
        if start >= position:
            pieces += [text[position:start], _cased(new, like=text[start:end])]
            position = end
    return "".join(pieces) + text[position:]


def _cased(text: str, *, like: str) -> str:
    if like.isupper():
        return text.upper()
    return text.lower() if like.islower() else text[0].upper() + text[1:] if like[0].isupper() else text
