"""Brings a store up to this version's format."""

import duckdb

import caltrop_sql
from caltrop_core.errors import InputError
from caltrop_core.identity import identify

VERSION = len(caltrop_sql.migrations())
_DEFINITIONS = caltrop_sql.definitions()
_VIEWS_ID = identify(_DEFINITIONS)


def _stored(connection: duckdb.DuckDBPyConnection) -> tuple[int, str | None]:
    tables = {name for (name,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()}
    if not tables:
        return 0, None
    if "store_format" not in tables:
        raise InputError("This DuckDB file is not a Caltrop store. Choose another folder with --store.")
    [(version, views_id)] = connection.execute("SELECT version, views_id FROM store_format").fetchall()
    if version > VERSION:
        raise InputError(
            f"This store has format {version}, and this Caltrop reads up to {VERSION}. Upgrade Caltrop."
        )
    return version, views_id


def is_current(connection: duckdb.DuckDBPyConnection) -> bool:
    return _stored(connection) == (VERSION, _VIEWS_ID)


def upgrade(connection: duckdb.DuckDBPyConnection) -> None:
    """Call inside a transaction."""
    version, _ = _stored(connection)
    for statement in (*caltrop_sql.migrations()[version:], *_DEFINITIONS):
        connection.execute(statement)
    connection.execute(
        f"DELETE FROM store_format; INSERT INTO store_format VALUES ({VERSION}, '{_VIEWS_ID}')"
    )
