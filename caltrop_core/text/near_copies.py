"""Finds texts that say what one of some others says, in nearly the same words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from caltrop_core.text.phrases import words_of

# Near copies share so many words, and at least this share of all that they use.
LEAST_WORDS, LEAST_SHARE = 4, 0.55
_FILLERS = frozenset(
    """a an the of to in on for with and or from by as at is are be it its that this my me i you your how do
    can use using write python code function please show give""".split()  # noqa: SIM905
)


def _terms(text: str) -> frozenset[str]:
    return frozenset(
        word.removesuffix("s") for word in words_of(text) if word not in _FILLERS and not word.isdigit()
    )


class NearCopies:
    def __init__(self, originals: Iterable[str]) -> None:
        terms = {text: _terms(text) for text in originals}
        uses = Counter(term for own in terms.values() for term in own)
        self._by_term: dict[str, list[tuple[str, frozenset[str]]]] = defaultdict(list)
        for text, own in terms.items():
            # A near copy cannot lack all of these, and they are the rarest.
            for term in sorted(own, key=uses.__getitem__)[: int((1 - LEAST_SHARE) * len(own)) + 1]:
                self._by_term[term].append((text, own))

    def originals_of(self, text: str) -> set[str]:
        terms = _terms(text)
        return {
            original
            for term in terms & self._by_term.keys()
            for original, own in self._by_term[term]
            if (shared := len(own & terms)) >= LEAST_WORDS
            and shared >= LEAST_SHARE * (len(own) + len(terms) - shared)
        }
