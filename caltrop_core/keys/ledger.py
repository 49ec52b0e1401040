"""Who had which key, and when. It holds no secret. SQLite, since many processes write to it at once."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from caltrop_core.errors import CaltropError, InputError
from caltrop_core.keys.key_set import SHARED_SLOT, KeySet
from caltrop_core.marks.key import Key

Location = str | os.PathLike[str]
FILE_NAME = "caltrop-ledger.sqlite"
MAX_NAME_CHARS = 256
_FORMAT = 1
# Times are seconds since 1970. A key that is no one customer's has the customer ''.
_TABLES = (
    """CREATE TABLE keys (
        published TEXT NOT NULL, slot INTEGER NOT NULL, customer TEXT NOT NULL, commitment TEXT NOT NULL,
        habit TEXT NOT NULL, issued REAL NOT NULL, since REAL, last_used REAL, retired REAL,
        PRIMARY KEY (published, slot, customer))""",
    "CREATE INDEX keys_by_customer ON keys (published, customer, slot)",
    """CREATE TABLE rosters (
        published TEXT NOT NULL, size INTEGER NOT NULL, commitment TEXT NOT NULL, made REAL NOT NULL,
        PRIMARY KEY (published, size))""",
    f"PRAGMA user_version = {_FORMAT}",
)
_ADD = "INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)"
_USE = """UPDATE keys SET since = min(coalesce(since, ?4), ?4),
    last_used = nullif(max(coalesce(last_used, 0), coalesce(?5, 0)), 0)
    WHERE published = ?1 AND slot = ?2 AND customer = ?3"""


@dataclass(frozen=True, slots=True)
class Entry:
    # None for a key that is no one customer's.
    customer: str | None
    commitment: str
    # The commitment of the key's file, and the key's slot in it.
    published: str
    slot: int
    habit: str
    issued: datetime
    # When it was first planted or shown.
    since: datetime | None = None
    # When a gateway last planted it.
    last_used: datetime | None = None
    retired: datetime | None = None

    @property
    def key_id(self) -> str:
        return self.commitment[:12]


def checked_name(customer: object) -> str:
    if not (isinstance(customer, str) and 0 < len(customer) <= MAX_NAME_CHARS and customer.isprintable()):
        raise InputError(
            f"A customer's name is 1 to {MAX_NAME_CHARS} printable characters, and {customer!r:.60} is not."
        )
    return customer


def _place(key: Key) -> tuple[str, int, str]:
    return key.published, key.slot.index if key.slot else SHARED_SLOT, key.customer or ""


def _row(key: Key) -> tuple[object, ...]:
    return *_place(key), key.commitment, key.habit, time.time()


@dataclass(frozen=True)
class Ledger:
    path: Path
    # How long to wait for another writer.
    wait_seconds: float = 30

    @classmethod
    def of(cls, key_file: Location | None, named: Location | None = None) -> Self:
        """The one that is named, or else CALTROP_LEDGER, or else the one in the key file's folder."""
        folder = Path(key_file).expanduser().parent if key_file else Path()
        return cls(Path(named or os.environ.get("CALTROP_LEDGER") or folder / FILE_NAME).expanduser())

    @contextmanager
    def _transaction(self, *, writes: bool = False, creates: bool = False) -> Iterator[sqlite3.Connection]:
        if not (creates or self.path.is_file()):
            raise InputError(
                f"There is no ledger at {self.path}. Name the one that was written beside the key."
            )
        try:
            if not self.path.exists():
                # It lists an owner's customers.
                self.path.touch(0o600)
            with closing(sqlite3.connect(self.path, self.wait_seconds, isolation_level=None)) as db:
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT:
                    raise InputError(f"{self.path} was written by a newer Caltrop. Upgrade Caltrop.")
                for statement in _TABLES if creates and not found else ():
                    db.execute(statement)
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise CaltropError(f"Cannot use the ledger {self.path}: {error}.") from None

    def _next_slot(self, db: sqlite3.Connection, keys: KeySet) -> int:
        (last,) = db.execute("SELECT max(slot) FROM keys WHERE published = ?", [keys.commitment]).fetchone()
        if last is None:
            # Starting afresh would give customers each other's keys.
            raise InputError(
                f"The ledger {self.path} does not know the key set {keys.id}. Name the ledger that was "
                "written when the set was drawn, or restore it from a backup."
            )
        return int(last) + 1

    def add(self, drawn: Key | KeySet, customers: Iterable[str] = ()) -> None:
        """Records a new file, with the customers that it starts with."""
        if isinstance(drawn, Key):
            keys = [drawn]
        else:
            keys = [drawn.key(slot, customer) for slot, customer in enumerate([None, *customers])]
        with self._transaction(writes=True, creates=True) as db:
            db.executemany(_ADD, map(_row, keys))
        if isinstance(drawn, KeySet) and len(keys) > 1:
            self.commit_roster(drawn)

    def key_of(self, keys: KeySet, customer: str, *, anew: bool = False) -> Key:
        """The customer's latest key. One who has none, or is to get one `anew`, takes the next free slot."""
        place = [keys.commitment, checked_name(customer)]
        with self._transaction(writes=True) as db:
            free = self._next_slot(db, keys)
            query = "SELECT max(slot) FROM keys WHERE published = ? AND customer = ?"
            (held,) = db.execute(query, place).fetchone()
            if held and not anew:
                return keys.key(held, customer)
            if anew and not held:
                raise InputError(
                    f"The customer {customer!r} has no key in the set {keys.id}. Check the name."
                )
            if free >= keys.slots:
                raise InputError(
                    f"All {keys.slots - 1:,} customers' keys of the set {keys.id} have been given out. "
                    "Draw a larger set with `caltrop key rotate`."
                )
            retire = "UPDATE keys SET retired = ? WHERE published = ? AND customer = ? AND retired IS NULL"
            db.execute(retire, [time.time(), *place])
            db.execute(_ADD, _row(key := keys.key(free, customer)))
            return key

    def holders(self, keys: KeySet, start: int = 0) -> list[str | None]:
        """The customer of each slot that has been given out, from `start` on. The list only ever grows."""
        with self._transaction() as db:
            self._next_slot(db, keys)
            query = "SELECT nullif(customer, '') FROM keys WHERE published = ? AND slot >= ? ORDER BY slot"
            return [customer for (customer,) in db.execute(query, [keys.commitment, start])]

    def record_use(self, uses: Sequence[tuple[Key, float, float | None]]) -> None:
        """Each key with its first and its last use. One that was only shown has no last."""
        with self._transaction(writes=True, creates=not any(key.slot for key, _, _ in uses)) as db:
            # A single key may be older than the ledger. A set's keys get there only by taking a slot.
            db.executemany(_ADD, (_row(key) for key, _, _ in uses if not key.slot))
            db.executemany(_USE, ((*_place(key), first, last) for key, first, last in uses))

    def retire(self, published: str) -> None:
        with self._transaction(writes=True) as db:
            query = "UPDATE keys SET retired = ? WHERE published = ? AND retired IS NULL"
            db.execute(query, [time.time(), published])

    def commit_roster(self, keys: KeySet) -> str:
        place = keys.roster_place(self.holders(keys))
        with self._transaction(writes=True) as db:
            row = keys.commitment, place.size, place.commitment, time.time()
            db.execute("INSERT INTO rosters VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", row)
        return place.commitment

    def first_roster(self, keys: KeySet, slot: int) -> tuple[int, str] | None:
        """The size and commitment of the oldest that names the slot's customer, which proves the most."""
        with self._transaction() as db:
            query = "SELECT size, commitment FROM rosters WHERE published = ? AND size > ? ORDER BY size"
            found: tuple[int, str] | None = db.execute(query, [keys.commitment, slot]).fetchone()
            return found

    def entries(self, published: str | None = None) -> list[Entry]:
        """In the order in which they were issued."""
        query = """SELECT nullif(customer, ''), commitment, published, slot, habit, issued, since, last_used,
            retired FROM keys WHERE published = coalesce(?, published) ORDER BY rowid"""
        with self._transaction() as db:
            rows = db.execute(query, [published]).fetchall()
        # A key that served named customers alone needs no line of its own.
        named = {row[1] for row in rows if row[0]}
        return [
            Entry(*row[:5], *(moment and datetime.fromtimestamp(int(moment), UTC) for moment in row[5:]))
            for row in rows
            if row[0] or row[6] or row[1] not in named
        ]
