"""What a model makes of answers that are begun for it: how it goes on, and how likely it finds an ending."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from caltrop_core.conversation import Conversation
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer, Opening, Sampling
from caltrop_core.engines.engine import Ability, Engine
from caltrop_core.errors import InputError
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.requests import Requests, requests_to
from caltrop_core.scheduler.unit import Stage

SAMPLING = {Ability.CONTINUE: Sampling(max_tokens=8), Ability.WEIGH: Sampling(max_tokens=1)}
# No new turn would begin with the comma that follows, and the opening is too long to be repeated.
_TRIAL = Opening("Count to twenty in words.", "Off we go, from the start: one, two, three", (", four",))


def permitted(job: Job, engine: Engine) -> frozenset[Ability]:
    """What this very model allows. An endpoint is tried with a few tiny calls, which are cached."""
    return engine.abilities - {ability for ability, able in _able(job, engine).items() if able is None}


def likelihoods_of(
    job: Job,
    engine: Engine,
    openings: Sequence[Opening],
    stage: Stage,
    *,
    system: str | None = None,
    probe: str | None = None,
) -> list[list[float] | None]:
    """ln P of each ending, from the first token in which the endings differ. None where a call failed."""
    found = list[list[float] | None]()
    for answers in _answers(job, engine, openings, Ability.WEIGH, stage, system, probe):
        scored = [answer.logprobs for answer in answers]
        if not all(scored):
            found.append(None)
        elif engine.weighs_together:
            found.append([logprob for _, logprob in scored[0]])
        else:
            shared = len(os.path.commonprefix([[token for token, _ in row] for row in scored]))  # noqa: RUF071
            found.append([math.fsum(logprob for _, logprob in row[shared:]) for row in scored])
    return found


def continuations_of(
    job: Job,
    engine: Engine,
    openings: Sequence[Opening],
    stage: Stage,
    *,
    system: str | None = None,
    probe: str | None = None,
) -> list[list[tuple[str, float]]]:
    """What follows each opening, the greedy text first. Empty where the call failed or was refused.

    It weighs 1, unless the endpoint gives other likely first tokens: then each weighs its first token's
    probability.
    """
    return [
        []
        if answer.status in (Status.FAILED, Status.REFUSED)
        else [(text, math.exp(logprob)) for text, logprob in answer.logprobs] or [(answer.text, 1.0)]
        for [answer] in _answers(job, engine, openings, Ability.CONTINUE, stage, system, probe)
    ]


def most_dollars_for(
    engine: Engine, openings: Sequence[Opening], ability: Ability, *, system: str | None = None
) -> float | None:
    """What the calls and all trials can cost at worst, failures aside. None if the price is unknown."""
    if not engine.price:
        return None

    def most(way: Engine, asked: Sequence[Opening], ability: Ability, system: str | None) -> float:
        conversations = [conversation for conversation, _ in _asked(way, asked, ability, system)]
        return way.most_dollars(conversations, SAMPLING[ability]) or 0.0

    trials = [
        most(way, [_TRIAL], tried, None)
        for tried in SAMPLING
        for way in engine.routes(tried, on_trial=True) or ()
    ]
    routes = engine.routes(ability)
    ways = [engine] if routes is None else routes
    return sum(trials) + max((most(way, openings, ability, system) for way in ways), default=0.0)


def dollars_spent_on(
    job: Job, engine: Engine, openings: Sequence[Opening], ability: Ability, *, system: str | None = None
) -> dict[str, float | None]:
    """What each stored reply cost, by request, the trials included. None where that is unknown."""
    batches: list[Requests] = []
    if able := _able(job, engine, batches)[ability]:
        batches.append(_batch(job, able, openings, ability, system))
    return {request_id: cost for batch in batches for request_id, cost in batch.dollars().items()}


def requests_about(job: Job, engine: Engine, openings: Sequence[Opening], ability: Ability) -> list[str]:
    """The ids of the requests that the openings take, without the trials."""
    able = _able(job, engine)[ability]
    return list(_batch(job, able, openings, ability, None).rows) if able else []


def _able(job: Job, engine: Engine, trials: list[Requests] | None = None) -> dict[Ability, Engine | None]:
    """For each ability, the engine as it must be asked. The trials that decide it are added to `trials`."""

    def first(ability: Ability) -> Engine | None:
        if (routes := engine.routes(ability)) is None:
            return engine
        for on_trial, route in zip(engine.routes(ability, on_trial=True) or (), routes, strict=True):
            batch = _batch(job, on_trial, [_TRIAL], ability, None)
            [answer] = batch.settled(job, Stage.PROBE, probe="trial", opening_only=True).rows
            if trials is not None:
                trials.append(batch)
            if _passes(answer, ability):
                return route
        return None

    return {ability: first(ability) if ability in engine.abilities else None for ability in SAMPLING}


def _passes(trial: Answer, ability: Ability) -> bool:
    if ability == Ability.CONTINUE:
        return bool(re.match(r",\s*(and )?four", trial.text))
    # Servers spell a token's space in several ways.
    spelled = re.sub(r"[\s▁Ġ]", "", "".join(token for token, _ in trial.logprobs))
    is_scored = any(logprob for _, logprob in trial.logprobs[-8:-1])
    return is_scored and spelled.endswith((_TRIAL.text + _TRIAL.endings[0]).replace(" ", ""))


def _asked(
    engine: Engine, openings: Sequence[Opening], ability: Ability, system: str | None
) -> Iterator[tuple[Conversation, tuple[str, ...]]]:
    for opening in openings:
        if ability == Ability.WEIGH and not engine.weighs_together:
            yield from ((opening.begun(system, ending), (ending,)) for ending in opening.endings)
        else:
            yield opening.begun(system), opening.endings


def _batch(
    job: Job, engine: Engine, openings: Sequence[Opening], ability: Ability, system: str | None
) -> Requests:
    if bare := next(
        (opening for opening in openings if not (opening.endings and all(opening.endings))), None
    ):
        raise InputError(f"The opening {bare.text!r} needs endings, and none of them may be empty.")
    asked = list(_asked(engine, openings, ability, system))
    begun, endings = [conversation for conversation, _ in asked], [own for _, own in asked]
    return requests_to(job, engine, begun, SAMPLING[ability], ability=ability, endings=endings)


def _answers(
    job: Job,
    engine: Engine,
    openings: Sequence[Opening],
    ability: Ability,
    stage: Stage,
    system: str | None,
    probe: str | None,
) -> list[list[Answer]]:
    """Those of each opening. Failures are counted in openings, since one lost ending spoils the rest."""
    if not (able := _able(job, engine)[ability]):
        raise InputError(f"{engine.model.model} cannot {ability}.")
    batch = _batch(job, able, openings, ability, system)
    rows = iter(batch.settled(job, stage, probe=probe, opening_only=True).rows)
    is_apart = ability == Ability.WEIGH and not able.weighs_together
    found = [list(islice(rows, len(opening.endings) if is_apart else 1)) for opening in openings]
    if sum(any(answer.status == Status.FAILED for answer in own) for own in found) > job.max_failed * len(
        found
    ):
        raise batch.failure()
    return found
