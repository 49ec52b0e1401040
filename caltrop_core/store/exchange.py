"""Moves a study's results between stores, as a folder of Parquet files."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from caltrop_core.errors import InputError
from caltrop_core.store import formats
from caltrop_core.store.folder import Store
from caltrop_core.store.tables import (
    CATALOGUE,
    ID_COLUMNS,
    SEARCH_LEDGERS,
    SEARCH_TABLES,
    add_new,
    among,
    quoted,
    replace_rows,
)

MANIFEST = "caltrop-export.json"
# Any other probe is someone else's benchmark. Its outcomes travel, but not its prompts or answers,
# nor a judge's requests, which quote both.
_OWN_PROBES = "('libraries', 'algorithms', 'python-dev', 'python-test', 'audit', 'openings')"
_SCOPE = """
    WITH own_steps AS (FROM steps ANTI JOIN secret_steps USING (study, arm, position) WHERE {studies}),
    nodes AS (SELECT node_id FROM own_steps),
    asked AS (
        FROM requests SEMI JOIN
        (FROM own_steps WHERE stage NOT IN ('probe', 'score') OR probe IN {own_probes}
            OR probe IN ('scrape', 'training')) AS shared USING (node_id)
    ),
    answered AS (FROM replies SEMI JOIN asked USING (id))
"""
_SELECTIONS = {
    **{
        table: f"FROM {table} SEMI JOIN nodes USING (node_id)"
        for table, column in ID_COLUMNS.items()
        if column == "node_id"
    },
    **{table: f"FROM {table} WHERE study IN (SELECT study FROM own_steps)" for table in CATALOGUE},
    **{
        table: f"""FROM {table}
            WHERE split_part(study, '/', 1) IN (SELECT split_part(study, '/', 1) FROM own_steps)"""
        for table in SEARCH_TABLES
    },
    "arms": "FROM public_arms WHERE study IN (SELECT study FROM own_steps)",
    "steps": "FROM own_steps",
    "sanity": "SELECT * REPLACE (NULL::VARCHAR AS text) FROM sanity SEMI JOIN nodes USING (node_id)",
    # A detail quotes its answer.
    "measurements": """SELECT * REPLACE (if(reply_id IN (SELECT id FROM answered), detail, NULL) AS detail)
        FROM measurements SEMI JOIN nodes USING (node_id)""",
    "requests": "FROM asked",
    "replies": "FROM answered",
    "failures": "FROM failures SEMI JOIN asked USING (id) ANTI JOIN answered USING (id)",
    "prompts": "FROM prompts WHERE id IN (SELECT prompt_id FROM asked)",
    "finished": "FROM finished WHERE id IN (FROM nodes)",
    "specs": """FROM specs WHERE id IN
        (FROM nodes UNION SELECT preamble_id FROM asked UNION SELECT generator_id FROM answered)""",
    "checkpoints": """FROM checkpoints WHERE NOT (facts ->> 'is_folder')::BOOLEAN
        AND (facts ->> 'revision') IN (SELECT spec ->> 'revision' FROM specs WHERE id IN (FROM nodes))""",
}


def export_study(study: str, folder: str | os.PathLike[str], *, store: Store | None = None) -> dict[str, int]:
    """Returns the rows written to each table. Adapters stay behind, as does what reveals a secret key."""
    store, folder = store or Store(), Path(folder)
    store.require()
    if folder.exists() and not (folder / MANIFEST).is_file() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than an export. Name a new or empty folder.")
    counts = {}
    with store.reading() as connection:
        scope = _SCOPE.format(
            studies=among(store.points_of(store.study_named(study))), own_probes=_OWN_PROBES
        )
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.resolve().parent) as draft:
            for table, selection in _SELECTIONS.items():
                rows = connection.sql(f"{scope} FROM ({selection}) ORDER BY ALL").to_arrow_table()
                pq.write_table(rows, Path(draft, f"{table}.parquet"), compression="zstd")
                counts[table] = len(rows)
            manifest = {"format": formats.VERSION, "study": study, "rows": counts}
            Path(draft, MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
            for path in Path(draft).iterdir():
                path.replace(folder / path.name)
    return counts


def import_results(folder: str | os.PathLike[str], *, store: Store | None = None) -> str:
    """Adds an export to the store, all of it or none, and returns its study's name."""
    store, folder = store or Store(), Path(folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > formats.VERSION:
            raise InputError(f"{folder} was exported by a newer Caltrop. Upgrade Caltrop.")
        study = str(manifest["study"])
        # An export of an earlier format lacks the later tables.
        listed = [table for table in _SELECTIONS if table in manifest["rows"]]
        tables = {table: pq.read_table(folder / f"{table}.parquet") for table in listed}
        if {table: len(rows) for table, rows in tables.items()} != manifest["rows"]:
            raise ValueError("its files do not have the rows that its manifest lists")
        with store.writing() as connection:
            _refuse_conflicts(connection, tables)
            for point, own in _by_point(connection, study, tables).items():
                if _goes_further(connection, point, own):
                    for table in CATALOGUE:
                        replace_rows(connection, table, among([point]), own.get(table))
            for table in tables.keys() & SEARCH_TABLES:
                connection.register("other", tables[table])
                lacking = (
                    f"EXCEPT FROM {table}" if table in SEARCH_LEDGERS else f"ANTI JOIN {table} USING (study)"
                )
                connection.execute(f"INSERT INTO {table} FROM other {lacking}")
            for table in tables.keys() - {*CATALOGUE, *SEARCH_TABLES}:
                add_new(
                    connection, table, tables[table].append_column("part", pa.repeat(0, len(tables[table])))
                )
    except (OSError, ValueError, KeyError, TypeError, duckdb.Error) as error:
        raise InputError(f"{folder} is not a whole Caltrop export: {error}") from None
    return study


def _agree(own: Any, other: Any) -> bool:
    """Another release may have settings that this one lacks."""
    if isinstance(own, dict) and isinstance(other, dict):
        return all(_agree(own[name], other[name]) for name in own.keys() & other.keys())
    if isinstance(own, list) and isinstance(other, list):
        return len(own) == len(other) and all(map(_agree, own, other))
    return bool(own == other)


def _by_point(
    connection: duckdb.DuckDBPyConnection, study: str, tables: dict[str, pa.Table]
) -> dict[str, dict[str, pa.Table]]:
    """The export's description of its study, or of each point of its sweep."""
    described = {table: tables[table] for table in tables.keys() & CATALOGUE}
    points = {name for rows in described.values() for name in rows["study"].to_pylist()} or {study}
    if any(study not in (name, str(name).partition("/")[0]) for name in points):
        raise ValueError(f"it holds another study than {study}")
    sweep = study.partition("/")[0]
    stored = connection.execute(f"SELECT study FROM points WHERE sweep = {quoted(sweep)}").fetchall()
    # Points of one sweep differ only in their values.
    if len({re.sub("=[^,]*", "", name) for name in {*points, *(name for (name,) in stored)}}) > 1:
        raise _another_study(sweep)
    return {
        name: {table: rows.filter(pc.field("study") == name) for table, rows in described.items()}
        for name in sorted(points)
    }


def _another_study(name: str) -> InputError:
    return InputError(f"This store holds another study named {name}. Import into a new one, with --store.")


def _goes_further(connection: duckdb.DuckDBPyConnection, study: str, tables: dict[str, pa.Table]) -> bool:
    """Whether the export holds all that the store has of this study, and more. No step is ever unlinked."""
    own = f"WHERE study = {quoted(study)}"
    if not (settings := connection.execute(f"SELECT settings FROM studies {own}").fetchall()):
        return True
    ours = set(connection.execute(f"SELECT arm, node_id FROM steps {own}").fetchall())
    theirs = {(step["arm"], step["node_id"]) for step in tables["steps"].to_pylist()}
    [given] = tables["studies"]["settings"].to_pylist()
    if not (_agree(json.loads(settings[0][0]), json.loads(given)) and (theirs <= ours or ours <= theirs)):
        raise _another_study(study)
    [(done,)] = connection.execute(f"SELECT count(*) FROM arms {own} AND status = 'done'").fetchall()
    return ours < theirs or (ours == theirs and done < tables["arms"]["status"].to_pylist().count("done"))


def _refuse_conflicts(connection: duckdb.DuckDBPyConnection, tables: dict[str, pa.Table]) -> None:
    """Sampling and hardware can give one request two answers, and a store can hold only one of them."""
    conflicts = {
        "replies": (
            "USING (id) WHERE own.text <> other.text AND own.id IN (SELECT reply_id FROM trained)",
            "other replies to the same scrape",
        ),
        "trainings": (
            "USING (node_id) WHERE own.adapter <> other.adapter",
            "other adapters from the same training",
        ),
    }
    connection.register("trained", tables["dataset_rows"])
    for table, (condition, what) in conflicts.items():
        connection.register("other", tables[table])
        query = f"FROM {table} AS own JOIN other {condition} LIMIT 1"
        if connection.execute(query).fetchall():
            raise InputError(f"This store holds {what}. Import into a new one, with --store.")
