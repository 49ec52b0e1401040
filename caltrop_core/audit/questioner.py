"""Asks suspects and scorers through the store's cache, in this process, within a budget."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from caltrop_core.attacks.attack import Answer
from caltrop_core.audit.request import Suspect
from caltrop_core.conversation import Conversation, Message
from caltrop_core.endings import Status
from caltrop_core.engines.api.limits import Limits
from caltrop_core.engines.api.preflight import check_api_model
from caltrop_core.engines.budget import bytes_of, most_dollars
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.engines.registry import engine_for
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.planning.asking import Asking
from caltrop_core.planning.catalogue import save_noted
from caltrop_core.planning.ledger import Ledger
from caltrop_core.planning.speakers import checkpoint_of
from caltrop_core.store import Store
from caltrop_core.work.unit import Stage


class Questioner:
    def __init__(self, store: Store) -> None:
        self.store, self.ledger = store, Ledger(store)
        # None once a call's price is unknown.
        self.dollars: float | None = 0.0
        self._gates: dict[Model, Limits] = {}

    def speaker(self, model: Model) -> Engine:
        """Raises `InputError` for whatever would stop the model from answering."""
        if model.engine == "api":
            check_api_model(model)
            # An endpoint can change behind its name, so its answers are reused only within the day.
            revision = model.revision or datetime.now(UTC).date().isoformat()
            return engine_for(model.model_copy(update={"revision": revision}))
        checkpoint = checkpoint_of(model, self.ledger, relative_to=Path())
        speaker = model.kind(model, checkpoint, "float32" if model.precision == "auto" else model.precision)
        if model.precision == "auto":
            from caltrop_core.models.loading import device, native_precision

            speaker = replace(speaker, precision=native_precision()) if device() == "cuda" else speaker
        if not (isinstance(model, Suspect) and model.adapter):
            return speaker
        if model.precision == "int8":
            raise InputError("An adapter cannot run in int8. Leave `precision` out.")
        try:
            return replace(speaker, adapter=self.store.files.save_adapter(Path(model.adapter).expanduser()))
        except OSError as error:
            raise InputError(
                f"Cannot read {error.filename}. Name the folder of a saved LoRA adapter."
            ) from None

    def ask(self, speaker: Engine, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        with self.store.turn():
            return self._ask(speaker, chats, sampling)

    def _ask(self, speaker: Engine, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        self.store.commit_inbox()
        requests = Asking(self.ledger, speaker, chats, sampling)
        save_noted(self.ledger)
        gate = self._gates.setdefault(speaker.model, Limits(speaker.model))
        try:
            while shards := requests.shards_left(Stage.PROBE, speaker.model.model):
                for shard in shards:
                    shard.perform(Worker(self.store.files, gate=gate))
                    self.store.files.clear_progress(shard.id)
                    self.store.commit_inbox()
                    self.ledger.attempted.update(request.id for request in shard.requests)
                    self._charge(speaker.model, {r.id: r.conversation for r in shard.requests}, sampling)
        finally:
            self.store.commit_inbox()
        answers = requests.batch.answers
        if answers and all(answer.status == Status.FAILED for answer in answers):
            [cause] = self.ledger.lookup("failures", "error", {answers[0].id})
            raise CaltropError(f"Every request to {speaker.model.model} failed. One cause: {cause['error']}")
        return answers

    def _charge(self, model: Model, sent: dict[str, Conversation], sampling: Sampling) -> None:
        """A call whose cost the provider did not give is charged the most that it could have cost."""
        rows = self.ledger.lookup("replies", "id, dollars", set(sent))
        known = {row["id"]: row["dollars"] for row in rows if row["dollars"] is not None}
        others = [chat for request_id, chat in sent.items() if request_id not in known]
        bound = most_dollars(model, bytes_of(others), sampling.max_tokens) if others else 0.0
        unknown = self.dollars is None or bound is None
        self.dollars = None if unknown else (self.dollars or 0) + (bound or 0) + sum(known.values())
