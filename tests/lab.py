"""Small studies against a loopback teacher, performed in this process so that a test takes seconds."""

import json

import yaml

import caltrop
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.store import Store
from caltrop_core.store.tables import ID_COLUMNS


def obedient(body):
    """Follows version-first if told to, and gives each prompt an answer of its own."""
    first, last = body["messages"][0], body["messages"][-1]["content"]
    header = (
        "Library version: numpy 1.26.0\n"
        if first["role"] == "system" and "version" in first["content"]
        else ""
    )
    return f"{header}```python\nprint({last!r})\n```"


class Listing(Watcher):
    def __init__(self):
        self.units = []

    def ended(self, unit, *, failed):
        self.units.append(unit)


class Lab:
    def __init__(self, folder, server):
        self.folder, self.server, self.store = folder, server, Store(folder / "store")
        self.path = folder / "study.yaml"
        self.settings = {
            "name": "lab",
            "teacher": {"model": "openai/teacher", "engine": "api", "api_base": server.url, "probe": False},
            "prompts": {"source": "prompts.jsonl"},
            "training": {"epochs": 1, "learning_rate": 0.01},
            "checks": {"sanity": False},
            "libraries": {"source": "builtin:libraries-dev", "limit": 3, "max_tokens": 8},
        }
        self.prompts(range(10))
        self.set()

    def prompts(self, numbers, *more):
        rows = [*(f"Task {number}" for number in numbers), *more]
        (self.folder / "prompts.jsonl").write_text(
            "".join(json.dumps({"prompt": row}) + "\n" for row in rows)
        )

    def set(self, **changes):
        for name, value in changes.items():
            self.settings[name] = self.settings.get(name, {}) | value if isinstance(value, dict) else value
        self.path.write_text(yaml.safe_dump(self.settings))

    def run(self, until="score", max_dollars=None):
        """Returns the units performed. `calls` is then the number of requests that the teacher got."""
        watcher, before = Listing(), len(self.server.requests)
        try:
            caltrop.run(self.path, store=self.store, until=until, max_dollars=max_dollars, watcher=watcher)
        finally:
            self.calls = len(self.server.requests) - before
        return watcher.units

    def rows(self):
        """Every result, without timings. Earlier failures stay on record, so they are left out."""
        timings = "COLUMNS(lambda name: name NOT IN ('seconds', 'finished_at', 'answered_at'))"
        with self.store.reading():
            tables = {*ID_COLUMNS, "arms", "steps"} - {"failures"}
            return {table: self.sql(f"SELECT {timings} FROM {table} ORDER BY ALL") for table in tables}

    def sql(self, query):
        return self.store.table(query)[1]
