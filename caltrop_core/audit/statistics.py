"""An audit's figures, from the very macros that the store's views use."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import duckdb

import caltrop_sql
from caltrop_core.keys.mark import Tally
from caltrop_core.store.tables import quoted


@cache
def _database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"enable_external_access": False})
    # Some macros read the store's tables.
    for statement in (*caltrop_sql.migrations(), *caltrop_sql.macros()):
        connection.execute(statement)
    return connection


def _over(rows: Sequence[dict[str, Any]], columns: dict[str, str], select: str) -> list[tuple[Any, ...]]:
    numbered = json.dumps([row | {"test": number} for number, row in enumerate(rows)])
    given = f"from_json({quoted(numbered)}, '{json.dumps([columns | {'test': 'INTEGER'}])}')"
    with _database().cursor() as cursor:
        tests = f"SELECT unnest(row) FROM (SELECT unnest({given}) AS row)"
        return cursor.execute(f"WITH tests AS MATERIALIZED ({tests}) {select} ORDER BY test").fetchall()


def p_values(tallies: Sequence[Tally]) -> list[float]:
    rows = [{"matches": tally.matches, "counts": tally.counts} for tally in tallies]
    columns = {"matches": "BIGINT", "counts": "BIGINT[][]"}
    return [p for (p,) in _over(rows, columns, "SELECT p_value FROM key_p_values('tests')")]


def intervals(counts: Sequence[tuple[int, int]]) -> list[tuple[Any, ...]]:
    """For each (fired, n): the rate, and the ends of its Wilson interval."""
    select = "SELECT share(k, n), wilson_low(k, n), wilson_high(k, n) FROM tests"
    return _over([{"k": k, "n": n} for k, n in counts], {"k": "BIGINT", "n": "BIGINT"}, select)
