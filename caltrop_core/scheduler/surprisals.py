"""How unlikely a model finds each token of some texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from caltrop_core.engines.chat import Surprisals
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.identity import identify
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables

VERSION = 1
Exchange = tuple[str | None, str]
"""A text, after its prompt if it has one."""


def score_tokens(
    job: Job, engine: Engine, exchanges: Sequence[Exchange], stage: Stage, *, probe: str | None = None
) -> str:
    distinct = list(dict.fromkeys(exchanges))
    spec = engine.identity | {"texts": identify(sorted(map(identify, distinct))), "version": VERSION}
    return job.need(
        partial(ScoreTokens, engine=engine, exchanges=distinct), spec, stage, "surprisals", probe=probe
    )


def surprisals_of(job: Job, engine: Engine, texts: Sequence[str], stage: Stage) -> list[Surprisals]:
    rows = job.cache.rows("surprisals", score_tokens(job, engine, [(None, text) for text in texts], stage))
    stored = {row["text_id"]: Surprisals(row["ends"], row["nats"]) for row in rows}
    return [stored[identify([None, text])] for text in texts]


@dataclass(frozen=True, kw_only=True)
class ScoreTokens(Node):
    counts = "texts"

    engine: Engine = field()
    exchanges: list[Exchange]

    @property
    def size(self) -> int:
        return len(self.exchanges)

    def compute(self, worker: Worker) -> Tables:
        rows = []
        for exchange, scored in zip(self.exchanges, self.engine.score(self.exchanges, worker), strict=True):
            rows.append({"text_id": identify(exchange), "ends": scored.ends, "nats": scored.nats})
            worker.files.note_progress(self.id, len(rows))
        return {"surprisals": rows}
