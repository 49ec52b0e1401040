"""Which texts share the rarest words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

_WORD = re.compile(r"\w+")


def most_alike(texts: Sequence[str], among: Sequence[str], *, count: int) -> Iterator[list[int]]:
    """For each text, the places of those with the highest cosine, over sets of words weighted by rarity."""
    import numpy as np

    holders = defaultdict(list)
    for place, text in enumerate(among):
        for word in set(_WORD.findall(text.lower())):
            holders[word].append(place)
    index, lengths = {}, np.full(len(among), 1e-9)
    # In order, so that sums and ties come out alike in every process.
    for word, places in sorted(holders.items()):
        index[word] = np.array(places), math.log(1 + len(among) / len(places)) ** 2
        lengths[places] += index[word][1]
    for text in texts:
        scores = np.zeros(len(among))
        for word in sorted(index.keys() & _WORD.findall(text.lower())):
            scores[index[word][0]] += index[word][1]
        yield np.argsort(-scores / np.sqrt(lengths), kind="stable")[:count].tolist()
