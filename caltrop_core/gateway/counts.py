"""Counts requests by customer and outcome, and serves them to Prometheus on a port of their own.

They stay out of prometheus_client's default registry and its multi-process folder: vLLM and the LiteLLM proxy
serve both on the customers' own port.
"""

import errno
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from wsgiref.simple_server import WSGIServer

from prometheus_client import CollectorRegistry, generate_latest, start_http_server
from prometheus_client.core import CounterMetricFamily

from caltrop_core.gateway.settings import GatewaySettings

# A fault has no customer, and stands in the place of the outcome.
_Series = tuple[str, str, str]
_TABLE = """CREATE TABLE IF NOT EXISTS counts (
    customer TEXT, metric TEXT, outcome TEXT, count INTEGER, PRIMARY KEY (customer, metric, outcome))"""
_ADD = """INSERT INTO counts VALUES (?, ?, ?, ?)
    ON CONFLICT (customer, metric, outcome) DO UPDATE SET count = count + excluded.count"""


class Counts:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._server: WSGIServer | None = None
        self._address: tuple[str, int] | None = None
        self._file: Path | None = None
        self._most_customers = 0
        self.start_afresh()

    def start_afresh(self) -> None:
        """Also in a forked worker, whose parent reports what it counted itself."""
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._totals, self._unsaved = Counter[_Series](), Counter[_Series]()
        self._named, self._in_file = {""}, {""}
        if self._server:
            self._server.socket.close()
        self._server = self._address = None

    def configure(self, settings: GatewaySettings, folder: Path) -> None:
        self._most_customers = settings.metrics_customers
        self._wanted = (settings.metrics_host, settings.metrics_port) if settings.metrics_port else None
        self._file = (folder / Path(settings.counts_file).expanduser()).absolute() if self._wanted else None

    def add(self, outcome: str, customer: str = "", *, metric: str = "requests") -> None:
        with self._lock:
            if len(self._named) <= self._most_customers:
                self._named.add(customer)
            series = customer if customer in self._named else "", metric, outcome
            self._totals[series] += 1
            if self._file:
                self._unsaved[series] += 1

    def by_outcome(self, metric: str = "requests") -> dict[str, int]:
        """Of this process."""
        with self._lock:
            totals = dict(self._totals)
        found = Counter[str]()
        for (_, kind, outcome), count in totals.items():
            found[outcome] += count * (kind == metric)
        return dict(+found)

    def _connect(self, file: Path) -> sqlite3.Connection:
        if not file.exists():
            file.touch(0o600)
        db = sqlite3.connect(file)
        db.execute(_TABLE)
        return db

    def save(self) -> None:
        """Adds this worker's counts to those of the others."""
        with self._saving:
            with self._lock:
                unsaved, self._unsaved = self._unsaved, Counter()
            if not (unsaved and self._file):
                return
            try:
                with closing(self._connect(self._file)) as db, db:
                    db.execute("BEGIN IMMEDIATE")
                    self._admit({customer for customer, _, _ in unsaved}, db)
                    rows = ((c if c in self._in_file else "", m, o, n) for (c, m, o), n in unsaved.items())
                    db.executemany(_ADD, rows)
            except BaseException:
                with self._lock:
                    self._unsaved += unsaved
                raise

    def _admit(self, customers: set[str], db: sqlite3.Connection) -> None:
        if customers - self._in_file and len(self._in_file) <= self._most_customers:
            self._in_file = {"", *(name for (name,) in db.execute("SELECT DISTINCT customer FROM counts"))}
            room = max(0, self._most_customers + 1 - len(self._in_file))
            self._in_file.update(sorted(customers - self._in_file)[:room])

    def serve(self) -> None:
        """Every worker keeps trying for the port, so one of them serves it as long as any lives."""
        if self._address != self._wanted:
            self.stop_serving()
        if self._wanted and not self._server:
            host, port = self._wanted
            try:
                self._server, _ = start_http_server(port, host, self._registry)
                self._address = self._wanted
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise

    def stop_serving(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = self._address = None

    def collect(self) -> Iterator[CounterMetricFamily]:
        with self._lock:
            rows = [(*series, count) for series, count in self._totals.items()]
        if self._file:
            self.save()
            with closing(self._connect(self._file)) as db:
                rows = db.execute("SELECT * FROM counts").fetchall()
        requests = CounterMetricFamily(
            "caltrop_requests", "Requests, by what was done with them.", labels=["customer", "outcome"]
        )
        faults = CounterMetricFamily("caltrop_faults", "Faults that failed no request.", labels=["fault"])
        for customer, metric, outcome, count in rows:
            if metric == "requests":
                requests.add_metric([customer, outcome], count)
            else:
                faults.add_metric([outcome], count)
        yield from (requests, faults)

    def text(self) -> str:
        return generate_latest(self._registry).decode()
