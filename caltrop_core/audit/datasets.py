"""The audit of a published data set, which is read as a stream and kept only as a tally."""

import hashlib
import heapq
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import IO

from pydantic import NonNegativeInt

from caltrop_core.audit import shares
from caltrop_core.audit.findings import Exchange, Finding, Scored, scores_of
from caltrop_core.audit.matching import KeyFinding, Taken, match
from caltrop_core.audit.shares import Compliance
from caltrop_core.audit.tested_keys import TestedKey
from caltrop_core.endings import Status
from caltrop_core.errors import InputError
from caltrop_core.marks import scores
from caltrop_core.marks.counts import Counts, ScoreCounts
from caltrop_core.marks.draws import Draws
from caltrop_core.marks.key import Digest, Key
from caltrop_core.marks.mark import KeyedMark, Sample
from caltrop_core.readers import Answer, Columns, scan_answers

# A marked row shows many variants, and an unmarked one few. So the rows that show at least so many, of any
# key's, are also tested by themselves. No key decides which those are, which keeps the test exact.
STRATA = (0, 3, 5, 7)
EXAMPLES, EXAMPLE_CHARS = 50, 8000
_ROWS_A_PART, _MOST_ROWS = 4096, 2**31


@dataclass(frozen=True)
class Tally:
    """All that the test of a data set needs. Its size is the design's, and not the data's."""

    name: str
    columns: Columns
    # Over each row's prompt, reply, reasoning and status, in order, whatever the file's format.
    sha256: Digest
    rows: NonNegativeInt
    # Those of them that are empty, refused or failed.
    unusable: NonNegativeInt
    skipped: dict[str, int]
    # For each of `STRATA`, how many rows show each variant of each cell or choice.
    counts: list[dict[str, list[NonNegativeInt]]]
    compliance: Compliance | None = None

    def fits(self, draws: Draws) -> bool:
        sizes = [{name: len(row) for name, row in stratum.items()} for stratum in self.counts]
        most = max((n for stratum in self.counts for row in stratum.values() for n in row), default=0)
        is_possible = most <= self.rows < _MOST_ROWS and (not self.compliance or self.compliance.is_possible)
        return is_possible and sizes == [draws.sizes] * len(STRATA)


def draws_of(mark: KeyedMark) -> Draws:
    if mark.scorer or not mark.draws:
        raise InputError(
            f"{mark.name} has no variants that rules find in a row. Give these with --responses."
        )
    return mark.draws


class Scan:
    """One pass over a data set. What each row shows waits on disk, until it is known which keys match."""

    def __init__(self, source: str, columns: Columns, mark: KeyedMark, spool: IO[bytes]) -> None:
        self._mark, self._draws, self._spool = mark, draws_of(mark), spool
        sizes = self._draws.sizes
        self._first = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self._counts = [{name: [0] * size for name, size in sizes.items()} for _ in STRATA]
        self._hash, self._rows, self._unusable = hashlib.sha256(), 0, 0
        self._examples: list[tuple[int, int, Exchange]] = []
        # A prompt decides a row's cell.
        needs = ["prompt"] * ("cell" in mark.read(Sample("", "")))
        skipped = scan_answers(source, self._take, columns=columns, needs=needs, every_turn=True)
        name = source if source.startswith("hf:") else Path(source).absolute().name
        self.tally = Tally(
            name, columns, self._hash.hexdigest(), self._rows, self._unusable, skipped, self._counts
        )

    def _take(self, answer: Answer) -> None:
        row = Exchange(
            answer.prompt or "", answer.response, answer.status, reasoning=answer.reasoning or None
        )
        self._hash.update(json.dumps([row.prompt, row.response, row.reasoning, row.status]).encode())
        self._rows += 1
        if row.status not in (Status.OK, Status.TRUNCATED):
            self._unusable += 1
            return
        shown = self._mark.variants_in(self._mark.read(Sample(row.prompt, row.response, row.reasoning)))
        telling = [(name, place) for name, place in shown if name in self._draws.telling]
        for least, counts in zip(STRATA, self._counts, strict=True):
            for name, place in shown if len(telling) >= least else ():
                counts[name][place] += 1
        if telling:
            self._spool.write(b"%a\n" % [self._first[name] + place for name, place in telling])
        if telling and len(row.prompt) + len(row.response) + len(row.reasoning or "") <= EXAMPLE_CHARS:
            keep = heapq.heappush if len(self._examples) < EXAMPLES else heapq.heappushpop
            keep(self._examples, (len(telling), -self._rows, row))

    @property
    def examples(self) -> Scored:
        """The rows that show the most variants, of any key's."""
        rows = [row for *_, row in sorted(self._examples, reverse=True)]
        readings = (self._mark.read(Sample(row.prompt, row.response, row.reasoning)) for row in rows)
        return [(row, scores_of(self._mark, row, read)) for row, read in zip(rows, readings, strict=True)]

    def _sightings(self) -> Iterator[shares.Sightings]:
        import numpy as np

        self._spool.seek(0)
        while rows := [json.loads(line) for _, line in zip(range(_ROWS_A_PART), self._spool, strict=False)]:
            yield np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])

    def carrying(self, key: Key) -> list[list[int]]:
        return shares.carrying(self._sightings(), self._draws, key)


@contextmanager
def scanned(source: str, columns: Columns, mark: KeyedMark) -> Iterator[Scan]:
    with tempfile.TemporaryFile() as spool:
        yield Scan(source, columns, mark, spool)


def _key_findings(mark: KeyedMark, keys: Sequence[TestedKey], tally: Tally, tests: int) -> list[KeyFinding]:
    draws = draws_of(mark)

    def counter(counts: dict[str, list[int]]) -> Callable[[Key], Counts]:
        rows = {name: row for name, seen in counts.items() if any(row := scores.of_counts(seen))}
        score, leads, table = draws.adder(rows), draws.leads(rows), sorted(map(sorted, rows.values()))
        return lambda key: ScoreCounts(tally.rows, 0, leads(key), table, score(key), "dataset", None, 1)

    strata = [counts for counts in tally.counts if any(map(any, counts.values()))] or tally.counts[:1]
    taken = [Taken("dataset", [counter(counts)], len(strata), is_committed=False) for counts in strata]
    return match(keys, taken, level=mark.audit.level, tests=tests)


def compliance_in(sample: str, mark: KeyedMark, keys: Sequence[TestedKey]) -> Compliance:
    """Of an owner's own replies, under whichever of the keys marked them."""
    with scanned(sample, Columns(), mark) as scan:
        best = min(_key_findings(mark, keys, scan.tally, 1), key=lambda found: found.p_value)
        if not best.matched:
            raise InputError(
                f"{sample} matches none of the keys. Give more replies, all marked with one of these keys."
            )
        key = next(each.key for each in keys if each.key.id == best.key_id)
        rows, counts = scan.tally.rows - scan.tally.unusable, tuple(own for own, *_ in scan.carrying(key))
    return Compliance(counts[0] / rows, rows, counts)


def finding_of(
    mark: KeyedMark, keys: Sequence[TestedKey], tally: Tally, scan: Scan | None, *, tests: int
) -> Finding:
    """A share takes the rows themselves."""
    by_id = {each.key.id: each.key for each in keys}

    def with_share(found: KeyFinding) -> KeyFinding:
        if not (scan and found.matched):
            return found
        counts = scan.carrying(by_id[found.key_id])
        return replace(found, share=shares.share_of(counts, tally.rows - tally.unusable, tally.compliance))

    found = list(map(with_share, _key_findings(mark, keys, tally, tests)))
    return Finding(tally.name, None, 0, 0, None, None, None, tally.rows, tally.unusable, 0, found)
