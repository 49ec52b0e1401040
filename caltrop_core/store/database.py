"""The DuckDB file. It admits one writer and no reader beside it, so it is held only briefly."""

import json
import logging
import math
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.store import formats
from caltrop_core.store.privacy import make_private
from caltrop_core.store.tables import Change, Rows, quoted

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # Read-only alone would still allow COPY TO, and reading any of the user's files.
    "enable_external_access": False,
    "python_enable_replacements": False,
    "memory_limit": "3GB",
}
# Older clients can open a file of this version.
_STORAGE = "v1.2.0"
_PATIENCE_SECONDS = 2
# One process cannot hold a file both read-only and writable.
_IN_USE = threading.RLock()

log = logging.getLogger("caltrop")


Table = tuple[list[str], list[tuple[Any, ...]]]


def _fetched(connection: duckdb.DuckDBPyConnection, sql: str, parameters: Sequence[object]) -> Table:
    try:
        connection.execute(sql, parameters)
        return [column[0] for column in connection.description or ()], connection.fetchall()
    except duckdb.Error as error:
        raise InputError(str(error)) from None


def _as_dictionaries(names: list[str], rows: list[tuple[Any, ...]]) -> Rows:
    return [dict(zip(names, row, strict=True)) for row in rows]


@cache
def _empty() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config=_SETTINGS)
    formats.upgrade(connection)
    return connection


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "lineage.duckdb"
        self._held: duckdb.DuckDBPyConnection | None = None

    def compact(self) -> None:
        """DuckDB never gives space back, so the file is written anew, and takes the old one's place."""
        draft = self.path.with_name("draft.duckdb")
        draft.unlink(missing_ok=True)
        with _IN_USE, self._connect(read_only=False, enable_external_access=True) as connection:
            try:
                connection.execute(
                    f"CHECKPOINT; ATTACH {quoted(str(draft))} AS draft (STORAGE_VERSION '{_STORAGE}');"
                    "COPY FROM DATABASE lineage TO draft; DETACH draft"
                )
                draft.chmod(0o600)
                draft.replace(self.path)
            except duckdb.Error as error:
                draft.unlink(missing_ok=True)
                raise CaltropError(f"Cannot shrink {self.path}, which is whole: {error}") from None

    def make_folder(self) -> None:
        if "?" in str(self.folder):
            raise InputError(f"DuckDB cannot write to a path with a question mark, as {self.folder} has.")
        try:
            make_private(self.folder)
        except OSError as error:
            raise InputError(f"Cannot make the store {self.folder}: {error.strerror}.") from None

    def require(self) -> None:
        if not self.path.is_file():
            raise InputError(
                f"There is no store in {self.folder}. Run a study first, or name one with --store."
            )

    def study_named(self, study: str | None) -> str:
        """A study, a sweep or one of its points. It may be left out if the store holds only one."""
        self.require()
        names: list[str] = [name for (name,) in self.table("SELECT DISTINCT sweep FROM points ORDER BY 1")[1]]
        if not names:
            raise InputError(f"The store {self.folder} holds no study. Run or import one first.")
        if study is None and len(names) > 1:
            raise InputError(f"This store holds several studies. Name one of: {', '.join(names)}.")
        if study is not None and study not in names and not self.points_of(study):
            names = list(self.points_of(study.partition("/")[0])) or names
            raise InputError(f"This store has no study {study!r}. Name one of: {', '.join(names)}.")
        return study or names[0]

    def points_of(self, study: str) -> dict[str, dict[str, Any]]:
        """The stored studies that a name stands for, each with its swept values, and in their order."""
        found = self.table(f"SELECT study, point FROM points WHERE {quoted(study)} IN (study, sweep)")[1]

        def order(point: tuple[str, dict[str, Any]]) -> list[tuple[float, str]]:
            return [(v, "") if isinstance(v, int | float) else (math.inf, str(v)) for v in point[1].values()]

        return dict(sorted(((name, json.loads(values)) for name, values in found), key=order))

    def _connect(self, *, read_only: bool, **own: bool) -> duckdb.DuckDBPyConnection:
        settings = _SETTINGS | own | {"storage_compatibility_version": _STORAGE}
        start, told = time.monotonic(), False
        while True:
            try:
                return duckdb.connect(self.path, read_only=read_only, config=settings)
            except duckdb.ConnectionException:
                raise InputError(f"This process has {self.path} open. Close that connection first.") from None
            except duckdb.Error as error:
                if "lock" not in str(error).replace(str(self.path), "").lower().split():
                    raise InputError(f"Cannot open {self.path}: {error}") from None
            if not told and time.monotonic() - start > _PATIENCE_SECONDS:
                log.warning("Waiting for another program to close %s. Running tasks go on.", self.path)
                told = True
            time.sleep(0.05)

    @contextmanager
    def writing(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """One transaction. Makes the store if there is none."""
        self.make_folder()
        with _IN_USE, self._connect(read_only=False) as connection:
            # The file may be new.
            self.make_folder()
            try:
                connection.begin()
                if not formats.is_current(connection):
                    formats.upgrade(connection)
                yield connection
                connection.commit()
            except (duckdb.IOException, duckdb.TransactionException) as error:
                raise CaltropError(f"Cannot write to {self.path}: {error}") from None

    def apply(self, changes: Sequence[Change]) -> bool:
        """All in one transaction. False if there are none, which leaves the file untouched."""
        if changes:
            with self.writing() as connection:
                for change in changes:
                    change(connection)
        return bool(changes)

    @contextmanager
    def reading(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Holds the file for several queries. A store that does not exist yet reads as an empty one."""
        with _IN_USE:
            if self._held is not None:
                yield self._held
                return
            with self._open_current() as self._held:
                try:
                    yield self._held
                finally:
                    self._held = None

    def _open_current(self) -> duckdb.DuckDBPyConnection:
        if not self.path.exists():
            return _empty().cursor().execute("BEGIN TRANSACTION READ ONLY")
        connection, current = self._connect(read_only=True), False
        try:
            current = formats.is_current(connection)
        finally:
            if not current:
                connection.close()
        if current:
            return connection
        with self.writing():
            pass
        return self._connect(read_only=True)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Rows:
        """Runs read-only SQL, and returns its rows as dictionaries."""
        return _as_dictionaries(*self.table(sql, parameters))

    def queries(self, named: Mapping[str, str], parameters: Sequence[object] = ()) -> dict[str, Rows]:
        """Runs several on one state of the store, two at a time, since DuckDB plans a query on one core."""
        with self.reading() as connection, ThreadPoolExecutor(2) as threads:

            def run(sql: str) -> Rows:
                with connection.cursor() as cursor:
                    return _as_dictionaries(*_fetched(cursor, sql, parameters))

            return dict(zip(named, threads.map(run, named.values()), strict=True))

    def arrow(self, sql: str) -> Any:
        """Runs read-only SQL, and returns a `pyarrow.Table`."""
        with self.reading() as connection:
            try:
                return connection.sql(sql).to_arrow_table()
            except duckdb.Error as error:
                raise InputError(str(error)) from None

    def table(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        """Runs read-only SQL, and returns its column names and rows."""
        with self.reading() as connection:
            return _fetched(connection, sql, parameters)
