"""Asks a model for a shard of replies, and saves each within moments of its end."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import partial

from caltrop_core.engines.chat import Generator, Reply, Request, Sampling, Status
from caltrop_core.engines.config import Precision
from caltrop_core.keys.green_list import GreenList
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
    green: GreenList | None = None
    # How often a shard of these requests was lost before. A lost one is made anew, of what is unanswered.
    attempt: int = 0

    @property
    def size(self) -> int:
        return len(self.requests)

    def perform(self, worker: Worker) -> None:
        with ExitStack() as stack:
            generate = self._generator(worker, stack)
            generate(self.requests, self.sampling, stack.enter_context(self._saving(worker)))

    def _generator(self, worker: Worker, stack: ExitStack) -> Generator:
        if self.api:
            from caltrop_core.engines.api.engine import ApiEngine

            return ApiEngine(self.api, gate=worker.gate, budget=worker.budget).generate
        assert self.checkpoint
        folder = stack.enter_context(worker.files.fetched_adapter(self.adapter))
        if self.model and self.model.engine == "vllm":
            rank = json.loads((folder / "adapter_config.json").read_bytes())["r"] if folder else 0
            gpus = worker.gpus or self.model.gpus or 1
            served = warm.vllm_engine(self.checkpoint, self.precision, gpus=gpus, rank=rank)
            if folder and self.adapter:
                stack.enter_context(served.adapted(folder, content_id=self.adapter))
            return served.generate
        engine = warm.local_engine(self.checkpoint, self.precision)
        if folder:
            stack.enter_context(engine.adapted(folder))
        if self.green:
            from caltrop_core.engines.local.green_bias import favouring

            return partial(engine.generate, processors=[favouring(self.green)])
        return engine.generate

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
