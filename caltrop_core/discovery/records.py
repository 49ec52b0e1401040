"""A search's own rows in the store."""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime
from functools import partial

from caltrop_core.discovery.candidates import Candidate
from caltrop_core.discovery.draws import Draws
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import SCREENING, Stage
from caltrop_core.discovery.stage import study_name
from caltrop_core.errors import InputError
from caltrop_core.identity import canonical
from caltrop_core.store import Store
from caltrop_core.store.tables import (
    CATALOGUE,
    SEARCH_LEDGERS,
    SEARCH_TABLES,
    Change,
    Rows,
    Tables,
    among,
    arrow_table,
    of_search,
    replace_rows,
)


def stage_rows(
    search: LoadedSearch,
    stage: Stage,
    number: int,
    entrants: Sequence[Candidate],
    excuses: Mapping[str, str],
    draws: Draws,
) -> Tables:
    """`excuses` says of entrants, and of refused proposals, why they are not run."""
    settings, confirms = search.settings, stage == Stage.CONFIRM
    entries = {name: {"origin": "proposed", "instruction": "", "trial_id": None} for name in excuses} | {
        each.name: {"origin": each.origin, "instruction": each.habit.instruction.strip()}
        | {"trial_id": search.trial_id(each, each.name not in excuses) if confirms else None}
        for each in entrants
    }
    tables: Tables = {
        "search_stages": [
            {"search": search.name, "stage": str(stage), "round": number}
            | {"keep": search.keep(stage, number) if stage in SCREENING else None}
            | {"level": settings.level, "min_right": settings.min_right}
        ],
        "search_entries": [
            {"habit": name, "excuse": excuses.get(name)} | own for name, own in entries.items()
        ],
        "search_draws": [{"confirms": confirms, "kind": k, "item": item} for k, item in sorted(draws.taken)],
    }
    study = study_name(search.name, stage, number)
    return {table: [{"study": study} | row for row in rows] for table, rows in tables.items()}


class Records:
    def __init__(self, search: str, store: Store) -> None:
        self.store, self.search, self.scope = store, search, of_search(search)
        # Whether anything was written.
        self.changed = False
        self._known: Rows | None = None

    def begin(self) -> None:
        """Call once it is the search's turn."""
        self._known = None
        if self.store.query(f"FROM studies ANTI JOIN search_stages USING (study) WHERE {self.scope}"):
            raise InputError(f"This store holds a study named {self.search}. Give the search another `name`.")

    def _apply(self, changes: list[Change]) -> None:
        if self.store.apply(changes):
            self.note_change()

    def note_change(self) -> None:
        self.changed, self._known = True, None

    def draws(self, study: str, *, confirms: bool) -> Draws:
        return Draws.of(self.store.query(f"FROM search_draws WHERE {self.scope}"), study, confirms=confirms)

    def save(self, study: str, tables: Tables) -> None:
        changes = list[Change]()
        for table, rows in tables.items():
            stored, new = (
                {canonical(row): row for row in own}
                for own in (self.store.query(f"FROM {table} WHERE {among([study])}"), rows)
            )
            new |= stored if table in SEARCH_LEDGERS else {}
            if new.keys() != stored.keys():
                incoming = arrow_table(list(new.values()))
                changes.append(partial(replace_rows, table=table, scope=among([study]), incoming=incoming))
        self._apply(changes)

    def remove(self, studies: Sequence[str], *, with_draws: bool = False) -> None:
        """What a stage drew stays used up, unless `with_draws`, and what it spent stays spent."""
        tables = {*CATALOGUE, *SEARCH_TABLES} - set(SEARCH_LEDGERS) | (
            {"search_draws"} if with_draws else set()
        )
        scope = among(studies)
        self._apply([partial(replace_rows, table=t, scope=scope, incoming=None) for t in tables if studies])

    def dollars(self) -> float:
        """What all the store's replies have cost that this search's stages point at."""
        asked = f"FROM requests JOIN steps USING (node_id) WHERE {self.scope}"
        query = f"SELECT coalesce(sum(dollars), 0) FROM replies SEMI JOIN ({asked}) AS own USING (id)"
        return float(self.store.table(query)[1][0][0])

    def note_spending(self, study: str, began: datetime, seconds: float, dollars: float) -> None:
        row = {"study": study, "began_at": began, "seconds": seconds, "dollars": dollars}
        self._apply(
            [partial(replace_rows, table="search_spending", scope="false", incoming=arrow_table([row]))]
        )

    def spent(self, currency: str) -> dict[str, float]:
        query = f"SELECT study, sum({currency}) FROM search_spending WHERE {self.scope} GROUP BY study"
        return dict(self.store.table(query)[1])

    def stages(self) -> Rows:
        """Each with the habits that it runs or has run, and how far it is."""
        entries = "FROM search_entries WHERE study = own.study"
        return self.store.query(f"""
            SELECT
                study, stage, round,
                (SELECT coalesce(list(habit), []) FROM habits WHERE study = own.study) AS admitted,
                (SELECT list(trial_id ORDER BY habit) {entries} AND excuse IS NULL) AS trials,
                (SELECT coalesce(list(trial_id), []) {entries} AND excuse IS NOT NULL) AS excused,
                (SELECT bool_and(status <> 'pending') FROM arms WHERE study = own.study) AS is_done,
                study IN (SELECT study FROM responses WHERE {self.scope}) AS has_answers
            FROM search_stages AS own WHERE {self.scope} ORDER BY round""")

    def reply_to(self, study: str) -> str | None:
        rows = self.store.query(
            f"SELECT response FROM responses WHERE {among([study])} AND status <> 'failed'"
        )
        return rows[0]["response"] if rows else None

    def _candidates(self) -> Rows:
        if self._known is None:
            self._known = self.store.query(f"FROM candidates WHERE {self.scope} ORDER BY step, rank, habit")
        return self._known

    def results(self, studies: Container[str]) -> Rows:
        return [
            row for row in self._candidates() if row["study"] in studies and row["stage"] != Stage.PROPOSE
        ]

    def going_on(self, stage: Stage, number: int | None) -> list[str]:
        """The best first. Without a round, those of all rounds."""
        rows = (row for row in self._candidates() if row["stage"] == stage and number in (None, row["round"]))
        return [row["habit"] for row in rows if row["goes_on"]]
