"""The DuckDB file. It admits one writer and no reader beside it, so it is held only briefly."""

import itertools
import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.store import formats
from caltrop_core.store.tables import KEYS, Rows, add_new, quoted

if TYPE_CHECKING:
    from caltrop_core.store.files import Files

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # Read-only alone would still allow COPY TO, and reading any of the user's files.
    "enable_external_access": False,
    "python_enable_replacements": False,
    "memory_limit": "3GB",
}
# Older clients can open a file of this version.
_STORAGE = "v1.2.0"
_PARTS_A_TRANSACTION = 500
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


class Store:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or os.environ.get("CALTROP_STORE") or ".caltrop").expanduser().absolute()
        self.path = self.folder / "lineage.duckdb"
        self._pointer = self.folder / "shared.txt"
        self._held: duckdb.DuckDBPyConnection | None = None

    @cached_property
    def files(self) -> "Files":
        from caltrop_core.store.files import Files

        return Files(self._pointer.read_text("utf-8").strip() if self.is_shared else str(self.folder))

    @property
    def is_shared(self) -> bool:
        return self._pointer.exists()

    def share(self, place: str) -> None:
        """Moves the inbox and the adapters, for good, to a mount or an S3 bucket that all workers reach."""
        from caltrop_core.store.files import Files

        if "://" in place and not place.startswith("s3://"):
            raise InputError("Shared storage is a folder, or s3://BUCKET/PREFIX.")
        place = place.rstrip("/") if "://" in place else str(Path(place).expanduser().absolute())
        if self.is_shared and self.files.url.rpartition("/")[0] == place:
            return
        # A folder of its own, or two stores would empty each other's inbox.
        target = Files(f"{place}/{uuid.uuid4().hex[:12]}")
        try:
            target.note_progress("check", 1)
            target.clear_progress("check")
        except Exception as error:
            raise InputError(f"Cannot use {place} as shared storage: {error}") from None
        with self.turn(alone=True):
            self.commit_inbox()
            self.files.copy_adapters(target)
            self._pointer.with_suffix(".draft").write_text(f"{target.url}\n", "utf-8")
            self._pointer.with_suffix(".draft").replace(self._pointer)
            self.files = target

    @contextmanager
    def turn(self, study: str | None = None, *, alone: bool = False) -> Iterator[None]:
        """Runs share the store, but two of one study would pay twice, so they take turns."""
        import fcntl

        self.make_folder()
        (self.folder / "locks").mkdir(exist_ok=True)
        wanted = {"store": fcntl.LOCK_EX if alone else fcntl.LOCK_SH}
        with ExitStack() as stack:
            for name, mode in (wanted | ({f"study-{study}": fcntl.LOCK_EX} if study else {})).items():
                lock = stack.enter_context((self.folder / "locks" / name).open("a+"))
                try:
                    fcntl.flock(lock, mode | fcntl.LOCK_NB)
                except BlockingIOError:
                    log.warning("Waiting for another run on %s to end.", self.folder)
                    fcntl.flock(lock, mode)
            yield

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
                draft.replace(self.path)
            except duckdb.Error as error:
                draft.unlink(missing_ok=True)
                raise CaltropError(f"Cannot shrink {self.path}, which is whole: {error}") from None

    def make_folder(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(f"Cannot make the store {self.folder}: {error.strerror}.") from None

    def require(self) -> None:
        if not self.path.is_file():
            raise InputError(
                f"There is no store in {self.folder}. Run a study first, or name one with --store."
            )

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
            try:
                connection.begin()
                if not formats.is_current(connection):
                    formats.upgrade(connection)
                yield connection
                connection.commit()
            except (duckdb.IOException, duckdb.TransactionException) as error:
                raise CaltropError(f"Cannot write to {self.path}: {error}") from None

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
            connection = duckdb.connect(config=_SETTINGS)
            formats.upgrade(connection)
            return connection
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

    def table(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        """Runs read-only SQL, and returns its column names and rows."""
        with self.reading() as connection:
            return _fetched(connection, sql, parameters)

    def commit_inbox(self) -> None:
        """Moves every waiting part into the database."""
        while self.files.parts():
            # Listed again under the lock, since another run may have taken them.
            with self.writing() as connection:
                parts = list(itertools.islice(self.files.parts(), _PARTS_A_TRANSACTION))
                for table, incoming in self.files.read(parts).items():
                    if table in KEYS:
                        add_new(connection, table, incoming)
                connection.commit()
                self.files.remove(parts)
                connection.begin()
            if len(parts) < _PARTS_A_TRANSACTION:
                return
