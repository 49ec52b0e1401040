"""What planning has read from the store, and what it has to add. Finished work is read only once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from caltrop_core.identity import canonical, identify
from caltrop_core.store import Store
from caltrop_core.store.tables import KEYS, Rows, Tables

T = TypeVar("T")


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.specs: dict[str, Any] = {}
        # Requests that this run has sent. One that is still unanswered has failed, until the next run.
        self.attempted: set[str] = set()
        # For each unit, how often it was cut short.
        self.losses: Counter[str] = Counter()
        self.wanted_adapters: set[str] = set()
        self._known: dict[Hashable, Any] = {}
        self._finished: set[str] = set()
        self._noted: set[tuple[str, str]] = set()
        self._unsaved: Tables = defaultdict(list)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = work()
        return cast(T, self._known[key])

    def name(self, spec: Any) -> str:
        """The id of a spec, which is kept so that a later plan can say what changed."""
        spec_id = identify(spec)
        if spec_id not in self.specs:
            self.specs[spec_id] = spec
            self.add("specs", [{"id": spec_id, "spec": canonical(spec)}])
        return spec_id

    def add(self, table: str, rows: Rows) -> None:
        new = [row for row in rows if (table, row[KEYS[table]]) not in self._noted]
        self._noted.update((table, row[KEYS[table]]) for row in new)
        self._unsaved[table] += new

    def take_unsaved(self) -> Tables:
        """The added rows that the store lacks."""
        added, self._unsaved = self._unsaved, defaultdict(list)
        unsaved = {}
        for table, rows in added.items():
            key = KEYS[table]
            stored = {row[key] for row in self.lookup(table, f"DISTINCT {key}", {row[key] for row in rows})}
            if new := [row for row in rows if row[key] not in stored]:
                unsaved[table] = new
        return unsaved

    def lookup(self, table: str, columns: str, ids: set[str]) -> Rows:
        # Ids are hexadecimal. Binding them as a parameter would import pandas, and is far slower.
        wanted = f"SELECT unnest(string_split('{','.join(ids)}', ','))"
        return self.store.query(f"SELECT {columns} FROM {table} WHERE {KEYS[table]} IN ({wanted})")

    def rows(self, table: str, node_id: str) -> Rows:
        return self.once((table, node_id), lambda: self.lookup(table, "*", {node_id}))

    def is_finished(self, node_id: str) -> bool:
        if node_id not in self._finished and self.lookup("finished", "id", {node_id}):
            self._finished.add(node_id)
        return node_id in self._finished
