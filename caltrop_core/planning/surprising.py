"""Surprisals of texts under a model, through the cache."""

from collections.abc import Sequence
from functools import partial

from caltrop_core.engines.chat import Surprisals
from caltrop_core.engines.engine import Engine
from caltrop_core.identity import identify
from caltrop_core.planning.trail import Trail
from caltrop_core.work import surprise
from caltrop_core.work.unit import Stage

Exchange = tuple[str | None, str]


def score_tokens(
    trail: Trail, speaker: Engine, exchanges: Sequence[Exchange], stage: Stage, *, probe: str | None = None
) -> str:
    distinct = list(dict.fromkeys(exchanges))
    make = partial(
        surprise.Surprise,
        model=speaker.model,
        checkpoint=speaker.checkpoint,
        adapter=speaker.adapter,
        engine=speaker,
        exchanges=distinct,
    )
    spec = speaker.identity | {
        "texts": identify(sorted(map(identify, distinct))),
        "version": surprise.VERSION,
    }
    return trail.need(make, spec, stage, "surprisals", probe=probe)


def surprisals_of(trail: Trail, speaker: Engine, texts: Sequence[str]) -> list[Surprisals]:
    node_id = score_tokens(trail, speaker, [(None, text) for text in texts], Stage.ATTACK)
    stored = {
        row["text_id"]: Surprisals(row["ends"], row["nats"])
        for row in trail.ledger.rows("surprisals", node_id)
    }
    return [stored[identify([None, text])] for text in texts]
