"""Each file in formats/ is a store as the code of that format wrote it."""

import gzip
from pathlib import Path

import duckdb
import pytest

import caltrop_sql
from caltrop_core.store import Store, formats


def unpacked(folder, version):
    (folder / "lineage.duckdb").write_bytes(
        gzip.decompress((Path(__file__).parent / f"formats/{version}.duckdb.gz").read_bytes())
    )
    return Store(folder)


def contents(store, columns=None):
    with duckdb.connect(store.path, read_only=True) as connection:
        tables = [name for (name,) in connection.sql("SELECT table_name FROM duckdb_tables()").fetchall()]
        columns = columns or {table: ", ".join(connection.table(table).columns) for table in tables}
        return columns, {
            t: connection.sql(f"SELECT {c} FROM {t} ORDER BY ALL").fetchall() for t, c in columns.items()
        }


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_store_of_every_format_opens_whole(tmp_path, version):
    store = unpacked(tmp_path, version)
    columns, before = contents(store)
    assert before.pop("store_format")[0][0] == version
    assert store.table("SELECT habit, n, compliance FROM teacher_costs ORDER BY ALL")[1] == [
        ("plain", 10, None),
        ("version-first", 10, 1),
    ]
    for (view,) in store.table("SELECT view_name FROM duckdb_views() WHERE NOT internal")[1]:
        store.query(f"FROM {view}")
    after = contents(store, columns)[1]
    assert after.pop("store_format")[0][0] == formats.VERSION
    assert after == before


def test_a_migration_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    store = unpacked(tmp_path, 1)
    before, steps = contents(store), caltrop_sql.migrations()
    monkeypatch.setattr(
        caltrop_sql, "migrations", lambda: [*steps, "DELETE FROM replies; SELECT error('broken')"]
    )
    with pytest.raises(duckdb.Error, match="broken"):
        store.query("FROM replies")
    assert contents(store) == before


def test_every_table_and_column_has_a_comment(tmp_path):
    assert not Store(tmp_path).query("""
        SELECT table_name, column_name FROM duckdb_columns() JOIN duckdb_tables() AS own USING (table_name)
        WHERE duckdb_columns.comment IS NULL OR own.comment IS NULL""")
