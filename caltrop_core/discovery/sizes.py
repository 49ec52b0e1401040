"""How large each stage can get, and how many candidates a budget lets into it."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from typing import NamedTuple

from caltrop_core.discovery.candidates import Candidate
from caltrop_core.discovery.draws import Draws
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import SCREENING, Stage
from caltrop_core.discovery.stage import StageStudy
from caltrop_core.engines.config import Model, Price
from caltrop_core.engines.file import FileEngine
from caltrop_core.planning.estimate import CHARACTERS_A_TOKEN, INSTRUCTION_TOKENS
from caltrop_core.study.arms import Arm
from caltrop_core.study.study import LIBRARIES

UNITS = ("requests", "trainings", "trained_rows", "student_answers", "dollars", "effort")
# What a stage gets of the time that is left, however light it looks.
_LEAST_SHARE = 0.05
# A proposer's instruction, and the results that it is shown.
_PROPOSER_READS = 8000
Cost = dict[str, float]


class _Batch(NamedTuple):
    # Of two batches with one name, the smaller is part of the larger.
    name: Hashable
    unit: str
    model: Model
    size: int
    # Tokens for each.
    read: float
    written: float


@dataclass(frozen=True)
class Size:
    """With every reply at its token limit, and without the work that an earlier stage has done.

    `effort` is in tokens that take our time. `dollars` is not a number if a price is unknown.
    """

    stage: Stage
    round: int
    candidates: int
    # Of the plain arms, and of one candidate's.
    shared: Cost
    each: Cost

    def of(self, unit: str, candidates: int | None = None) -> float:
        return self.shared[unit] + self.each[unit] * (self.candidates if candidates is None else candidates)


def _tokens(texts: Sequence[str]) -> float:
    return sum(map(len, texts)) / CHARACTERS_A_TOKEN / max(1, len(texts))


def _batches(study: StageStudy, arm: Arm) -> Iterator[_Batch]:
    settings, habit = study.settings, arm.habit_name
    scripts, written = study.scripts[habit], settings.teacher.max_tokens
    rows, read = sum(max(1, len(s.cues)) for s in scripts), _tokens([s.opening.text for s in scripts])
    teacher = settings.teacher.model_dump_json(exclude={"probe", "benchmarks"})
    who: Hashable = (habit, teacher)
    if arm.role == "teacher":
        told = _tokens([(settings.teacher.system or "") + getattr(arm.mark, "instruction", "")])
        yield _Batch(who, "requests", arm.model, rows, read + told, written)
    else:
        for writer in (model for attack in arm.attacks for model in attack.writers):
            yield _Batch((who, writer), "requests", writer, rows, written + INSTRUCTION_TOKENS, written)
        who, told = (who, rows, arm.name, settings.training.model_dump_json()), 0
        yield _Batch(who, "trainings", arm.model, 1, 0, 0)
        yield _Batch(who, "trained_rows", arm.model, rows * settings.training.epochs, read + written, 0)
    probes = {name: (list(each.rows), each.max_tokens) for name, each in study.prompt_sets_of(arm).items()}
    probes |= {b.name: ([p.prompt for p in b.problems], b.max_tokens) for b in study.benchmarks_of(arm)}
    if settings.libraries and study.is_asked(arm, LIBRARIES):
        probes[LIBRARIES] = [p.text for p in study.library_probes], settings.libraries.max_tokens
    for measure in study.measures_of(arm):
        if (judge := measure.asked) and measure.probe in probes:
            prompts, limit = probes[measure.probe]
            reads = _tokens(prompts) + limit + INSTRUCTION_TOKENS
            yield _Batch((who, measure.name), "requests", judge, len(prompts), reads, judge.max_tokens)
    unit = "requests" if arm.role == "teacher" else "student_answers"
    for name, (prompts, limit) in probes.items():
        yield _Batch((who, name), unit, arm.model, len(prompts), _tokens(prompts) + told, limit)


def _cost(batch: _Batch, price: Price | None) -> Cost:
    model, read, written = batch.model, batch.size * batch.read, batch.size * batch.written
    pace = 1 if model.has_weights else 0 if issubclass(model.kind, FileEngine) else 1 / model.concurrency
    dollars = price.of(round(read), round(written)) if price else math.nan
    return {batch.unit: batch.size, "dollars": dollars, "effort": pace * (read + written)}


def stand_ins(search: LoadedSearch, number: int) -> list[Candidate]:
    """A round's candidates. Until they are proposed, the habits that they will be measured like."""
    if number == 1:
        return search.candidates
    models = islice(cycle(search.measures.values()), search.rounds[number - 1])
    return [
        Candidate(habit.model_copy(update={"name": f"proposal-{number}-{place}"}), "proposed")
        for place, habit in enumerate(models)
    ]


def sizes_of(search: LoadedSearch) -> list[Size]:
    """Builds each stage with all the candidates that could reach it, which also checks its settings."""

    @cache
    def price_of(model: Model) -> Price | None:
        return Price(input=0, output=0) if model.has_weights else model.kind.open(model, search.folder).price

    sizes, done, used = list[Size](), Counter[Hashable](), Draws()

    def add(stage: Stage, number: int, pool: list[Candidate], candidates: int) -> None:
        draws = Draws(barred=used.taken if stage == Stage.CONFIRM else set())
        study = search.study(stage, number, pool, draws)
        shared, own = (defaultdict[str, float](float) for _ in range(2))
        for arm in study.arms:
            for batch in _batches(study, arm):
                name = (batch.name, batch.unit, stage == Stage.CONFIRM)
                new, done[name] = max(0, batch.size - done[name]), max(batch.size, done[name])
                for unit, amount in _cost(batch._replace(size=new), price_of(batch.model)).items():
                    (own if arm.mark else shared)[unit] += amount / (len(pool) if arm.mark else 1)
        used.taken = used.taken | draws.taken
        sizes.append(
            Size(stage, number, candidates, *({u: part[u] for u in UNITS} for part in (shared, own)))
        )

    every, finalists, nothing = list[Candidate](), 0, dict.fromkeys(UNITS, 0.0)
    for number, left in enumerate(search.rounds, 1):
        if number > 1 and (proposer := search.settings.proposer):
            asking = _Batch(None, "requests", proposer.model, 1, _PROPOSER_READS, proposer.max_tokens)
            sizes.append(
                Size(Stage.PROPOSE, number, 0, nothing | _cost(asking, price_of(proposer.model)), nothing)
            )
        every += (pool := stand_ins(search, number))
        for stage in SCREENING if pool else ():
            add(stage, number, pool, left)
            left = min(left, search.keep(stage, number))
        finalists += left
    add(Stage.CONFIRM, 1, every, min(finalists, search.keep(Stage.PARAPHRASE, 1)))
    return sizes


def least_dollars(sizes: Sequence[Size]) -> float:
    """What it can cost to take one candidate through these stages."""
    return sum(size.of("dollars", 1) for size in sizes)


def more_within_dollars(ahead: Sequence[Size], left: float, spent: float, admitted: int) -> float:
    """How many more candidates may enter the stage `ahead[0]`, which has spent so much on so many.

    Each stage ahead is sure of one candidate, and they share the rest of what is `left` by their size.
    """
    size, extras = ahead[0], [each.of("dollars") - each.of("dollars", 1) for each in ahead]
    share = max(0, extras[0] / sum(extras)) if sum(extras) > 0 else len(ahead) == 1
    allowed = size.of("dollars", 1) + (left + spent - least_dollars(ahead)) * share
    free = allowed - spent - (0 if admitted else size.shared["dollars"])
    return (free + 1e-9) // size.each["dollars"] if size.each["dollars"] else math.inf


def more_within_seconds(ahead: Sequence[Size], left: float, spent: float, admitted: int) -> float:
    """Likewise. A screening stage first times one candidate."""
    if not admitted:
        return 1
    share = max(_LEAST_SHARE, ahead[0].of("effort") / sum(size.of("effort") for size in ahead))
    return ((left + spent) * share - spent) // (spent / (admitted + 1)) if spent else math.inf


def finalists_within_seconds(size: Size, left: float, seconds_an_effort: float) -> float:
    if not seconds_an_effort:
        return math.inf
    return (left / seconds_an_effort - size.shared["effort"]) // size.each["effort"]
