"""Asks a model for a shard of replies, and saves each within moments of its end."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Ability, Engine, Worker
from caltrop_core.identity import canonical, identify
from caltrop_core.scheduler.unit import Unit
from caltrop_core.store.tables import Tables

SAVE_SECONDS = 0.5


def rows_of(replies: list[Reply], generator: dict[str, Any]) -> Tables:
    tables: Tables = {"replies": [], "failures": [], "specs": []}
    spec_ids: dict[str, str] = {}
    now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    for reply in replies:
        row = {name: getattr(reply, name) for name in Reply.__slots__}
        error, sent, calls = row.pop("error"), row.pop("sent"), row.pop("tool_calls")
        if reply.status == Status.FAILED:
            tables["failures"].append({"id": reply.id, "error": error})
            continue
        if (settings := repr(sent)) not in spec_ids:
            # A reply points at the settings as they were really sent.
            spec = (
                generator
                if sent is None
                else {k: v for k, v in generator.items() if k not in Sampling.__slots__} | sent
            )
            spec_ids[settings] = identify(spec)
            tables["specs"] += [{"id": identify(spec), "spec": canonical(spec)}] * (sent is not None)
        own = {"generator_id": spec_ids[settings], "status": reply.status.value, "answered_at": now}
        row["logprobs"] = [{"text": text, "logprob": value} for text, value in reply.logprobs] or None
        tables["replies"].append(row | own | {"tool_calls": json.dumps(calls) if calls else None})
    return tables


@dataclass(frozen=True, kw_only=True)
class Generate(Unit):
    counts = "requests"

    # The spec of the model and its settings.
    generator: dict[str, Any]
    requests: list[Request]
    sampling: Sampling
    engine: Engine = field()
    ability: Ability = Ability.CHAT

    @property
    def size(self) -> int:
        return len(self.requests)

    def perform(self, worker: Worker) -> None:
        with self._saving(worker) as keep:
            if self.ability == Ability.WEIGH:
                self.engine.weigh(self.requests, keep, worker)
            else:
                self.engine.generate(self.requests, self.sampling, keep, worker)

    @contextmanager
    def _saving(self, worker: Worker) -> Iterator[Callable[[Reply], None]]:
        waiting: deque[Reply] = deque()
        ended, saved = threading.Event(), set[str]()

        def save() -> None:
            done, last = 0, False
            while not last:
                last = ended.wait(SAVE_SECONDS)
                if replies := [waiting.popleft() for _ in range(len(waiting))]:
                    worker.files.post(rows_of(replies, self.generator))
                    saved.update(reply.id for reply in replies if reply.status != Status.FAILED)
                    worker.files.note_progress(self.id, done := done + len(replies))

        def keep(reply: Reply) -> None:
            waiting.append(reply)
            # Nothing more is paid for once replies cannot be saved.
            if saver.done():
                saver.result()

        with ThreadPoolExecutor(1, "caltrop-save") as thread:
            saver = thread.submit(save)
            try:
                yield keep
            finally:
                ended.set()
                saver.result()
                self.engine.saved(saved, worker)
