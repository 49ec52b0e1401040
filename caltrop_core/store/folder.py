"""A store's folder: its database, the files that workers reach, and the turns that runs take."""

import itertools
import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from caltrop_core.errors import InputError
from caltrop_core.store.database import Database
from caltrop_core.store.privacy import make_private
from caltrop_core.store.tables import ID_COLUMNS, add_new

if TYPE_CHECKING:
    from caltrop_core.store.files import Files

_PARTS_A_TRANSACTION = 500

log = logging.getLogger("caltrop")


def _private_files(url: str) -> "Files":
    from caltrop_core.store.files import Files

    if "://" not in url:
        make_private(Path(url))
    return Files(url)


class Store(Database):
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        super().__init__(
            Path(folder or os.environ.get("CALTROP_STORE") or ".caltrop").expanduser().absolute()
        )
        self._pointer = self.folder / "shared.txt"

    @cached_property
    def files(self) -> "Files":
        from caltrop_core.store.files import Files

        return (
            _private_files(self._pointer.read_text("utf-8").strip())
            if self.is_shared
            else Files(str(self.folder))
        )

    @property
    def is_shared(self) -> bool:
        return self._pointer.exists()

    def share(self, place: str) -> None:
        """Moves the inbox and the adapters, for good, to a mount or an S3 bucket that all workers reach."""
        if "://" in place and not place.startswith("s3://"):
            raise InputError("Shared storage is a folder, or s3://BUCKET/PREFIX.")
        place = place.rstrip("/") if "://" in place else str(Path(place).expanduser().absolute())
        if self.is_shared and self.files.url.rpartition("/")[0] == place:
            return
        try:
            # A folder of its own, or two stores would empty each other's inbox.
            target = _private_files(f"{place}/{uuid.uuid4().hex[:12]}")
            target.note_progress("check", 1)
            target.clear_progress("check")
        except Exception as error:
            raise InputError(f"Cannot use {place} as shared storage: {error}") from None
        with self.turn(alone=True):
            self.commit_inbox()
            self.files.copy_to(target)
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
            for name, mode in (
                wanted | ({f"study-{study}".replace("/", ","): fcntl.LOCK_EX} if study else {})
            ).items():
                lock = stack.enter_context((self.folder / "locks" / name).open("a+"))
                try:
                    fcntl.flock(lock, mode | fcntl.LOCK_NB)
                except BlockingIOError:
                    log.warning("Waiting for another run on %s to end.", self.folder)
                    fcntl.flock(lock, mode)
            yield

    def commit_inbox(self) -> None:
        """Moves every waiting part into the database."""
        while self.files.parts():
            # Listed again under the lock, since another run may have taken them.
            with self.writing() as connection:
                parts = list(itertools.islice(self.files.parts(), _PARTS_A_TRANSACTION))
                for table, incoming in self.files.read(parts).items():
                    if table in ID_COLUMNS:
                        add_new(connection, table, incoming)
                connection.commit()
                self.files.remove(parts)
                connection.begin()
            if len(parts) < _PARTS_A_TRANSACTION:
                return
