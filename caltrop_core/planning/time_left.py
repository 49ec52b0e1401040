"""How long a running study still needs: the work that its arms have left, at the rates seen so far."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from caltrop_core.engines.config import Model
from caltrop_core.experiment.distil import Distil
from caltrop_core.experiment.measure import RunTests
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.sanity import AnswerSimply
from caltrop_core.planning.estimate import calls_to_come, turns_of, who
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.pinning import checkpoint_of
from caltrop_core.scheduler.unit import Stage, Unit

# A local model ends the replies of a batch close together, so its first few say little of its pace.
_BATCH = 128
_LEAST_STEPS = 3


class Kind(NamedTuple):
    """Work that goes at one rate."""

    activity: str
    model: str = ""
    # Of a model that runs here.
    parameters: int = 0
    # The most that a reply may have.
    tokens: int = 1


def kind_of(unit: Unit) -> Kind:
    tokens = unit.sampling.max_tokens if isinstance(unit, Generate) else 1
    parameters = unit.checkpoint.parameters if unit.checkpoint else 0
    return Kind(type(unit).__name__, unit.model.model if unit.model else "", parameters, tokens)


def _to_come(run: ArmRun) -> Iterator[tuple[Hashable, Stage, Kind, float]]:
    """The costly work that has no unit yet. Arms that will share it give it the same name."""

    def kind(unit: type[Unit], model: Model, tokens: int = 1) -> Kind:
        parameters = checkpoint_of(model, run.cache).parameters if model.has_weights else 0
        return Kind(unit.__name__, model.model, parameters, tokens)

    for stage, calls in calls_to_come(run):
        yield calls.name, stage, kind(Generate, calls.model, calls.written // calls.requests), calls.requests
    begun, settings = {(step.stage, step.kind, step.probe) for step in run.steps}, run.study.settings
    for benchmark in run.study.benchmarks_of(run.arm):
        if (Stage.SCORE, "outcomes", benchmark.name) not in begun:
            name = who(run), "outcomes", benchmark.name
            yield name, Stage.SCORE, Kind(RunTests.__name__), len(benchmark.problems)
    if run.arm.role == "student" and (Stage.DISTILL, "trainings", None) not in begun:
        steps = settings.training.epochs * math.ceil(len(turns_of(run)) / settings.training.batch_size)
        yield (who(run), "trainings"), Stage.DISTILL, kind(Distil, run.arm.model), steps
    if run.arm.role == "student" and settings.checks.sanity and (Stage.PROBE, "sanity", None) not in begun:
        yield (who(run), "sanity"), Stage.PROBE, kind(AnswerSimply, run.arm.model), 1


@dataclass
class _Running:
    unit: Unit
    since: float
    # The clock and the count when it first had something done, and when that count last rose.
    first: tuple[float, int] | None = None
    last: tuple[float, int] = (0.0, 0)

    @property
    def measured(self) -> tuple[float, int]:
        """Seconds, and what was done in them. Both are 0 while that says too little."""
        clock, done = self.last
        if isinstance(self.unit, Generate) and self.unit.checkpoint:
            return (clock - self.since, done) if done >= min(_BATCH, self.unit.size / 2) else (0.0, 0)
        # Counted from the first sign, so that neither loading nor resumed steps pass for its pace.
        began, before = self.first or self.last
        return (clock - began, done - before) if done - before >= _LEAST_STEPS else (0.0, 0)


class TimeLeft:
    """Units that run side by side share the clock's time, so a rate allows for all the workers."""

    def __init__(self, until: Stage = Stage.SCORE, now: Callable[[], float] = time.monotonic) -> None:
        self._until, self._now = until, now
        self._clock, self._ticked, self._idle_since = 0.0, now(), math.inf
        self._running: dict[str, _Running] = {}
        self._ended: dict[Kind, tuple[float, int]] = {}
        self._ready: dict[str, Unit] = {}
        self._later: dict[str, list[tuple[Hashable, Stage, Kind, float]]] = {}

    def _tick(self) -> float:
        now = self._now()
        self._clock += (now - self._ticked) / max(1, len(self._running))
        self._ticked = now
        return self._clock

    def planned(self, moved: Iterable[ArmRun], ready: Sequence[Unit]) -> None:
        self._ready = {unit.id: unit for unit in ready}
        self._later |= {run.name: list(_to_come(run)) if run.waiting else [] for run in moved}

    def started(self, unit: Unit) -> None:
        # The pause between two units recurs, so it counts with the second.
        self._running[unit.id] = _Running(unit, min(self._tick(), self._idle_since))
        self._idle_since = math.inf

    def advanced(self, unit: Unit, done: int) -> None:
        if done > (running := self._running[unit.id]).last[1]:
            running.last = self._tick(), done
            running.first = running.first or running.last

    def ended(self, unit: Unit, *, failed: bool) -> None:
        clock, running = self._tick(), self._running.pop(unit.id)
        self._ready.pop(unit.id, None)
        self._idle_since = math.inf if self._running else clock
        if not failed:
            seconds, done = self._ended.get(kind_of(unit), (0.0, 0))
            self._ended[kind_of(unit)] = seconds + clock - running.since, done + unit.size

    @property
    def running(self) -> list[tuple[Unit, int]]:
        """Each with how much of it is done."""
        return [(each.unit, each.last[1]) for each in self._running.values()]

    def estimate(self) -> tuple[float, bool]:
        """The seconds left, and whether that is all: costly work with no rate yet is not in them."""
        clock, measured = self._tick(), dict(self._ended)
        for each in self._running.values():
            seconds, done = measured.get(kind_of(each.unit), (0.0, 0))
            measured[kind_of(each.unit)] = seconds + each.measured[0], done + each.measured[1]
        rates = {kind: seconds / done for kind, (seconds, done) in measured.items() if done}

        left: dict[Kind, float] = defaultdict(float)
        later = {each[0]: each for work in self._later.values() for each in work}
        for _, stage, kind, amount in later.values():
            left[kind] += amount * stage.is_within(self._until)
        for unit in self._ready.values():
            left[kind_of(unit)] += unit.size * (unit.id not in self._running)
        for each in self._running.values():
            kind, count = kind_of(each.unit), float(each.last[1])
            # What a batch has under way is not in its count.
            if not each.measured[1] and (rate := _rate(kind, rates)):
                count = max(count, (clock - each.since) / rate)
            left[kind] += max(0, each.unit.size - count)

        known = {kind: _rate(kind, rates) for kind, amount in left.items() if amount}
        costly = {Generate.__name__, Distil.__name__}
        is_whole = not any(rate is None and kind.activity in costly for kind, rate in known.items())
        return sum(left[kind] * (rate or 0) for kind, rate in known.items()), is_whole


def _rate(kind: Kind, rates: dict[Kind, float]) -> float | None:
    """Seconds for each. Until it is measured, that of the most similar work, scaled by size and length."""
    alike = [
        other
        for other in rates
        if other.activity == kind.activity
        and (other.model == kind.model or (other.parameters and kind.parameters))
    ]
    if not alike:
        return None
    near = min(alike, key=lambda other: (other.model != kind.model, abs(other.tokens - kind.tokens)))
    return rates[near] * (kind.parameters or 1) / (near.parameters or 1) * kind.tokens / near.tokens
