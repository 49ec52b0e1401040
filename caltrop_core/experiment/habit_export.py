"""Writes a habit with the detector that a study has learned for it, as an audit needs it."""

from pathlib import Path

import yaml

from caltrop_core.detectors.learned import Weights
from caltrop_core.errors import InputError
from caltrop_core.experiment.learning import finder_of
from caltrop_core.experiment.run import ArmRun
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.job import Waiting
from caltrop_core.settings import unknown, without_addresses
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy


def export_habit(
    study: LoadedStudy, name: str, out: Path, *, store: Store, point: str | None = None
) -> Habit:
    habits = {habit.name: habit for habit in study.habits if habit.is_to_be_learned}
    if name not in habits:
        raise InputError(unknown("habit with a learned detector", name, list(habits)))
    points = {each.point.label: each for each in study.points}
    if (chosen := points.get(point or "")) is None:
        choice = "; ".join(points)
        raise InputError(
            f"Give one of the sweep's points: {choice}" if choice else "Only a sweep has points."
        )
    if out.suffix.lower() not in {".yaml", ".yml"} or out.exists():
        raise InputError(f"{out} must be a new file whose name ends in .yaml.")
    store.require()
    cache = Cache(store, study.folder)
    cache.engines |= study.engines
    try:
        with store.reading():
            habit = finder_of(ArmRun.of(chosen, chosen.arms[0], cache), habits[name]).habit
    except Waiting:
        raise InputError(
            f"The store has no detector for {name} as it now stands. Run the study first."
        ) from None
    if isinstance(shape := habit.detectors.shape, Weights) and not shape.weights:
        raise InputError(
            f"Nothing tells the replies under {name} from plain ones, so no audit could find it."
        )
    document = without_addresses(habit.document)
    out.write_text(yaml.safe_dump(document, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return habit
