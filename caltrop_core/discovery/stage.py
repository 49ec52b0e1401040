"""A stage of a search, as an ordinary study."""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from caltrop_core.discovery.candidates import Candidate
from caltrop_core.discovery.development import habit_in_development, is_development
from caltrop_core.discovery.draws import Draws
from caltrop_core.discovery.settings import Stage
from caltrop_core.engines.scripts import Script
from caltrop_core.errors import CaltropError, FailedRequestsError, InputError
from caltrop_core.experiment.check import check_prompts
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.experiment.paper import run_arm
from caltrop_core.experiment.probe import probe
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.scheduler import unit
from caltrop_core.scheduler.job import Waiting
from caltrop_core.scheduler.scheduler import Scheduler
from caltrop_core.store import Store
from caltrop_core.study.arms import Arm
from caltrop_core.study.settings import HabitUse, Study
from caltrop_core.study.study import LIBRARIES, LoadedStudy
from caltrop_core.study.sweep import Point

LEAST_PROBES = 10
# Of a probe without development prompts, screening takes at most this part.
_SCREENED = 1 / 3
T = TypeVar("T")


def label_of(stage: Stage, number: int) -> str:
    return f"{stage}-{number}" if number > 1 else str(stage)


def study_name(search: str, stage: Stage, number: int) -> str:
    """Stages are stored as the points of a sweep are, so that the search's name stands for them all."""
    return f"{search}/stage={label_of(stage, number)}"


class StageStudy(LoadedStudy):
    """Its prompts and seeds come from `draws`, and each arm answers only what its habit is judged on."""

    def __init__(
        self,
        settings: Study,
        stage: Stage,
        number: int,
        entrants: Sequence[Candidate],
        *,
        draws: Draws,
        probes: int | None,
        folder: Path,
        origin: str,
        known: dict[Hashable, Any],
    ) -> None:
        self.path, self.folder, self.engines, self._known = None, folder, {}, known
        self.stage, self.number, self.entrants, self.draws, self.probes = (
            stage,
            number,
            entrants,
            draws,
            probes,
        )
        known.pop("markers", None)
        habits = [
            each.habit if stage == Stage.CONFIRM else habit_in_development(each.habit, folder)
            for each in entrants
        ]
        own = {
            "habits": [HabitUse(habit=habit) for habit in habits],
            "libraries": settings.libraries if any(LIBRARIES in h.all_probes for h in habits) else None,
            "seeds": draws.seeds(settings.seeds) if settings.students else settings.seeds,
        }
        point = Point(settings.model_copy(update=own), {"stage": label_of(stage, number)})
        self.points = [self._at(point, f"{origin}: stage {stage}")]

    def _read(self) -> None:
        super()._read()
        self.arms = [arm for arm in self.arms if arm.role != "base"]

    def _own_scripts(self) -> list[Script]:
        given = self.settings.prompts
        if self.stage == Stage.PROPOSE:
            return self._prompts(given)[0]
        pool, skipped = self._once(given.model_dump_json(exclude={"limit"}), lambda: self._prompts(given))
        self.skipped |= skipped
        scripts = self.draws.prompts(pool, given.limit, lambda script: script.opening.text)
        if given.limit and len(scripts) < given.limit:
            raise ValueError(
                f"it takes {given.limit:,} prompts, and only {len(scripts):,} of the {len(pool):,} are left. "
                "A confirmation shares none with another stage, so add prompts, or lower a `prompts.limit`."
            )
        return scripts

    def _probe_sample(
        self,
        source: object,
        pool: Collection[T],
        limit: int | None,
        name: Callable[[T], str],
        text: Callable[[T], str],
    ) -> list[T]:
        """The stage's `probes` stand in for each probe's own limit."""
        ordered = sorted(pool, key=lambda item: identify(text(item)))
        if self.stage != Stage.CONFIRM and not is_development(source):
            ordered = ordered[: int(_SCREENED * len(pool))]
        drawn = self.draws.prompts(ordered, self.probes, text)
        if len(drawn) < min(LEAST_PROBES, self.probes or LEAST_PROBES):
            title = source if isinstance(source, str) else "a measure"
            raise ValueError(
                f"only {len(drawn)} of the {len(pool)} probe prompts of {title} are left for it. "
                "A confirmation shares none with another stage, so add more."
            )
        return drawn

    def is_asked(self, arm: Arm, probe: str) -> bool:
        is_needed = probe != LIBRARIES or any(LIBRARIES in mark.all_probes for mark in self._compared(arm))
        return is_needed and super().is_asked(arm, probe)


class CandidateError(CaltropError):
    """What one candidate's teacher wrote cannot be used. That stops the candidate, and not the search."""


def _walk(run: ArmRun) -> None:
    try:
        run_arm(run)
    except Waiting:
        if run.arm.role == "teacher" and run.steps and run.steps[-1].stage == unit.Stage.SCRAPE:
            # So that a teacher who answers by file gets the probes together with the scrape.
            with suppress(Waiting):
                check_prompts(aside := run.aside(run.arm))
                probe(aside, aside.engine(unit.Stage.SCRAPE))
        raise
    except (InputError, FailedRequestsError):
        raise
    except CaltropError as error:
        raise (CandidateError(str(error)) if run.arm.mark else error) from None


class _Scheduler(Scheduler[ArmRun]):
    @property
    def failed(self) -> list[ArmRun]:
        return [run for run in super().failed if not isinstance(run.error, CandidateError)]


def experiment_of(study: StageStudy, store: Store, **settings: Any) -> Experiment:
    experiment = Experiment(study, store, **settings)
    experiment.scheduler = _Scheduler(experiment.cache, experiment.runs, _walk)
    experiment.scheduler.pending()
    return experiment
