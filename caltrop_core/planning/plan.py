"""What a study has left to do, why, and at what cost. Calls no model."""

import json
import os
from dataclasses import dataclass

from caltrop_core.errors import CaltropError
from caltrop_core.planning.estimate import Estimate, estimate
from caltrop_core.planning.planner import Planner
from caltrop_core.planning.preflight import check_this_machine, preflight
from caltrop_core.store import Store
from caltrop_core.store.tables import quoted
from caltrop_core.study.study import Study
from caltrop_core.work.unit import Stage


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


def plan_study(path: str | os.PathLike[str], *, store: Store | None = None) -> Plan:
    planner = Planner(Study(path), store or Store())
    units, study = planner.pending(), planner.study
    preflight(planner)
    positions = planner.positions.values()
    steps = {unit_id: step for position in positions for unit_id, step in position.trail.step_of.items()}
    met = {step["node_id"] for position in positions for step in position.trail.steps}
    with planner.store.reading():
        planned = [
            Planned(u.stage.value, u.label, u.size, u.counts, _why(planner, steps[u.id])) for u in units
        ]
        left = estimate(planner)
    notes = [
        f"{name} {checkpoint.note}." for name, checkpoint in planner.checkpoints.items() if checkpoint.note
    ]
    try:
        check_this_machine(planner, until=Stage.SCORE)
    except CaltropError as error:
        notes.append(f"This machine could not run it without a cluster. {error}")
    return Plan(
        study=study.name,
        prompts=len(study.prompts),
        skipped=study.skipped,
        arms={name: position.status for name, position in planner.positions.items()},
        cached=len(met - {step["node_id"] for step in steps.values()}),
        pending=len(units),
        units=planned,
        estimate=left,
        notes=notes + list(dict.fromkeys(str(position.error) for position in positions if position.error)),
    )


def _why(planner: Planner, step: dict[str, str | None]) -> str:
    """Compares the step with the one that stood in its place when the study last ran."""
    place = " AND ".join(
        f"coalesce({column}, '') = {quoted(step[column] or '')}"
        for column in ("study", "arm", "stage", "kind", "probe", "label")
    )
    before = planner.store.query(
        f"SELECT spec FROM steps JOIN specs ON id = node_id WHERE {place} ORDER BY position"
    )
    if not before:
        return "new"
    old, new = (
        json.loads(before[-1]["spec"]),
        json.loads(json.dumps(planner.ledger.specs[str(step["node_id"])])),
    )
    changes = [
        f"{field} {old.get(field)} -> {value}" if isinstance(value, int | float) else f"{field} changed"
        for field, value in new.items()
        if old.get(field) != value and field != "requests"
    ]
    return ", ".join(changes) or "unfinished"
