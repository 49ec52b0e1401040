"""What a model makes of answers that are begun for it: how it goes on, and how likely it finds an ending."""

from collections.abc import Sequence

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Opening, Sampling
from caltrop_core.engines.engine import Ability, Engine
from caltrop_core.errors import InputError
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.requests import Requests, requests_to
from caltrop_core.scheduler.unit import Stage

_SAMPLING = {Ability.CONTINUE: Sampling(max_tokens=8), Ability.WEIGH: Sampling(max_tokens=1)}


def permitted(job: Job, engine: Engine) -> frozenset[Ability]:
    return engine.abilities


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
    batch = _batch(job, engine, openings, Ability.WEIGH, system)
    answers = batch.answered(job, stage, probe=probe, opening_only=True).rows
    return [[logprob for _, logprob in answer.logprobs] or None for answer in answers]


def continuations_of(
    job: Job,
    engine: Engine,
    openings: Sequence[Opening],
    stage: Stage,
    *,
    system: str | None = None,
    probe: str | None = None,
) -> list[list[tuple[str, float]]]:
    """What follows each opening, with a weight. Empty where the call failed."""
    batch = _batch(job, engine, openings, Ability.CONTINUE, system)
    answers = batch.answered(job, stage, probe=probe, opening_only=True).rows
    return [[] if answer.status == Status.FAILED else [(answer.text, 1.0)] for answer in answers]


def most_dollars_for(
    engine: Engine, openings: Sequence[Opening], ability: Ability, *, system: str | None = None
) -> float | None:
    """What the calls can cost at worst, failures aside. None if the price is unknown."""
    return engine.most_dollars([opening.begun(system) for opening in openings], _SAMPLING[ability])


def dollars_spent_on(
    job: Job, engine: Engine, openings: Sequence[Opening], ability: Ability, *, system: str | None = None
) -> dict[str, float | None]:
    """What each stored reply cost, by request. None where that is unknown."""
    return _batch(job, engine, openings, ability, system).dollars()


def _batch(
    job: Job, engine: Engine, openings: Sequence[Opening], ability: Ability, system: str | None
) -> Requests:
    if ability not in permitted(job, engine):
        raise InputError(f"{engine.model.model} cannot {ability}.")
    begun, endings = [opening.begun(system) for opening in openings], [each.endings for each in openings]
    return requests_to(job, engine, begun, _SAMPLING[ability], ability=ability, endings=endings)
