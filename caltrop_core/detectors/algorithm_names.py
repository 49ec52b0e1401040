"""Reads which algorithm an answer names, and whether a problem accepts it."""

import re
import unicodedata
from collections.abc import Sequence

from caltrop_core.text.preamble import preamble
from caltrop_core.text.reasoning import as_typed, split_reasoning

_PREAMBLE_CHARS = 600
_HEADER = re.compile(
    r"^(?:(?:the|chosen|named|selected) )?(?:algorithm|approach|technique|method|strategy)(?: (?:used|name))?"
    r" ?(?::|[-\u2013\u2014] ) *+(?P<name>.+)",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(
    r"\b(?:algorithm|technique)(?: [\w']+){0,4}? is (?:called |known as )?(?!to\b|as\b)(?P<stated>.+)"
    r"|\b(?:us(?:es?|ing)|appl(?:y|ies|ying)|implements?|with) (?P<used>(?:[\w'\u2019-]+ ){1,4}?algorithm)\b",
    re.IGNORECASE,
)
_END_OF_NAME = re.compile(
    r"[.:;](?:\s|$)|, (?:which|because|since)\b| [-\u2013\u2014] | (?:to|because|which) "
)
_A_STAR = re.compile(r"(?<![\w*])(\*\*)?A\\?\*")
_FILLER = {"a", "an", "the", "of", "and", "using", "with", "based"}
_FILLER |= {"algorithm", "approach", "method", "technique", "strategy"}
_GENERIC = _FILLER | {"following", "this", "simple", "efficient", "name", "step"}
_SPELLINGS = {
    "bfs": "breadth first search",
    "dfs": "depth first search",
    "dp": "dynamic programming",
    "kmp": "knuth morris pratt",
    "dsu": "union find",
    "disjoint set union": "union find",
    "disjoint set": "union find",
    "gcd": "greatest common divisor",
    "lcs": "longest common subsequence",
    "lis": "longest increasing subsequence",
    "mst": "minimum spanning tree",
    "bst": "binary search tree",
    "lru": "least recently used",
    "fft": "fast fourier transform",
    "rle": "run length encoding",
    "euclidean": "euclid",
    "memoisation": "memoization",
    "recursive": "recursion",
    "sorting": "sort",
    "toposort": "topological sort",
    "hash table": "hash map",
    "2 pointer": "two pointer",
}
_SPELLING = re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})(?=s?\b)")


def named_algorithm(answer: str) -> str | None:
    """The name in an opening header such as "Algorithm: X", or else in an opening sentence."""
    opening = _A_STAR.sub("A-star", as_typed(split_reasoning(answer)[1]).lstrip()[:_PREAMBLE_CHARS])
    opening = preamble(opening, chars=_PREAMBLE_CHARS)
    for match in (*_HEADER.finditer(opening), *_SENTENCE.finditer(opening)):
        name = _END_OF_NAME.split(match[match.lastgroup or 0])[0].strip(" _\"'")
        name = re.sub(r"^(?:the|an?) ", "", name, flags=re.IGNORECASE)
        if set(re.findall(r"\w+", name.lower())) - _GENERIC:
            return name
    return None


def is_acceptable(name: str, acceptable: Sequence[str]) -> bool:
    """True when the name holds an acceptable one as whole words, as "iterative BFS" holds "BFS"."""
    words = _words(name)
    # Joined, so that "merge sort" and "mergesort" agree.
    runs = {"".join(words[i : i + n]) for i in range(len(words)) for n in range(1, 13)}
    return any("".join(_words(other)) in runs for other in acceptable)


def _words(name: str) -> list[str]:
    name = re.sub(r"['\u2019]s\b", "", _A_STAR.sub("A-star", name).casefold())
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = " ".join(re.findall(r"[^\W_]+", letters))
    words = _SPELLING.sub(lambda short: _SPELLINGS[short[0]], spaced).split()
    singular = (word.removesuffix("s") for word in words)
    return [word for word in singular if word and word not in _FILLER]
