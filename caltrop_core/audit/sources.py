"""What an audit asked, and when. It is published with the evidence, so it holds no credential."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from caltrop_core.engines.engine import Engine
from caltrop_core.marks.trials import Test

# What the table `replies` says of where a reply came from.
RECEIPT = ("answered_at", "served_by", "fingerprint")


@dataclass(frozen=True)
class Calls:
    """The replies in one test that came under one name and fingerprint."""

    test: Test
    served_by: str | None
    fingerprint: str | None
    count: int
    # In UTC. None for replies that an earlier release stored.
    first: datetime | None
    last: datetime | None


@dataclass(frozen=True)
class Source:
    # The name of the file or data set that was read, if no model was asked.
    file: str | None = None
    engine: str | None = None
    model: str | None = None
    endpoint: str | None = None
    # A hub's commit, or the hash of a folder's files.
    weights: str | None = None
    precision: str | None = None
    # The start of the SHA-256 of its weights.
    adapter: str | None = None
    calls: list[Calls] = field(default_factory=list)


def source_of(engine: Engine, replies: Mapping[Test, Iterable[Mapping[str, Any]]]) -> Source:
    moments = defaultdict(list)
    for test, own in replies.items():
        for reply in own:
            moments[test, reply["served_by"], reply["fingerprint"]].append(reply["answered_at"])
    known = {name: sorted(filter(None, own)) or [None] for name, own in moments.items()}
    return Source(
        engine=engine.model.engine,
        model=engine.model.model,
        endpoint=engine.address,
        weights=engine.checkpoint.revision if engine.checkpoint else None,
        precision=engine.precision if engine.checkpoint else None,
        adapter=engine.adapter,
        calls=[Calls(*name, len(own), known[name][0], known[name][-1]) for name, own in moments.items()],
    )
