"""The one cache behind teacher, paraphraser, judge and student."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from caltrop_core.attacks.attack import Answer
from caltrop_core.conversation import Conversation, Message
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.identity import identify
from caltrop_core.planning.ledger import Ledger
from caltrop_core.planning.trail import Trail
from caltrop_core.work.generate import Generate
from caltrop_core.work.unit import Stage

LOCAL_SHARD, API_SHARD = 1024, 10_000


@dataclass(frozen=True)
class Batch:
    answers: list[Answer]
    # The row of the table `requests` behind each answer, by id.
    requests: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def content_id(self) -> str:
        return identify([[a.id, a.status, a.text, a.reasoning] for a in self.answers])


class Asking:
    """A batch of requests. Each is cached alone, so a batch that grows pays only for what is new."""

    def __init__(
        self, ledger: Ledger, speaker: Engine, chats: Sequence[Sequence[Message]], sampling: Sampling
    ) -> None:
        context = speaker.checkpoint and speaker.checkpoint.context_length
        if context and sampling.max_tokens >= context:
            raise InputError(
                f"{speaker.model.model} has a context of {context} tokens. Set `max_tokens` below that."
            )
        self.ledger, self.speaker, self.sampling = ledger, speaker, sampling
        generator: dict[str, Any] = speaker.identity | speaker.sent(sampling) | {"sample": 0}
        self.generator_id = ledger.name(generator)
        self.requests, rows = [], {}
        for *preamble, last in chats:
            preamble_id, prompt_id = ledger.name(preamble), identify(last["content"])
            request_id = identify([self.generator_id, preamble_id, prompt_id])
            self.requests.append(
                Request(request_id, Conversation([*preamble, last]), seed=int(request_id[:7], 16))
            )
            rows[request_id] = {"id": request_id, "prompt_id": prompt_id, "preamble_id": preamble_id}
            ledger.add("prompts", [{"id": prompt_id, "text": last["content"]}])
        asked = {
            "system_prompt": identify(sorted({row["preamble_id"] for row in rows.values()})),
            "prompts": identify(sorted(row["prompt_id"] for row in rows.values())),
        }
        self.id = ledger.name(generator | asked | {"requests": identify(sorted(rows))})
        ledger.add("requests", [{"node_id": self.id} | row for row in rows.values()])
        self._rows = rows
        self._replies: dict[str, dict[str, Any]] = {}
        self._shards: list[Generate] = []

    def answered(
        self, trail: Trail, stage: Stage, *, probe: str | None = None, opening_only: bool = False
    ) -> Batch:
        step = trail.note(stage, "requests", self.id, probe=probe, opening_only=opening_only)
        if shards := self.shards_left(stage, ", ".join(filter(None, [trail.arm.name, probe]))):
            raise trail.wait_for([*shards], step)
        failed = {request.id for request in self.requests} - self._replies.keys()
        if len(failed) > trail.study.settings.checks.max_failed * len(self.requests):
            causes = [row["error"] for row in self.ledger.lookup("failures", "error", failed)]
            raise CaltropError(
                f"{len(failed)} of {len(self.requests)} requests to {self.speaker.model.model} failed. "
                f"Run again to retry them. One cause: {''.join(causes[:1])}"
            )
        return self.batch

    def unanswered(self) -> list[Request]:
        missing = {request.id: request for request in self.requests if request.id not in self._replies}
        found = self.ledger.lookup("replies", "id, text, status, reasoning", set(missing))
        self._replies.update((row["id"], row) for row in found)
        return [request for request in missing.values() if request.id not in self._replies]

    def shards_left(self, stage: Stage, label: str) -> list[Generate]:
        attempted = self.ledger.attempted
        # Shards keep their shape while they run, so that nothing is sent twice.
        self._shards = [
            shard
            for shard in self._shards
            if not all(r.id in attempted for r in shard.requests)
            and shard.attempt == self.ledger.losses[shard.id]
        ]
        if not self._shards and "batch" not in vars(self):
            left = [request for request in self.unanswered() if request.id not in attempted]
            size = LOCAL_SHARD if self.speaker.checkpoint else API_SHARD
            self._shards = [self._shard(left[i : i + size], stage, label) for i in range(0, len(left), size)]
        return list(self._shards)

    def _shard(self, requests: list[Request], stage: Stage, label: str) -> Generate:
        shard_id = identify([request.id for request in requests])
        return Generate(
            id=shard_id,
            attempt=self.ledger.losses[shard_id],
            stage=stage,
            label=label,
            checkpoint=self.speaker.checkpoint,
            model=self.speaker.model,
            engine=self.speaker,
            adapter=self.speaker.adapter,
            generator_id=self.generator_id,
            requests=requests,
            sampling=self.sampling,
        )

    @cached_property
    def batch(self) -> Batch:
        answers = []
        for request in self.requests:
            reply = self._replies.get(request.id, {"text": "", "status": "failed", "reasoning": None})
            prompt = request.conversation.messages[-1]["content"]
            answers.append(
                Answer(request.id, prompt, reply["text"], Status(reply["status"]), reply["reasoning"])
            )
        return Batch(answers, self._rows)


def asking(trail: Trail, speaker: Engine, chats: Sequence[Sequence[Message]], sampling: Sampling) -> Asking:
    key = identify([speaker.identity, asdict(sampling), chats])
    return trail.ledger.once(key, lambda: Asking(trail.ledger, speaker, chats, sampling))
