"""`pending`: the units whose inputs are stored and whose outputs are not."""

from dataclasses import dataclass, field

from caltrop_core.engines.budget import OverBudgetError
from caltrop_core.engines.config import Model
from caltrop_core.errors import CaltropError, InputError, LostError
from caltrop_core.planning.catalogue import save_catalogue
from caltrop_core.planning.ledger import Ledger
from caltrop_core.planning.speakers import checkpoint_of
from caltrop_core.planning.trail import BadDataError, Trail, Waiting
from caltrop_core.planning.walk import walk
from caltrop_core.store import Store
from caltrop_core.study.arms import Arm
from caltrop_core.study.study import ProblemSet, Study
from caltrop_core.work.generate import Generate
from caltrop_core.work.unit import Stage, Unit

MOST_LOSSES = 2


@dataclass
class Position:
    """How far an arm has come."""

    trail: Trail
    waiting: list[Unit] = field(default_factory=list)
    error: CaltropError | None = None

    @property
    def status(self) -> str:
        return "failed" if self.error else "pending" if self.waiting else "done"


class Planner:
    """Walks an arm again only when a unit that it waits for has ended."""

    def __init__(self, study: Study, store: Store) -> None:
        self.study, self.store, self.ledger = study, store, Ledger(store)
        self.positions: dict[str, Position] = {}
        self._stale = {arm.name: arm for arm in study.arms}
        self._unsaved: set[str] = set()
        self._errors: dict[str, CaltropError] = {}
        self._waiters: dict[str, dict[str, Arm]] = {}
        self._over_budget: OverBudgetError | None = None
        store.commit_inbox()
        self.checkpoints = {
            model.model: checkpoint_of(model, self.ledger, relative_to=study.folder)
            for arm in study.arms
            for model in study.models_of(arm)
            if model.has_weights
        }

    def pending(self, *, until: Stage = Stage.SCORE) -> list[Unit]:
        if self._stale:
            with self.store.reading():
                for name, arm in self._stale.items():
                    self.positions[name] = self._walk(arm)
            self._unsaved.update(self._stale)
            self._stale = {}
        units: dict[str, Unit] = {}
        for position in self.positions.values():
            for unit in position.waiting:
                # An attacker's trial student is checked within the attack stage.
                is_trial = unit.stage == Stage.CHECK and until == Stage.ATTACK
                if unit.stage.order <= until.order or is_trial:
                    units.setdefault(unit.id, unit)
        return list(units.values())

    def _walk(self, arm: Arm) -> Position:
        trail = Trail(self.study, self.ledger, arm)
        try:
            walk(trail)
        except Waiting as waiting:
            adapters = {unit.adapter for unit in waiting.units if unit.adapter}
            self.ledger.wanted_adapters |= adapters
            if not all(map(self.store.files.has_adapter, adapters)):
                return self._walk(arm)
            for unit in waiting.units:
                self._waiters.setdefault(unit.id, {})[arm.name] = arm
            error = next((self._errors[unit.id] for unit in waiting.units if unit.id in self._errors), None)
            return Position(trail, [] if error else waiting.units, error)
        except InputError:
            raise
        except CaltropError as error:
            return Position(trail, error=error)
        return Position(trail)

    def ended(self, unit: Unit, error: CaltropError | None = None) -> None:
        """Call once the unit's parts are committed."""
        if isinstance(error, OverBudgetError):
            self._over_budget = error
        elif isinstance(error, LostError) and self.ledger.losses[unit.id] < MOST_LOSSES:
            self.ledger.losses[unit.id] += 1
        elif error:
            self._errors[unit.id] = error
        elif isinstance(unit, Generate):
            self.ledger.attempted.update(request.id for request in unit.requests)
        self._stale |= self._waiters.pop(unit.id, {})

    @property
    def unfinished_arms(self) -> list[Arm]:
        return [position.trail.arm for position in self.positions.values() if position.waiting]

    @property
    def unfinished_models(self) -> list[Model]:
        models = (model for arm in self.unfinished_arms for model in self.study.models_of(arm))
        return list({model.model_dump_json(): model for model in models}.values())

    @property
    def unfinished_benchmarks(self) -> list[ProblemSet]:
        return [problems for arm in self.unfinished_arms for problems in self.study.benchmarks_of(arm)]

    def runs_code(self, until: Stage) -> bool:
        """Whether the work left needs the sandbox."""
        return until == Stage.SCORE and any(problems.is_code for problems in self.unfinished_benchmarks)

    @property
    def halt(self) -> CaltropError | None:
        """An error after which no more work should start: bad data, a wrong setting, or no money."""
        errors = (position.error for position in self.positions.values())
        return next((e for e in errors if isinstance(e, BadDataError | InputError)), self._over_budget)

    def raise_failures(self) -> None:
        if halt := self.halt:
            raise halt
        failed: dict[str, list[str]] = {}
        for name, position in self.positions.items():
            if position.error:
                failed.setdefault(str(position.error), []).append(name)
        if failed:
            raise CaltropError(
                "\n".join(f"{why}\n  Failed arms: {'; '.join(arms)}" for why, arms in failed.items())
            )

    def save(self) -> bool:
        """Records where the arms stand, which is what the views read. True if that changed anything."""
        moved = [self.positions[name] for name in sorted(self._unsaved)]
        self._unsaved = set()
        return bool(moved) and save_catalogue(
            self.study, self.ledger, [(p.trail, p.status, p.error) for p in moved]
        )


def pending(study: Study, store: Store) -> list[Unit]:
    return Planner(study, store).pending()
