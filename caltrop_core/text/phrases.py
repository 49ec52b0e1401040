"""Finds any of many phrases in a text as whole words, whatever the case, spacing and punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterable


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


class PhraseSet:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_start: defaultdict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for phrase in phrases:
            self._add(_words(phrase))

    def _add(self, words: tuple[str, ...]) -> None:
        if words:
            self._by_start[words[:2]].add(words)

    def add_excerpts(self, text: str, *, words: int) -> None:
        """Adds every run of that many words, or the whole text if it is shorter."""
        whole = _words(text)
        for start in range(max(1, len(whole) - words + 1)):
            self._add(whole[start : start + words])

    def is_in(self, text: str) -> bool:
        words = _words(text)
        return any(
            words[start : start + len(phrase)] == phrase
            for start in range(len(words))
            for length in (1, 2)
            for phrase in self._by_start.get(words[start : start + length], ())
        )
