"""An audit's figures, from the very macros that the store's views use."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import duckdb

import caltrop_sql
from caltrop_core.marks.counts import Counts
from caltrop_core.store.tables import quoted

_COLUMNS = dict.fromkeys(("test", "series", "queries", "matches", "pairs", "green"), "BIGINT") | {
    "counts": "BIGINT[][]",
    "green_share": "DOUBLE",
}
_P_VALUES = {"key_counts": "key_p_values", "green_counts": "green_p_values"}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    # On one thread, chances are always added in the same order.
    connection = duckdb.connect(config={"enable_external_access": False, "threads": 1})
    # Some macros read the store's tables.
    for statement in (*caltrop_sql.migrations(), *caltrop_sql.macros()):
        connection.execute(statement)
    return connection


def _rows(query: str) -> list[tuple[Any, ...]]:
    with _database().cursor() as cursor:
        return cursor.execute(query).fetchall()


def audit_p_values(
    series: Sequence[Sequence[Counts]], looks: Sequence[int], *, splits: int = 1
) -> list[float]:
    """For each key's counts at the looks taken. `looks` are the design's, or none if uncommitted."""
    rows = [vars(counts) | {"series": place} for place, own in enumerate(series) for counts in own]
    rows = [row | {"matches": row["score"]} if "score" in row else row for row in rows]
    numbered = json.dumps([row | {"test": number} for number, row in enumerate(rows)])
    given = f"from_json({quoted(numbered)}, '{json.dumps([_COLUMNS])}')"
    query = f"""
        WITH tests AS MATERIALIZED (SELECT unnest(row) FROM (SELECT unnest({given}) AS row))
        SELECT audit_p_value(
            arg_max(p_value, queries), min(p_value), max(queries), {list(looks)}::BIGINT[], splits := {splits}
        )
        FROM tests JOIN {_P_VALUES[series[0][0].table]}('tests') USING (test)
        GROUP BY series ORDER BY series"""
    return [p_value for (p_value,) in _rows(query)]


@cache
def interval(k: int, n: int) -> tuple[Any, Any, Any]:
    """The rate, and the ends of its Wilson interval. They are None where n is 0."""
    given = f"SELECT {k}::BIGINT AS k, {n}::BIGINT AS n"
    [(rate, low, high)] = _rows(f"SELECT share(k, n), wilson_low(k, n), wilson_high(k, n) FROM ({given})")
    return rate, low, high
