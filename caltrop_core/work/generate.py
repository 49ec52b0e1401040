"""Asks a model for a shard of replies, and saves each within moments of its end."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.store.tables import Tables
from caltrop_core.work.unit import Unit

SAVE_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class Generate(Unit):
    counts = "requests"

    generator_id: str
    requests: list[Request]
    sampling: Sampling
    engine: Engine
    # How often a shard of these requests was lost before. A lost one is made anew, of what is unanswered.
    attempt: int = 0

    @property
    def size(self) -> int:
        return len(self.requests)

    def perform(self, worker: Worker) -> None:
        with self._saving(worker) as keep:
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
                    worker.files.post(self._rows(replies))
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

    def _rows(self, replies: list[Reply]) -> Tables:
        tables: Tables = {"replies": [], "failures": []}
        for reply in replies:
            row = asdict(reply) | {"generator_id": self.generator_id, "status": reply.status.value}
            error = row.pop("error")
            del row["tool_calls"], row["sent"]
            if reply.status == Status.FAILED:
                tables["failures"].append({"id": reply.id, "error": error})
            else:
                tables["replies"].append(row)
        return tables
