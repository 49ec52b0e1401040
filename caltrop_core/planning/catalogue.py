"""Writes a study's description into the store: its arms, and the work that each points at."""

from collections.abc import Sequence

from caltrop_core.identity import canonical
from caltrop_core.planning.ledger import Ledger
from caltrop_core.planning.trail import Trail
from caltrop_core.store.tables import Tables, add_new, arrow_table, insert, quoted
from caltrop_core.study.study import Study

# How a model or a key is reached is no part of a result, and an address may hold a token.
_PRIVATE = {"api_base", "api_key_env", "key"}


def _public(value: object) -> object:
    if isinstance(value, dict):
        return {name: _public(inner) for name, inner in value.items() if name not in _PRIVATE}
    return [_public(inner) for inner in value] if isinstance(value, list) else value


def save_noted(ledger: Ledger) -> None:
    """Stores the prompts, requests and specs that planning has met."""
    with ledger.store.reading():
        new = ledger.take_unsaved()
    if new:
        with ledger.store.writing() as connection:
            for table, rows in new.items():
                add_new(connection, table, arrow_table([row | {"part": 0} for row in rows]))


def save_catalogue(
    study: Study, ledger: Ledger, moved: Sequence[tuple[Trail, str, Exception | None]]
) -> bool:
    settings, name = study.settings, {"study": study.name}
    described = {
        "settings": canonical(_public(settings.model_dump(mode="json"))),
        "judge": "model" if settings.judge else "rules",
        "min_effect": settings.min_effect,
    }
    tables: Tables = {
        "studies": [name | described],
        "habits": [
            name | {"habit": h.name, "instruction": h.instruction, "damage": h.damage} for h in study.habits
        ],
        "study_keys": [
            name
            | {
                "habit": habit,
                "key_id": key.id,
                "commitment": key.commitment,
                "is_public": key.public_example,
            }
            for habit, mark in study.marks.items()
            if (key := mark.key)
        ],
        "arms": [
            {
                "study": study.name,
                "arm": trail.arm.name,
                "role": trail.arm.role,
                "model": trail.arm.model.model,
                "habit": trail.arm.habit_name,
                "attack": trail.arm.attack_name,
                "seed": trail.arm.seed,
                "status": status,
                "error": error and str(error),
            }
            for trail, status, error in moved
        ],
        "steps": [step for trail, _, _ in moved for step in trail.steps],
    }
    # Arms that did not move keep their rows. Arms that left the study lose theirs.
    staying = {arm.name for arm in study.arms} - {trail.arm.name for trail, _, _ in moved}
    whole = f"study = {quoted(study.name)}"
    some = f"{whole} AND NOT list_contains([{', '.join(map(quoted, staying))}]::VARCHAR[], arm)"
    scopes = {"studies": whole, "habits": whole, "study_keys": whole, "arms": some, "steps": some}

    store = ledger.store
    save_noted(ledger)
    with store.reading():
        changed = [
            table
            for table, rows in tables.items()
            if sorted(map(canonical, store.query(f"FROM {table} WHERE {scopes[table]}")))
            != sorted(map(canonical, rows))
        ]
    if changed:
        with store.writing() as connection:
            for table in changed:
                connection.execute(f"DELETE FROM {table} WHERE {scopes[table]}")
                if tables[table]:
                    insert(connection, table, arrow_table(tables[table]))
    return bool(changed)
