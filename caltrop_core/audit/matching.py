"""From the counts of each test to the keys that match, with every correction."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from caltrop_core.audit.shares import Share
from caltrop_core.audit.statistics import audit_p_values, chance_matches
from caltrop_core.audit.tested_keys import Service, TestedKey
from caltrop_core.marks.counts import BinomialCounts, Counts, ScoreCounts
from caltrop_core.marks.key import Key
from caltrop_core.marks.trials import Test

# How many keys of whole sets are reported beside those that match.
NEAREST = 3
AnyTest = Test | Literal["dataset"]


@dataclass(frozen=True)
class KeyFinding:
    key_id: str
    # Allowing for every look and test, and for all the keys that its published commitment covers.
    p_value: float
    # Also corrected for the audit's commitments and suspects.
    matched: bool
    finding: Literal["matched", "inconclusive"]
    probes: Literal["committed", "uncommitted"]
    queries: int
    with_variant: int
    matches: int
    # What those two count.
    counted: Literal["answers", "pairs", "choices"] = "answers"
    # The test that gave the least p-value, which the counts are of, and all that were taken.
    test: AnyTest = "sampled"
    reference: str | None = None
    tried: tuple[AnyTest, ...] = ("sampled",)
    # The mean of `matches` over all possible keys. None in a bundle of format 1.
    by_chance: float | None = None
    candidates: int = 1
    # Only for a match. Evidence goes to others, and one who merely came near must not be named in it.
    customer: str | None = None
    service: Service | None = None
    # For a data set that matches, how much of it the key marked.
    share: Share | None = None


@dataclass(frozen=True)
class Taken:
    """One test of one suspect."""

    test: AnyTest
    # One for each look that was taken.
    counters: Sequence[Callable[[Key], Counts]]
    splits: int
    is_committed: bool
    # The design's, if the answers end at one.
    looks: Sequence[int] = ()
    reference: str | None = None


def _shown(counts: Counts) -> dict[str, Any]:
    if isinstance(counts, BinomialCounts):
        return {"with_variant": counts.pairs, "matches": counts.green, "counted": "pairs"}
    if isinstance(counts, ScoreCounts):
        return {"with_variant": len(counts.counts), "matches": counts.matches, "counted": "choices"}
    return {"with_variant": sum(map(sum, counts.counts)), "matches": counts.matches}


def match(
    keys: Sequence[TestedKey], taken: Sequence[Taken], *, level: float, tests: int, strangers: int = 0
) -> list[KeyFinding]:
    """`tests` is the commitments times the suspects. Each gets an equal part of the level, for its keys.

    The design left no part of its level for `strangers`, the references that it does not name.
    """
    by_test = [
        audit_p_values(
            ([count(each.key) for count in test.counters] for each in keys), test.looks, splits=test.splits
        )
        for test in taken
    ]
    by_key = list(zip(*by_test, strict=True))
    # Not yet cut off at 1, so that the nearest can be told from the rest.
    bounds = [min(own) * (1 + strangers) * e.key.candidates for own, e in zip(by_key, keys, strict=True)]
    listed = [place for place, each in enumerate(keys) if each.is_listed]
    others = [place for place, each in enumerate(keys) if not each.is_listed]
    count = sum(bounds[place] * tests <= level for place in others) + NEAREST
    found, tried = [], tuple(dict.fromkeys(each.test for each in taken))
    for place in (*listed, *heapq.nsmallest(count, others, key=bounds.__getitem__)):
        key, best = keys[place].key, taken[by_key[place].index(min(by_key[place]))]
        counts, matched = best.counters[-1](key), bounds[place] * tests <= level
        found.append(
            KeyFinding(
                key.id,
                min(1.0, bounds[place]),
                matched,
                "matched" if matched else "inconclusive",
                "committed" if best.is_committed and not strangers else "uncommitted",
                counts.queries,
                **_shown(counts),
                test=best.test,
                reference=best.reference,
                tried=tried,
                by_chance=chance_matches(counts),
                candidates=key.candidates,
                customer=key.customer if matched else None,
                service=keys[place].service if matched else None,
            )
        )
    return found
