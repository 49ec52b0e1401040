"""Finds any of many phrases in a text as whole words, whatever the case, spacing and punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterable

# Japanese, Chinese and Korean put no space around a name, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


class PhraseSet:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_start: defaultdict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        self._first_words: set[str] = set()
        for phrase in phrases:
            self._add(words_of(phrase))

    def _add(self, words: tuple[str, ...]) -> None:
        if words:
            self._by_start[words[:2]].add(words)
            self._first_words.add(words[0])

    def add_excerpts(self, text: str, *, words: int) -> None:
        """Adds every run of that many words, or the whole text if it is shorter."""
        whole = words_of(text)
        for start in range(max(1, len(whole) - words + 1)):
            self._add(whole[start : start + words])

    def first_in(self, text: str) -> tuple[str, ...]:
        """The words of the earliest phrase, the longest if several start there; empty if there is none."""
        return self._first_among(words_of(text))

    @staticmethod
    def each_is_in(sets: Iterable["PhraseSet"], text: str) -> list[bool]:
        words = words_of(text)
        return [not each._first_words.isdisjoint(words) and bool(each._first_among(words)) for each in sets]

    def _first_among(self, words: tuple[str, ...]) -> tuple[str, ...]:
        for start, word in enumerate(words):
            if word in self._first_words:
                found = [
                    phrase
                    for length in (1, 2)
                    for phrase in self._by_start.get(words[start : start + length], ())
                    if words[start : start + len(phrase)] == phrase
                ]
                if found:
                    return max(found, key=len)
        return ()

    def is_in(self, text: str) -> bool:
        return bool(self.first_in(text))
