"""An audit's figures, from the very macros that the store's views use."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import duckdb

import caltrop_sql
from caltrop_core.marks.counts import BinomialCounts, Counts, ScoreCounts
from caltrop_core.store.tables import quoted

_COLUMNS = dict.fromkeys(("test", "queries", "matches", "pairs", "green"), "BIGINT") | {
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


def _from_json(rows: Sequence[object], form: object) -> str:
    return f"from_json({quoted(json.dumps(rows))}, '{json.dumps([form])}')"


def audit_p_values(
    series: Iterable[Sequence[Counts]], looks: Sequence[int], *, splits: int = 1
) -> list[float]:
    """For each key's counts at the looks taken. `looks` are the design's, or none if uncommitted.

    Keys share their tables of counts, and thousands of them reach only a few dozen totals. Each is sent once.
    """
    tests, numbered = dict[object, tuple[int, Counts]](), list[list[int]]()

    def number(counts: Counts) -> int:
        if isinstance(counts, BinomialCounts):
            return tests.setdefault(counts, (len(tests), counts))[0]
        total = counts.score if isinstance(counts, ScoreCounts) else counts.matches
        return tests.setdefault((id(counts.counts), counts.queries, total), (len(tests), counts))[0]

    numbered += (list(map(number, own)) for own in series)
    rows = [vars(counts) | {"test": test} for test, counts in tests.values()]
    rows = [row | {"matches": row["score"]} if "score" in row else row for row in rows]
    [table] = {counts.table for _, counts in tests.values()}
    query = f"""
        WITH given AS (SELECT unnest({_from_json(rows, _COLUMNS)}) AS row),
        tests AS MATERIALIZED (SELECT unnest(row) FROM given),
        keys AS (FROM unnest({_from_json(numbered, ["BIGINT"])}) WITH ORDINALITY AS keys (own, series))
        SELECT audit_p_value(
            arg_max(p_value, queries), min(p_value), max(queries), {list(looks)}::BIGINT[], splits := {splits}
        )
        FROM (SELECT series, unnest(own) AS test FROM keys)
        JOIN (SELECT test, queries FROM tests) USING (test)
        JOIN {_P_VALUES[table]}('tests') USING (test)
        GROUP BY series ORDER BY series"""
    return [p_value for (p_value,) in _rows(query)]


def chance_matches(counts: Counts) -> float:
    if isinstance(counts, BinomialCounts):
        return counts.pairs * counts.green_share
    macro = "chance_leads" if isinstance(counts, ScoreCounts) else "chance_matches"
    [(mean,)] = _rows(f"SELECT {macro}({_from_json(counts.counts, ['BIGINT'])})")
    return float(mean)


@cache
def interval(k: int, n: int) -> tuple[Any, Any, Any]:
    """The rate, and the ends of its Wilson interval. They are None where n is 0."""
    given = f"SELECT {k}::BIGINT AS k, {n}::BIGINT AS n"
    [(rate, low, high)] = _rows(f"SELECT share(k, n), wilson_low(k, n), wilson_high(k, n) FROM ({given})")
    return rate, low, high


@cache
def joint_interval(k: int, n: int) -> tuple[Any, Any, Any]:
    """As `interval`, but so wide that three of them hold together 95 times in 100."""
    z = NormalDist().inv_cdf(1 - 0.025 / 3)
    ends = f"greatest(0, wilson_end(k, n, {-z}e0)), least(1, wilson_end(k, n, {z}e0))"
    given = f"SELECT {k}::BIGINT AS k, {n}::BIGINT AS n"
    [(rate, low, high)] = _rows(f"SELECT share(k, n), {ends} FROM ({given})")
    return rate, low, high
