"""The requests, tokens and dollars that a study has left."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.experiment.probe import audits_of, probes_of
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.scrape import first_requests, scrape_sampling
from caltrop_core.measures.measure import Case
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.job import Waiting
from caltrop_core.scheduler.openings import SAMPLING
from caltrop_core.scheduler.pinning import opened
from caltrop_core.scheduler.requests import requests_to
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import AUDIT, LIBRARIES, OPENINGS, SCRAPE
from caltrop_core.study.sweep import setting_of

CHARACTERS_A_TOKEN = 4
# The instruction of a paraphraser, judge or scorer.
INSTRUCTION_TOKENS = 300
# Settings that change no request, and those that change no training row.
_NO_CALLS = ("checks.", "min_effect")
_NOT_LEARNED = (*_NO_CALLS, "libraries", "held_out", "audit_queries", "judge")
_TUNING = ("training.epochs", "training.rank", "training.learning_rate", "training.batch_size")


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
class Calls:
    # Arms that wait for the same calls, or for a part of them, give them the same name.
    name: Hashable
    model: Model
    requests: int
    read: int
    written: int


def estimate(experiment: Experiment) -> Estimate:
    unfinished = [run for run in experiment.runs if run.waiting]
    own_calls = partial(_own_calls, counted=set())
    kinds: list[Callable[[ArmRun], Iterator[Calls]]]
    kinds = [own_calls, _openings, _later_turns, _ready_calls, _attackers_calls, _judges_calls]
    every = (c for run in unfinished for kind in kinds for c in kind(run) if c.requests)
    calls = {c.name: c for c in sorted(every, key=lambda c: c.requests)}.values()
    prices = [opened(c.model, experiment.cache).price for c in calls]
    costs = [price.of(c.read, c.written) for c, price in zip(calls, prices, strict=True) if price]
    return Estimate(
        requests=sum(c.requests for c in calls),
        prompt_tokens=sum(c.read for c in calls),
        completion_tokens=sum(c.written for c in calls),
        dollars=sum(costs, 0.0) if all(prices) else None,
        trainings=len({who(run) for run in unfinished if run.arm.role == "student" and not _adapter(run)}),
    )


def calls_to_come(run: ArmRun) -> Iterator[tuple[Stage, Calls]]:
    """Those that are in no unit yet, cached or not. It reads only the arm, so a run can ask at each step."""
    begun = {(step.stage, step.probe) for step in run.steps if step.kind == "requests"}
    probes = [*probes_of(run).items(), *((AUDIT, asked) for asked in audits_of(run))]
    batches = [
        (Stage.PROBE, len(p), sampling) for name, (p, sampling) in probes if (Stage.PROBE, name) not in begun
    ]
    if run.arm.role == "teacher" and all(stage != Stage.SCRAPE for stage, _ in begun):
        batches.append((Stage.SCRAPE, len(turns_of(run)), scrape_sampling(run)))
    found = [
        (stage, Calls((who(run), place), run.arm.model, count, 0, count * sampling.max_tokens))
        for place, (stage, count, sampling) in enumerate(batches)
    ]
    for stage, kind in (
        (Stage.SCRAPE, _later_turns),
        (Stage.ATTACK, _attackers_calls),
        (Stage.PROBE, _openings),
        (Stage.SCORE, _judges_calls),
    ):
        found += [(stage, calls) for calls in kind(run)]
    return ((stage, calls) for stage, calls in found if calls.requests and calls.model.is_asked)


def _swept(run: ArmRun, *but: str) -> Hashable:
    """The values of its point, but for those under which other points make the same calls, or more."""
    values = run.study.point.values
    return tuple(value for name, value in values.items() if not setting_of(name).startswith(but))


def who(run: ArmRun) -> Hashable:
    """The same for an arm at all the points of a sweep where it is the same model."""
    if run.arm.role == "student":
        return run.arm.name, _swept(run, *_NOT_LEARNED, *["marked_share"] * (run.arm.mark is None))
    return run.arm.name, _swept(run, "training.", "prompts.limit", "marked_share", *_NO_CALLS)


def _known(name: Hashable, model: Model, asked: Iterable[Conversation], sampling: Sampling) -> Calls:
    lengths = [
        sum(len(message["content"]) for message in each.messages) + len(str(each.tools or ""))
        for each in asked
    ]
    return Calls(
        name, model, len(lengths), sum(lengths) // CHARACTERS_A_TOKEN, len(lengths) * sampling.max_tokens
    )


def _guessed(name: Hashable, model: Model, requests: int, *, reads: int, writes: int) -> Calls:
    return Calls(name, model, requests, requests * (INSTRUCTION_TOKENS + reads), requests * writes)


def _adapter(run: ArmRun) -> str | None:
    steps = [step for step in run.steps if (step.stage, step.kind) == (Stage.DISTILL, "trainings")]
    trained = run.cache.lookup("trainings", "adapter", {step.node_id for step in steps[-1:]})
    return str(trained[0]["adapter"]) if trained else None


def _engine(run: ArmRun) -> Engine | None:
    """None while the precision or the adapter is unknown, so that nothing of its can be cached."""
    try:
        engine = replace(run, steps=[], waiting={}, loads=set()).engine(Stage.PROBE)
    except Waiting:
        return None
    return (
        (replace(engine, adapter=adapter) if (adapter := _adapter(run)) else None)
        if run.arm.role == "student"
        else engine
    )


def turns_of(run: ArmRun) -> list[int]:
    study, habit = run.study, run.arm.habit_name
    unmarked = study.unmarked.get(habit, ()) if run.arm.role == "student" else ()
    return [max(1, len(script.cues)) for script in (*study.scripts.get(habit, ()), *unmarked)]


def _own_calls(run: ArmRun, counted: set[str]) -> Iterator[Calls]:
    """The arm's probes, and the first turns of its scrape."""
    probes = (*probes_of(run).values(), *audits_of(run))
    batches = [(run.as_sent(map(Conversation.of, prompts)), sampling) for prompts, sampling in probes]
    if run.arm.role == "teacher" and run.arm.model.is_asked:
        batches.append((first_requests(run), scrape_sampling(run)))
    engine = _engine(run) if batches else None
    for place, (asked, sampling) in enumerate(batches):
        if not engine:
            yield _known((who(run), place), run.arm.model, asked, sampling)
            continue
        left = [r for r in requests_to(run, engine, asked, sampling).unanswered() if r.id not in counted]
        counted.update(request.id for request in left)
        yield _known((run.name, place), run.arm.model, (request.conversation for request in left), sampling)


def _openings(run: ArmRun) -> Iterator[Calls]:
    """Until its first ones are asked, they are all left. After that, its units are."""
    if run.arm.role != "teacher" and all(step.probe != OPENINGS for step in run.steps):
        begun = {opening.prompt + opening.text for mark, _ in run.study.keyed for opening in mark.openings}
        for ability, sampling in SAMPLING.items():
            yield _known((who(run), ability), run.arm.model, map(Conversation.of, begun), sampling)


def _later_turns(run: ArmRun) -> Iterator[Calls]:
    """Each reads all the turns before it."""
    if (
        run.arm.role == "teacher"
        and run.arm.model.is_asked
        and any(u.stage == Stage.SCRAPE for u in run.units)
    ):
        done = max(1, sum(step.kind == "requests" for step in run.steps) - 1)
        later, tokens = (
            [n for turns in turns_of(run) for n in range(done, turns)],
            run.study.settings.teacher.max_tokens,
        )
        yield Calls(
            (who(run), SCRAPE),
            run.arm.model,
            len(later),
            sum(later) * (INSTRUCTION_TOKENS + tokens),
            len(later) * tokens,
        )


def _ready_calls(run: ArmRun) -> Iterator[Calls]:
    for unit, step in run.waiting.values():
        if isinstance(unit, Generate) and (
            unit.stage in (Stage.ATTACK, Stage.SCORE) or step.probe == OPENINGS
        ):
            yield _known(
                unit.id, unit.engine.model, (request.conversation for request in unit.requests), unit.sampling
            )


def _attackers_calls(run: ArmRun) -> Iterator[Calls]:
    """Those whose input does not exist yet."""
    arm, tokens = run.arm, run.study.settings.teacher.max_tokens
    steps = [step for step in run.steps if step.stage == Stage.ATTACK]
    for place, attack in enumerate(arm.attacks):
        label = attack.label or attack.name
        end = next(
            (i for i, step in enumerate(steps) if (step.kind, step.label) == ("datasets", label)), None
        )
        rounds = (
            max(0, attack.calls_a_row - sum(step.kind == "requests" for step in steps)) if end is None else 0
        )
        steps = [] if end is None else steps[end + 1 :]
        rows = _swept(run, *_NOT_LEARNED, *_TUNING, "prompts.limit")
        for model in attack.writers:
            name, writes = (
                (arm.habit_name, repr(arm.attacks[: place + 1]), model, rows),
                getattr(attack, "max_tokens", tokens),
            )
            yield _guessed(name, model, rounds * sum(turns_of(run)), reads=tokens, writes=writes)


def _judges_calls(run: ArmRun) -> Iterator[Calls]:
    """Those whose input does not exist yet."""
    settings = run.study.settings
    begun = {step.probe for step in run.steps if (step.stage, step.kind) == (Stage.SCORE, "requests")}
    readings = [(AUDIT, mark.scorer, asked) for asked, keyed in audits_of(run).items() for mark, _ in keyed]
    readings += [(name, settings.judge, asked) for name, asked in probes_of(run).items() if name == LIBRARIES]
    if run.arm.role == "teacher":
        scraped = [""] * sum(turns_of(run)), scrape_sampling(run)
        readings += [(SCRAPE, mark.scorer, scraped) for mark, _ in run.study.keyed if mark is run.arm.mark]
    for probe, judge, (prompts, sampling) in readings:
        if judge and probe not in begun:
            yield _guessed(
                (who(run), probe, judge),
                judge,
                len(prompts),
                reads=sampling.max_tokens,
                writes=judge.max_tokens,
            )
    for probe, (prompts, sampling) in probes_of(run).items():
        for measure in run.study.measures_of(run.arm, probe) if probe not in begun else ():
            if judge := measure.asked:
                shown = (measure.request(Case(prompt, "")) for prompt in prompts)
                calls = _known((who(run), probe, measure.name), judge, shown, Sampling(judge.max_tokens))
                yield replace(calls, read=calls.read + len(prompts) * sampling.max_tokens)
