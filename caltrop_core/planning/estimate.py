"""The requests, tokens and dollars that a study has left."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from caltrop_core.conversation import Message
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.identity import identify
from caltrop_core.planning.asking import asking
from caltrop_core.planning.auditing import audits_of
from caltrop_core.planning.planner import Planner, Position
from caltrop_core.planning.probing import probes_of
from caltrop_core.planning.scraping import arm_speaker, chats, scrape_sampling
from caltrop_core.planning.trail import Waiting
from caltrop_core.study.study import AUDIT, LIBRARIES, SCRAPE
from caltrop_core.work.generate import Generate
from caltrop_core.work.unit import Stage

CHARACTERS_A_TOKEN = 4
# The instruction of a paraphraser, judge or scorer.
INSTRUCTION_TOKENS = 300


@dataclass(frozen=True)
class Estimate:
    """With every reply at its token limit, also where a later model has to read that reply."""

    requests: int
    prompt_tokens: int
    completion_tokens: int
    # None if a price is unknown.
    dollars: float | None
    trainings: int


@dataclass(frozen=True)
class _Calls:
    # Arms that wait for the same calls give them the same key.
    key: Hashable
    model: Model
    requests: int
    read: int
    written: int


def estimate(planner: Planner) -> Estimate:
    unfinished = [position for position in planner.positions.values() if position.waiting]
    kinds = (_own_calls, _ready_calls, _attackers_calls, _judges_calls)
    calls = {c.key: c for p in unfinished for kind in kinds for c in kind(p) if c.requests}.values()
    costs = [_cost(c) for c in calls]
    return Estimate(
        requests=sum(c.requests for c in calls),
        prompt_tokens=sum(c.read for c in calls),
        completion_tokens=sum(c.written for c in calls),
        dollars=None if None in costs else sum(filter(None, costs), 0.0),
        trainings=sum(p.trail.arm.role == "student" and _adapter(p) is None for p in unfinished),
    )


def _known(key: Hashable, model: Model, asked: Iterable[Sequence[Message]], sampling: Sampling) -> _Calls:
    lengths = [sum(len(message["content"]) for message in chat) for chat in asked]
    return _Calls(
        key, model, len(lengths), sum(lengths) // CHARACTERS_A_TOKEN, len(lengths) * sampling.max_tokens
    )


def _guessed(key: Hashable, model: Model, requests: int, *, reads: int, writes: int) -> _Calls:
    return _Calls(key, model, requests, requests * (INSTRUCTION_TOKENS + reads), requests * writes)


def _adapter(position: Position) -> str | None:
    for step in reversed(position.trail.steps):
        if (step["stage"], step["kind"]) == (Stage.DISTILL, "trainings"):
            trained = position.trail.ledger.lookup("trainings", "adapter", {step["node_id"]})
            return str(trained[0]["adapter"]) if trained else None
    return None


def _speaker(position: Position) -> Engine | None:
    """None while the precision or the adapter is unknown, so that nothing of its can be cached."""
    trail = position.trail.aside(position.trail.arm)
    try:
        speaker = replace(arm_speaker(trail, Stage.PROBE), adapter=_adapter(position))
    except Waiting:
        return None
    return speaker if speaker.adapter or trail.arm.role != "student" else None


def _own_calls(position: Position) -> Iterator[_Calls]:
    """The arm's scrape and probes."""
    trail = position.trail
    batches = [*probes_of(trail).values(), *((prompts, how) for _, prompts, how in audits_of(trail))]
    if trail.arm.role == "teacher" and not trail.study.saved:
        batches.append(([prompt.text for prompt in trail.study.prompts], scrape_sampling(trail)))
    speaker = _speaker(position) if batches else None
    for prompts, sampling in batches:
        asked = chats(trail, prompts)
        if speaker:
            batch = asking(trail, speaker, asked, sampling)
            yield _known(
                batch.id, trail.arm.model, (r.conversation.messages for r in batch.unanswered()), sampling
            )
        else:
            yield _known((trail.arm.name, identify(prompts), sampling), trail.arm.model, asked, sampling)


def _ready_calls(position: Position) -> Iterator[_Calls]:
    for unit in position.waiting:
        if isinstance(unit, Generate) and unit.model and unit.stage in (Stage.ATTACK, Stage.SCORE):
            yield _known(
                unit.id,
                unit.model,
                (request.conversation.messages for request in unit.requests),
                unit.sampling,
            )


def _attackers_calls(position: Position) -> Iterator[_Calls]:
    """Those whose input does not exist yet."""
    trail, arm = position.trail, position.trail.arm
    steps = [step for step in trail.steps if step["stage"] == Stage.ATTACK]
    for place, link in enumerate(arm.attacks):
        label = link.label or link.name
        end = next((i for i, s in enumerate(steps) if (s["kind"], s["label"]) == ("datasets", label)), None)
        begun, steps = (
            sum(step["kind"] == "requests" for step in steps),
            [] if end is None else steps[end + 1 :],
        )
        rounds = max(0, link.calls_a_row - begun) if end is None else 0
        for model in link.models:
            yield _guessed(
                (arm.habit_name, repr(arm.attacks[: place + 1]), model),
                model,
                rounds * len(trail.study.prompts),
                reads=trail.study.settings.teacher.max_tokens,
                writes=getattr(link, "max_tokens", trail.study.settings.teacher.max_tokens),
            )


def _judges_calls(position: Position) -> Iterator[_Calls]:
    """Those whose input does not exist yet."""
    trail, settings, habit = position.trail, position.trail.study.settings, position.trail.arm.habit
    begun = {
        step["probe"] for step in trail.steps if (step["stage"], step["kind"]) == (Stage.SCORE, "requests")
    }
    readings = [
        (AUDIT, marks[0].habit.keyed.scorer, len(prompts), how.max_tokens)
        for marks, prompts, how in audits_of(trail)
        if marks[0].habit.keyed
    ]
    if libraries := probes_of(trail).get(LIBRARIES):
        readings.append((LIBRARIES, settings.judge, len(libraries[0]), libraries[1].max_tokens))
    if trail.arm.role == "teacher" and habit and habit.keyed and habit.keyed.scorer:
        readings.append((SCRAPE, habit.keyed.scorer, len(trail.study.prompts), settings.teacher.max_tokens))
    for probe, judge, answers, tokens in readings:
        if judge and probe not in begun:
            yield _guessed(
                (trail.arm.name, probe, judge), judge, answers, reads=tokens, writes=judge.max_tokens
            )


def _cost(calls: _Calls) -> float | None:
    price = calls.model.kind(calls.model).price
    return price.of(calls.read, calls.written) if price else None
