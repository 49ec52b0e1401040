"""What a store holds on disk, and the removal of what no study uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from caltrop_core.errors import InputError
from caltrop_core.settings import unknown
from caltrop_core.store.folder import Store
from caltrop_core.store.tables import CATALOGUE, ID_COLUMNS, SEARCH_TABLES, quoted

# Small, and needed to recognise a model or a student. A student without its adapter is trained on demand.
_KEPT = ("precisions", "trainings", "losses")
_STUDIES = """
    SELECT split_part(study, '/', 1), bool_and(status = 'done' OR status = 'failed' AND search IS NOT NULL)
    FROM arms LEFT JOIN search_stages USING (study) GROUP BY ALL ORDER BY ALL"""
_USED = "SELECT node_id FROM steps WHERE {kept}"
_ASKED = f"FROM requests WHERE node_id IN ({_USED})"
# Each table's unused rows.
_UNUSED = {
    "replies": f"id NOT IN (SELECT id {_ASKED})",
    "failures": f"id NOT IN (SELECT id {_ASKED})",
    "prompts": f"""id NOT IN (
        SELECT prompt_id {_ASKED} UNION SELECT prompt_id FROM dataset_rows WHERE node_id IN ({_USED}))""",
    "finished": f"""id NOT IN (
        {_USED} UNION SELECT node_id FROM precisions UNION SELECT node_id FROM trainings)""",
    **{
        table: f"node_id NOT IN ({_USED})"
        for table, column in ID_COLUMNS.items()
        if column == "node_id" and table not in _KEPT
    },
    **dict.fromkeys((*CATALOGUE, *SEARCH_TABLES), "NOT {kept}"),
}


@dataclass(frozen=True)
class Holdings:
    bytes: dict[str, int]
    # Each study, and whether all its arms are done.
    studies: dict[str, bool]
    unused_rows: dict[str, int]
    # Adapters, and snapshots of interrupted trainings.
    unused_files: dict[str, int]
    # What the unused replies had cost, where that is known.
    unused_dollars: float


def _kept(forget: Sequence[str]) -> str:
    return f"(NOT list_contains([{', '.join(map(quoted, forget))}]::VARCHAR[], split_part(study, '/', 1)))"


def holdings(*, store: Store | None = None, forget: Sequence[str] = ()) -> Holdings:
    """`forget` names studies, or whole sweeps, that count as unused themselves."""
    store, kept = store or Store(), _kept(forget)
    store.require()
    store.commit_inbox()
    with store.reading():
        studies: dict[str, bool] = dict(store.table(_STUDIES)[1])
        if stranger := next((name for name in forget if name not in studies), None):
            raise InputError(unknown("study", stranger, list(studies)))
        unused = {
            table: f"FROM {table} WHERE {condition.format(kept=kept)}" for table, condition in _UNUSED.items()
        }
        rows = {table: store.table(f"SELECT count(*) {found}")[1][0][0] for table, found in unused.items()}
        [(dollars,)] = store.table(f"SELECT coalesce(sum(dollars), 0) {unused['replies']}")[1]
        trained = store.table(
            f"SELECT node_id, adapter FROM steps LEFT JOIN trainings USING (node_id) WHERE {kept}"
        )[1]
    used = {name for pair in trained for name in pair}
    shared = {folder: store.files.sizes(folder) for folder in ("adapters", "snapshots")}
    sizes = {store.path.name: store.path.stat().st_size} | {
        name: sum(found.values()) for name, found in shared.items()
    }
    for folder in ("audits", "reports", "logs", "prefect"):
        sizes[folder] = sum(
            path.stat().st_size for path in (store.folder / folder).rglob("*") if path.is_file()
        )
    return Holdings(
        bytes=sizes,
        studies=studies,
        unused_rows={table: count for table, count in rows.items() if count},
        unused_files={
            f"{folder}/{name}": size
            for folder, found in shared.items()
            for name, size in found.items()
            if name not in used
        },
        unused_dollars=dollars,
    )


def require_finished(found: Holdings, forget: Sequence[str]) -> None:
    """An unfinished study has not yet said which of the stored work it will use."""
    if unfinished := [name for name, is_done in found.studies.items() if not is_done and name not in forget]:
        raise InputError(
            f"The study {unfinished[0]} is unfinished, and may need what looks unused. "
            f"Finish it, or give it up with --forget {unfinished[0]}."
        )


def clean(*, store: Store | None = None, forget: Sequence[str] = ()) -> Holdings:
    """Removes what `holdings` calls unused, once no run is going on, and returns that."""
    store = store or Store()
    store.require()
    with store.turn(alone=True):
        found = holdings(store=store, forget=forget)
        require_finished(found, forget)
        with store.writing() as connection:
            for table, condition in _UNUSED.items():
                connection.execute(f"DELETE FROM {table} WHERE {condition.format(kept=_kept(forget))}")
        for path in found.unused_files:
            store.files.delete(*path.split("/"))
        if found.unused_rows:
            store.compact()
    return found
