"""What a study has left to do, why, and at what cost. Calls no model."""

import json
from collections import defaultdict
from dataclasses import dataclass

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.experiment.run import ArmRun
from caltrop_core.planning.estimate import Estimate, estimate
from caltrop_core.planning.sensitivity import ASSUMPTIONS, Sensitivity, sensitivities
from caltrop_core.scheduler.job import Step
from caltrop_core.store import Store
from caltrop_core.store.tables import quoted
from caltrop_core.study.document import StudySource
from caltrop_core.study.study import LoadedStudy
from caltrop_core.study.sweep import size_of


@dataclass(frozen=True)
class Planned:
    stage: str
    work: str
    size: int
    counts: str
    why: str


@dataclass(frozen=True)
class Plan:
    study: str
    prompts: int
    skipped: dict[str, int]
    arms: dict[str, str]
    cached: int
    pending: int
    units: list[Planned]
    estimate: Estimate
    notes: list[str]
    measures: list[Sensitivity]
    # What `measures` rest on.
    assumptions: str
    # Verdicts that cannot come out both ways.
    warnings: list[str]
    # The names of a sweep's points.
    points: list[str]


def plan_study(path: StudySource, *, store: Store | None = None) -> Plan:
    experiment = Experiment(study := LoadedStudy(path), store or Store())
    units, runs = experiment.scheduler.pending(), experiment.runs
    missing = experiment.check_settings()
    # Work that arms share is described as that of the first one that lists it.
    steps = {u.id: (run, s) for run in runs[::-1] for u, s in run.waiting.values()}
    met = {step.node_id for run in runs for step in run.steps}
    with experiment.store.reading():
        planned = [
            Planned(u.stage.value, u.label, u.size, u.counts, _why(experiment, *steps[u.id])) for u in units
        ]
        left = estimate(experiment)
    if study.settings.sweep and (cap := experiment.max_dollars) and (left.dollars or 0) > cap:
        raise InputError(
            f"The sweep {study.name} is too large for its budget. It has {size_of(study.settings)} and "
            f"{len(runs):,} arms. Left are {left.trainings:,} trainings and {left.requests:,} requests, "
            f"which can cost ${left.dollars:,.2f}, and `max_dollars` is {cap:g}. "
            "Take fewer values, or raise it."
        )
    notes = [
        f"{name} {checkpoint.note}." for name, checkpoint in experiment.checkpoints.items() if checkpoint.note
    ]
    notes += dict.fromkeys(f"Before a run: {error}" for error in missing)
    try:
        experiment.check_this_machine()
    except CaltropError as error:
        notes.append(f"This machine could not run it without a cluster. {error}")
    measures, warnings = _at_any_point(study)
    return Plan(
        study=study.name,
        prompts=max(len(point.all_scripts) for point in study.points),
        skipped=study.skipped,
        arms={run.name: run.status for run in runs},
        cached=len(met - {step.node_id for _, step in steps.values()}),
        pending=len(units),
        units=planned,
        estimate=left,
        notes=notes + list(dict.fromkeys(str(run.error) for run in runs if run.error)),
        measures=measures,
        assumptions=ASSUMPTIONS,
        warnings=warnings,
        points=[point.name for point in study.points if point.point.values],
    )


def _at_any_point(study: LoadedStudy) -> tuple[list[Sensitivity], list[str]]:
    """Each row and warning once. A warning that holds at only some points of a sweep names them."""
    rows, warned = list[Sensitivity](), defaultdict(list)
    for each in study.points:
        measures, warnings = sensitivities(each)
        rows += measures
        for warning in warnings:
            warned[warning].append(each.point.label)
    return list(dict.fromkeys(rows)), [
        warning if len(labels) == len(study.points) else f"{warning} That is at {'; '.join(labels)}."
        for warning, labels in warned.items()
    ]


def _why(experiment: Experiment, run: ArmRun, step: Step) -> str:
    """Compares the step with the one that stood in its place when the study last ran."""
    place = {"study": run.study.name, "arm": run.arm.name, "stage": step.stage.value}
    place |= {"kind": step.kind, "probe": step.probe or "", "label": step.label or ""}
    there = " AND ".join(f"coalesce({column}, '') = {quoted(value)}" for column, value in place.items())
    before = experiment.store.query(
        f"SELECT spec FROM steps JOIN specs ON id = node_id WHERE {there} ORDER BY position"
    )
    if not before:
        return "new"
    old, new = (
        json.loads(before[-1]["spec"]),
        json.loads(json.dumps(experiment.cache.specs[step.node_id])),
    )
    changes = [
        f"{field} {old.get(field)} -> {value}" if isinstance(value, int | float) else f"{field} changed"
        for field, value in new.items()
        if old.get(field) != value and field != "requests"
    ]
    return ", ".join(changes) or "unfinished"
