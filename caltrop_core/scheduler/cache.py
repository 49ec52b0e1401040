"""What jobs have read from the store, and what they have to add. Finished work is read only once."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.identity import canonical, identify
from caltrop_core.scheduler.calibrate import this_hardware
from caltrop_core.scheduler.generate import Generate
from caltrop_core.store import Store
from caltrop_core.store.tables import ID_COLUMNS, Change, Rows, Tables, add_new, arrow_table, quoted

T = TypeVar("T")


class Cache:
    def __init__(self, store: Store, folder: Path = Path()) -> None:
        """The paths of models start from `folder`."""
        self.store, self.folder, self.hardware = store, folder, this_hardware()
        self.specs: dict[str, Any] = {}
        # Requests that this run has sent. One that is still unanswered has failed, until the next run.
        self.attempted: set[str] = set()
        # The open shard that each request is in.
        self.claims: dict[str, Generate] = {}
        # Of models that load no checkpoint.
        self.engines: dict[Model, Engine] = {}
        self._known: dict[Hashable, Any] = {}
        self._finished: set[str] = set()
        self._noted: set[tuple[str, str]] = set()
        self._unsaved: Tables = defaultdict(list)

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = work()
        return cast(T, self._known[name])

    def name(self, spec: Any) -> str:
        """The id of a spec, which is kept so that a later plan can say what changed."""
        spec_id = identify(spec)
        if spec_id not in self.specs:
            self.specs[spec_id] = spec
            self.add("specs", [{"id": spec_id, "spec": canonical(spec)}])
        return spec_id

    def add(self, table: str, rows: Rows) -> None:
        new = [row for row in rows if (table, row[ID_COLUMNS[table]]) not in self._noted]
        self._noted.update((table, row[ID_COLUMNS[table]]) for row in new)
        if new:
            self._unsaved[table] += new

    def take_unsaved(self) -> list[Change]:
        """What would store the added rows that the store lacks."""
        added, self._unsaved, changes = self._unsaved, defaultdict(list), list[Change]()
        for table, rows in added.items():
            id_ = ID_COLUMNS[table]
            stored = {row[id_] for row in self.lookup(table, f"DISTINCT {id_}", {row[id_] for row in rows})}
            if new := [row | {"part": 0} for row in rows if row[id_] not in stored]:
                changes.append(partial(add_new, table=table, incoming=arrow_table(new)))
        return changes

    def lookup(self, table: str, columns: str, ids: set[str]) -> Rows:
        # Ids are hexadecimal. Binding them as a parameter would import pandas, and is far slower.
        wanted = f"SELECT unnest(string_split('{','.join(ids)}', ','))"
        return self.store.query(f"SELECT {columns} FROM {table} WHERE {ID_COLUMNS[table]} IN ({wanted})")

    def specs_differing_in(self, setting: str, spec: dict[str, Any]) -> list[tuple[str, int]]:
        """The id of each stored spec that equals this one but for a whole number, with that number."""
        start, end = canonical(spec | {setting: None}).split(f'"{setting}":null', 1)
        alike = f"starts_with(spec, {quoted(start)}) AND ends_with(spec, {quoted(end)})"
        query = f"SELECT id, (spec ->> '{setting}')::BIGINT FROM specs WHERE {alike} ORDER BY 2"
        found = self.once(query, lambda: self.store.table(query)[1])
        return [
            (id_, value) for id_, value in found if id_ == identify(spec | {setting: value}) != identify(spec)
        ]

    def rows(self, table: str, node_id: str) -> Rows:
        return self.once((table, node_id), lambda: self.lookup(table, "*", {node_id}))

    def is_finished(self, node_id: str) -> bool:
        if node_id not in self._finished and self.lookup("finished", "id", {node_id}):
            self._finished.add(node_id)
        return node_id in self._finished
