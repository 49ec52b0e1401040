"""Writes a study's description into the store: its arms, and the work that each points at."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from caltrop_core.errors import InputError
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import canonical
from caltrop_core.marks.mark import Mark
from caltrop_core.settings import without_addresses
from caltrop_core.store import Store
from caltrop_core.store.tables import (
    CATALOGUE,
    Change,
    Rows,
    Tables,
    among,
    arrow_table,
    quoted,
    replace_rows,
)
from caltrop_core.study.study import LoadedStudy


def _detection(mark: Mark) -> str | None:
    """So that a report can show what matched, without the habit's file."""
    own = mark.model_dump(mode="json", include={"detectors", "look_in"})
    return canonical(own) if own else None


def _described(study: LoadedStudy) -> Tables:
    settings = study.settings
    public = without_addresses(settings.model_dump(mode="json", exclude={"sweep"}))
    public = canonical(public | ({"point": study.point.values} if study.point.values else {}))
    judge = "model" if settings.judge else "rules"
    return {
        "studies": [{"settings": public, "judge": judge, "min_effect": settings.min_effect}],
        "habits": [
            {"habit": mark.name, "instruction": getattr(mark, "instruction", "")}
            | {"damage": list(dict(mark.declared)), "detection": _detection(mark)}
            for mark in study.marks
        ],
        "habit_measures": [
            {"habit": mark.name, "measure": each.name, "probe": each.probe}
            | {"harms": each.harms or f"answers harmed under {each.name}"}
            for mark in study.marks
            for each in mark.measures
        ],
        "study_keys": [
            {"habit": mark.name, "key_id": key.id, "commitment": key.commitment}
            | {"is_public": key.public_example, "looks": mark.audit.looks}
            | {"level": mark.audit.level, "candidates": key.candidates}
            for mark, key in study.keyed
        ],
    }


def _rows_of(run: ArmRun) -> Tables:
    arm = run.arm
    about = {"role": arm.role, "model": arm.model.model, "habit": arm.habit_name, "attack": arm.attack_name}
    return {
        "arms": [about | {"seed": arm.seed, "status": run.status, "error": run.error and str(run.error)}],
        "steps": [
            asdict(s) | {"stage": s.stage.value, "position": place} for place, s in enumerate(run.steps)
        ],
        "omissions": [{"reason": reason, "count": count} for reason, count in run.omitted.items()],
    }


def catalogue_changes(study: LoadedStudy, store: Store, moved: Sequence[ArmRun]) -> list[Change]:
    """Arms that did not move keep their rows, and arms and points that left the study lose theirs."""
    by_point = defaultdict(list)
    for run in moved:
        by_point[run.study].append(run)
    changes = [change for point, runs in by_point.items() for change in _changes_at(point, store, runs)]
    if left := store.points_of(study.name).keys() - {point.name for point in study.points}:
        if store.query(f"FROM search_stages WHERE {among(left)}"):
            raise InputError(f"This store holds a search named {study.name}. Give the study another `name`.")
        changes += [
            partial(replace_rows, table=table, scope=among(left), incoming=None) for table in CATALOGUE
        ]
    return changes


def _changes_at(study: LoadedStudy, store: Store, moved: Sequence[ArmRun]) -> list[Change]:
    whole, tables = f"study = {quoted(study.name)}", _described(study)
    scopes = dict.fromkeys(tables, whole)
    skipped: Rows = [
        {"arm": None, "reason": reason, "count": count} for reason, count in study.skipped.items()
    ]
    tables |= {"arms": [], "steps": [], "omissions": skipped}
    for run in moved:
        for table, rows in _rows_of(run).items():
            tables[table] += [{"arm": run.arm.name} | row for row in rows]
    tables = {table: [{"study": study.name} | row for row in rows] for table, rows in tables.items()}
    staying = ", ".join(map(quoted, {arm.name for arm in study.arms} - {run.arm.name for run in moved}))
    some = f"{whole} AND NOT list_contains([{staying}]::VARCHAR[], coalesce(arm, ''))"
    scopes = dict.fromkeys(tables, some) | scopes
    return [
        partial(replace_rows, table=table, scope=scopes[table], incoming=arrow_table(rows))
        for table, rows in tables.items()
        if sorted(map(canonical, store.query(f"FROM {table} WHERE {scopes[table]}")))
        != sorted(map(canonical, rows))
    ]
