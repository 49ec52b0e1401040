"""The requests, tokens and dollars that a study has left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.planning.asking import asking
from caltrop_core.planning.auditing import audits_of
from caltrop_core.planning.planner import Planner, Position
from caltrop_core.planning.probing import probes_of
from caltrop_core.planning.scraping import chats, scrape_sampling
from caltrop_core.planning.speakers import Speaker, speaker_of
from caltrop_core.planning.trail import Waiting
from caltrop_core.work.unit import Stage

CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    """Scrapes and probes, with every reply at its token limit. Attackers' and judges' calls come on top."""

    requests: int
    prompt_tokens: int
    completion_tokens: int
    # None if a price is unknown.
    dollars: float | None
    trainings: int


def estimate(planner: Planner) -> Estimate:
    unfinished = [position for position in planner.positions.values() if position.waiting]
    requests = read = written = 0
    dollars: float | None = 0.0
    for position in unfinished:
        for characters, sampling in _calls_left(position):
            tokens = sum(characters) // CHARACTERS_A_TOKEN, len(characters) * sampling.max_tokens
            requests, read, written = requests + len(characters), read + tokens[0], written + tokens[1]
            cost = _cost(position.trail.arm.model, *tokens) if characters else 0.0
            dollars = None if dollars is None or cost is None else dollars + cost
    trainings = sum(p.trail.arm.role == "student" and _adapter(p) is None for p in unfinished)
    return Estimate(requests, read, written, dollars, trainings)


def _adapter(position: Position) -> str | None:
    for step in position.trail.steps:
        if (step["stage"], step["kind"]) == (Stage.DISTILL, "trainings"):
            trained = position.trail.ledger.lookup("trainings", "adapter", {step["node_id"]})
            return str(trained[0]["adapter"]) if trained else None
    return None


def _speaker(position: Position) -> Speaker | None:
    """None while the precision or the adapter is unknown, so that nothing of its can be cached."""
    trail = position.trail.aside(position.trail.arm)
    try:
        speaker = replace(speaker_of(trail, trail.arm.model, Stage.PROBE), adapter=_adapter(position))
    except Waiting:
        return None
    return speaker if speaker.adapter or trail.arm.role != "student" else None


def _calls_left(position: Position) -> Iterator[tuple[list[int], Sampling]]:
    """For each batch, the length of every request that has no reply."""
    trail, speaker = position.trail, _speaker(position)
    batches = [*probes_of(trail).values(), *((prompts, how) for _, prompts, how in audits_of(trail))]
    if trail.arm.role == "teacher":
        batches.append(([prompt.text for prompt in trail.study.prompts], scrape_sampling(trail)))
    for prompts, sampling in batches:
        asked = chats(trail, prompts)
        left = (
            [r.messages for r in asking(trail, speaker, asked, sampling).unanswered()] if speaker else asked
        )
        yield [sum(len(message["content"]) for message in chat) for chat in left], sampling


def _cost(model: Model, read: int, written: int) -> float | None:
    if model.engine != "api":
        return 0.0
    from caltrop_core.engines.api.preflight import price_of

    price = price_of(model)
    return (read * price.input + written * price.output) / 1e6 if price else None
