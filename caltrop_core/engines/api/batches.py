"""Sees a shard's requests through a provider's batch API, taking up the batches that an earlier run left."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any, TypeVar

from caltrop_core.engines.api.batch_apis import WHOLE_BATCH, batch_api
from caltrop_core.engines.api.batch_notes import KEPT_SECONDS, BatchNote, BatchNotes
from caltrop_core.engines.api.completion import Outcome
from caltrop_core.engines.api.dialect import Dialect
from caltrop_core.engines.api.faults import MAX_PAUSE_SECONDS, Fault
from caltrop_core.engines.api.redaction import text_of
from caltrop_core.engines.api.transport import fault_of
from caltrop_core.engines.budget import Reservations
from caltrop_core.engines.chat import Reply, Request
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError

FIRST_POLL_SECONDS, MAX_POLL_SECONDS = 1.0, 60.0
# Kept free in a batch, for what surrounds its rows.
_WRAPPING_BYTES = 100

T = TypeVar("T")


class Batches:
    def __init__(self, dialect: Dialect, worker: Worker, notes: BatchNotes) -> None:
        self._dialect, self._model, self._notes, self._api = dialect, dialect.model, notes, batch_api(dialect)
        self._reserved = Reservations(worker.budget, patience=self._model.timeout)
        self._unsent: dict[str, Request] = {}
        # Each batch that is awaited, with those of its requests that are this shard's.
        self._open: dict[str, tuple[BatchNote, list[Request]]] = {}
        self._inherited: set[str] = set()
        self._failures = Counter[str]()
        self._faults_in_a_row = Counter[object]()
        # How many requests the account's queue has room for, once it has turned a batch away.
        self._room: int | None = None

    async def run(self, requests: Sequence[Request], keep: Callable[[Reply], None]) -> None:
        self._requests, self._keep, self._unsent = (
            requests,
            keep,
            {request.id: request for request in requests},
        )
        for note in reversed(self._notes.read()):
            if ours := [self._unsent.pop(name) for name in note.requests if name in self._unsent]:
                self._open[note.name] = note, ours
                self._inherited.add(note.name)
                self._dialect.spent.update({request.id: note.requests[request.id][1] for request in ours})
        pause = FIRST_POLL_SECONDS
        async with aclosing(self._reserved):
            while self._unsent or self._open:
                while self._unsent and not (self._room and self._open) and await self._submit():
                    pass
                await asyncio.sleep(pause)
                pause = min(2 * pause, MAX_POLL_SECONDS)
                for name, (note, ours) in list(self._open.items()):
                    if (outcomes := await self._outcomes(note, ours)) is not None:
                        del self._open[name]
                        await self._take(note, ours, outcomes)

    async def _submit(self) -> bool:
        """Creates a batch of as many requests as the cap and the provider allow. False if it could not."""
        ours, rows, sent, size = list[Request](), list[bytes](), {}, _WRAPPING_BYTES
        for request in self._unsent.values():
            settings = self._dialect.settings(request)
            row = json.dumps(self._api.row(request, settings)).encode()
            size += len(row) + 1
            if rows and (size > self._api.most_bytes or len(rows) == (self._room or self._api.most_requests)):
                break
            most = self._dialect.most_dollars(request, settings)
            if not (rows or self._open):
                await self._reserved.open(request.id, most)
            elif not await self._reserved.try_open(request.id, most):
                break
            ours.append(request)
            rows.append(row)
            sent[request.id] = settings, self._dialect.spent[request.id]
        if not rows:
            return False
        self._notes.write(note := BatchNote(size=len(rows), requests=sent))
        self._open[note.name] = note, [self._unsent.pop(request.id) for request in ours]
        # After a fault the batch may exist all the same, so it is looked for.
        if batch_id := await self._call(self._api.create, rows, note):
            note.batch_id = batch_id
            self._notes.write(note)
        return bool(batch_id)

    async def _outcomes(self, note: BatchNote, ours: list[Request]) -> dict[str, Outcome] | None:
        """None while the batch runs, or cannot be asked about."""
        found = [note.batch_id] if note.batch_id else await self._call(self._api.find, note)
        if found is None:
            return None
        others = (
            set()
            if note.batch_id
            else {other.batch_id for other in self._notes.read() if other.name != note.name}
        )
        outcomes: dict[str, Outcome] = {}
        if_gone = dict[str, Outcome]() if note.started < time.time() - KEPT_SECONDS else None
        for batch_id in (each for each in reversed(found) if each not in others):
            ended = await self._call(self._api.outcomes, batch_id, ours, if_gone=if_gone)
            if ended is None:
                return None
            outcomes |= ended
        return outcomes

    async def _take(self, note: BatchNote, ours: list[Request], outcomes: dict[str, Outcome]) -> None:
        whole = outcomes.get(WHOLE_BATCH) or Fault("the batch gave no reply")
        is_queue_full = False
        if isinstance(whole, Fault):
            whole.asked = text_of(request.conversation for request in ours)
            if is_queue_full := "token_limit_exceeded" in whole.said and (len(ours) > 1 or bool(self._open)):
                self._room = max(1, len(ours) // 2)
        stop = None
        for request in ours:
            outcome = outcomes.get(request.id, whole)
            result = self._dialect.read(request, note.requests[request.id][0], outcome)
            if isinstance(result, Fault) and note.name not in self._inherited and not is_queue_full:
                self._failures[request.id] += 1
                if remedy := result.remedy():
                    stop = stop or self._dialect.unusable(result, *remedy)
                elif not result.transient or self._failures[request.id] > self._model.retries:
                    result = self._dialect.failed(request, result)
            if isinstance(result, Reply):
                self._keep(result)
            else:
                self._unsent[request.id] = request
            # A batch charges only for replies.
            await self._reserved.close(
                request.id, 0 if isinstance(outcome, Fault) else self._dialect.dollars(outcome)
            )
        if stop:
            raise stop

    async def _call(
        self, call: Callable[..., T | None], *arguments: Any, if_gone: T | None = None
    ) -> T | None:
        """None after a fault that may pass."""
        try:
            result = await asyncio.to_thread(call, *arguments)
        except Exception as error:
            fault = fault_of(error)
        else:
            self._faults_in_a_row[call] = 0
            return result
        if fault.status == 404 and if_gone is not None:
            return if_gone
        self._faults_in_a_row[call] += 1
        if fault.transient and self._faults_in_a_row[call] <= self._model.retries:
            await asyncio.sleep(min(fault.retry_after, MAX_PAUSE_SECONDS))
            return None
        fault.asked = text_of(request.conversation for request in self._requests)
        kind, advice = fault.remedy() or (CaltropError, "Run again to go on.")
        raise self._dialect.unusable(fault, kind, f"{advice} Its batches are noted in {self._notes.place}.")
