"""How rows are added to each table, so that adding them twice changes nothing."""

from collections.abc import Callable, Iterable
from typing import Any

import duckdb

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
Change = Callable[[duckdb.DuckDBPyConnection], None]

# A study's description is replaced when it is run again. Everything else is only ever added to.
CATALOGUE = ("studies", "habits", "habit_measures", "study_keys", "arms", "steps", "omissions")
# A search's rows, each under one of its stages. Its ledgers are only ever added to.
SEARCH_LEDGERS = ("search_draws", "search_spending")
SEARCH_TABLES = ("search_stages", "search_entries", *SEARCH_LEDGERS)
ID_COLUMNS = dict.fromkeys(
    ("specs", "finished", "checkpoints", "prompts", "replies", "failures", "audits"), "id"
) | dict.fromkeys(
    (
        "precisions",
        "requests",
        "datasets",
        "dataset_rows",
        "checks",
        "trainings",
        "losses",
        "detector_fits",
        "detections",
        "claims",
        "outcomes",
        "measurements",
        "variants",
        "key_counts",
        "choice_counts",
        "green_counts",
        "surprisals",
        "sanity",
    ),
    "node_id",
)


def add_new(connection: duckdb.DuckDBPyConnection, table: str, incoming: Any) -> None:
    """Adds the rows of an Arrow table whose id is new. Where `part`s share an id, the first one stands."""
    id_ = ID_COLUMNS[table]
    connection.register("incoming", incoming)
    connection.execute(f"""
        INSERT INTO {table} BY NAME
        SELECT * EXCLUDE (part) FROM incoming
        SEMI JOIN (SELECT {id_}, min(part) AS part FROM incoming GROUP BY {id_}) AS first USING ({id_}, part)
        ANTI JOIN (SELECT {id_} FROM {table} SEMI JOIN incoming USING ({id_})) AS stored USING ({id_})
    """)
    connection.unregister("incoming")


def replace_rows(connection: duckdb.DuckDBPyConnection, table: str, scope: str, incoming: Any) -> None:
    connection.execute(f"DELETE FROM {table} WHERE {scope}")
    if incoming:
        connection.register("incoming", incoming)
        connection.execute(f"INSERT INTO {table} BY NAME FROM incoming")
        connection.unregister("incoming")


def arrow_table(rows: Rows) -> Any:
    import pyarrow as pa

    return pa.Table.from_pylist(rows)


def among(studies: Iterable[str]) -> str:
    """The condition that a row is of one of these studies."""
    return f"study IN ({', '.join(map(quoted, studies)) or 'NULL'})"


def of_search(search: str) -> str:
    """The condition that a row is of one of this search's stages."""
    return f"split_part(study, '/', 1) = {quoted(search)}"


def quoted(text: str) -> str:
    """A SQL literal. Binding a parameter would import pandas, which doubles the time of a quick command."""
    return str(duckdb.ConstantExpression(text))
