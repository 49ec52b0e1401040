"""Asks a model for a shard of replies, and saves each within moments of its end."""

import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from caltrop_core.engines.chat import Engine, Reply, Request, Sampling, Status
from caltrop_core.engines.config import Precision
from caltrop_core.store.tables import Tables
from caltrop_core.work import warm
from caltrop_core.work.unit import Unit, Worker

SAVE_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class Generate(Unit):
    counts = "requests"

    generator_id: str
    requests: list[Request]
    sampling: Sampling
    precision: Precision = "float32"
    adapter: str | None = None

    @property
    def size(self) -> int:
        return len(self.requests)

    def perform(self, worker: Worker) -> None:
        with ExitStack() as stack:
            engine = self._engine(worker, stack)
            engine.generate(self.requests, self.sampling, stack.enter_context(self._saving(worker)))

    def _engine(self, worker: Worker, stack: ExitStack) -> Engine:
        if self.api:
            from caltrop_core.engines.api.engine import ApiEngine

            return ApiEngine(self.api, gate=worker.gate)
        assert self.checkpoint
        engine = warm.local_engine(self.checkpoint, self.precision)
        if self.adapter:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            worker.files.fetch_adapter(self.adapter, folder)
            stack.enter_context(engine.adapted(folder))
        return engine

    @contextmanager
    def _saving(self, worker: Worker) -> Iterator[Callable[[Reply], None]]:
        waiting: deque[Reply] = deque()
        ended = threading.Event()

        def save() -> None:
            done, last = 0, False
            while not last:
                last = ended.wait(SAVE_SECONDS)
                if replies := [waiting.popleft() for _ in range(len(waiting))]:
                    worker.files.post(self._rows(replies))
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

    def _rows(self, replies: list[Reply]) -> Tables:
        tables: Tables = {"replies": [], "failures": []}
        for reply in replies:
            row = asdict(reply) | {"generator_id": self.generator_id, "status": reply.status.value}
            error = row.pop("error")
            if reply.status == Status.FAILED:
                tables["failures"].append({"id": reply.id, "error": error})
            else:
                tables["replies"].append(row)
        return tables
