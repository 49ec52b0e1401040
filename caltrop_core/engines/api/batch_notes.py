"""What the store remembers of each batch that may have been paid for, until its replies are saved."""

import time
import uuid
from collections.abc import Collection

from pydantic import BaseModel, Field

from caltrop_core.engines.api.dialect import Settings
from caltrop_core.store.files import Files

# How long both providers keep a batch's results.
KEPT_SECONDS = 29 * 24 * 3600


class BatchNote(BaseModel):
    name: str = Field(default_factory=lambda: f"{time.time_ns()}-{uuid.uuid4().hex}")
    started: float = Field(default_factory=time.time)
    size: int
    # A note is written before its batch is created, so that none goes unnoted.
    batch_id: str | None = None
    # By request: how it was sent, and what its earlier attempts cost.
    requests: dict[str, tuple[Settings, float]]


class BatchNotes:
    def __init__(self, files: Files, folder: str) -> None:
        self._files, self._folder, self.place = files, folder, f"{files.url}/{folder}"

    def read(self) -> list[BatchNote]:
        """The oldest first."""
        return [BatchNote.model_validate_json(content) for _, content in self._files.contents(self._folder)]

    def write(self, note: BatchNote) -> None:
        self._files.write(self._folder, f"{note.name}.json", note.model_dump_json().encode())

    def drop(self, note: BatchNote) -> None:
        self._files.delete(self._folder, f"{note.name}.json")

    def strike(self, request_ids: Collection[str]) -> None:
        for note in self.read():
            left = {name: sent for name, sent in note.requests.items() if name not in request_ids}
            if not left or note.started < time.time() - 2 * KEPT_SECONDS:
                self.drop(note)
            elif len(left) < len(note.requests):
                self.write(note.model_copy(update={"requests": left}))
