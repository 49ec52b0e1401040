import duckdb
import pytest

from caltrop_core.store import formats


@pytest.fixture(scope="session")
def database():
    with duckdb.connect() as connection:
        formats.upgrade(connection)
        yield connection


@pytest.fixture(scope="session")
def ask(database):
    """Runs a query on a store that holds only the given samples."""

    def run(query, *samples):
        database.begin()
        try:
            for sample in samples:
                sample.insert(database)
            database.execute(query)
            names = [column[0] for column in database.description]
            return [dict(zip(names, row, strict=True)) for row in database.fetchall()]
        finally:
            database.rollback()

    return run
