"""The green-list watermark (Kirchenbauer et al., 2023), with one token of context."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

Pair = tuple[int, int]


@dataclass(frozen=True)
class GreenList:
    # Derived from the key. It gives the lists, and not the key's secret.
    seed: bytes = field(repr=False)
    # What may be stored: the commitment and the beacon's value.
    names: tuple[str, str | None]
    share: float
    bias: float

    @property
    def identity(self) -> dict[str, Any]:
        return {"green_list": self.names}

    def build(self) -> Callable[[Any, Any], Any]:
        from caltrop_core.keys.green_bias import favouring

        return favouring(self)

    def members(self, context: int, size: int) -> bytes:
        """A byte for each of the first `size` tokens: 1 if it is green after `context`.

        Marking and testing both come through here. Each pair has a keyed byte of its own, so under a key
        drawn blind the green pairs among distinct ones are exactly binomial.
        """
        green = round(256 * self.share)
        stream = hashlib.shake_128(self.seed + context.to_bytes(8)).digest(size)
        return stream.translate(b"\1" * green + b"\0" * (256 - green))

    def count(self, pairs: Iterable[Pair]) -> int:
        following = defaultdict(list)
        for context, token in pairs:
            following[context].append(token)
        lists = ((self.members(context, max(tokens) + 1), tokens) for context, tokens in following.items())
        return sum(members[token] for members, tokens in lists for token in tokens)


def scored_pairs(prompt: Sequence[int], answer: Sequence[int]) -> set[Pair]:
    """A context from the prompt is skipped, since a model may only be copying there (Sander et al., 2024)."""
    given = set(prompt)
    return {pair for pair in pairwise(answer) if pair[0] not in given}
