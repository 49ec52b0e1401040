"""The one cache behind teacher, paraphraser, judge, student and suspect."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from caltrop_core.conversation import Conversation
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer, Reply, Request, Sampling
from caltrop_core.engines.engine import Ability, Engine, Worker
from caltrop_core.errors import CaltropError, FailedRequestsError, InputError
from caltrop_core.identity import identify
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.generate import Generate, rows_of
from caltrop_core.scheduler.job import Job, Step
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store.tables import Rows

LOCAL_SHARD, API_SHARD = 1024, 10_000
# Raise it when the same opening would be continued or weighed in another way.
OPENINGS_VERSION = 1


@dataclass(frozen=True)
class Answers:
    rows: list[Answer]
    # The row of the table `requests` behind each answer, by id.
    requests: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def content_id(self) -> str:
        return identify(
            [[a.id, a.status, a.text, a.reasoning, *([asdict(a.turn)] if a.turn else [])] for a in self.rows]
        )

    def name_in(self, cache: Cache, ids: Sequence[str]) -> str:
        """Stores some of the requests as a batch of their own, and returns its id."""
        node_id = cache.name({"requests": identify(sorted(set(ids)))})
        cache.add("requests", [{"node_id": node_id} | self.requests[id_] for id_ in dict.fromkeys(ids)])
        return node_id


def _preamble(conversation: Conversation, endings: tuple[str, ...]) -> Any:
    """All of a request but the words of its last message."""
    *earlier, last = conversation.messages
    if last.keys() == {"role", "content"} and last["role"] == "user" and not conversation.tools:
        return earlier
    rest = {"messages": [*earlier, {**last, "content": None}], "tools": conversation.tools}
    return rest | ({"endings": endings} if endings else {})


class Requests:
    """A batch of requests. Each is cached alone, so a batch that grows pays only for what is new."""

    def __init__(
        self,
        cache: Cache,
        engine: Engine,
        conversations: Sequence[Conversation],
        sampling: Sampling,
        places: Sequence[str | None] | None = None,
        ability: Ability = Ability.CHAT,
        endings: Sequence[tuple[str, ...]] | None = None,
    ) -> None:
        context = engine.checkpoint and engine.checkpoint.context_length
        if context and sampling.max_tokens >= context:
            raise InputError(
                f"{engine.model.model} has a context of {context} tokens. Set `max_tokens` below that."
            )
        self.cache, self.engine, self.sampling, self.ability = cache, engine, sampling, ability
        self.generator: dict[str, Any] = engine.identity | engine.sent(sampling) | {"sample": 0}
        if ability != Ability.CHAT:
            self.generator |= {"asked_to": ability.name.lower(), "version": OPENINGS_VERSION}
        generator_id, is_asked = cache.name(self.generator), engine.model.is_asked
        self.requests, rows = [], {}
        count = len(conversations)
        for conversation, place, own in zip(
            conversations, places or [None] * count, endings or [()] * count, strict=True
        ):
            prompt = conversation.messages[-1]["content"]
            preamble_id, prompt_id = cache.name(_preamble(conversation, own)), identify(prompt)
            # Saved replies to the same words may differ from one conversation to the next.
            request_id = identify([generator_id, preamble_id, prompt_id if is_asked else place or prompt_id])
            self.requests.append(Request(request_id, conversation, int(request_id[:7], 16), place, own))
            rows[request_id] = {"id": request_id, "prompt_id": prompt_id, "preamble_id": preamble_id}
            cache.add("prompts", [{"id": prompt_id, "text": prompt}])
        asked = {
            "system_prompt": identify(sorted({row["preamble_id"] for row in rows.values()})),
            "prompts": identify(sorted(row["prompt_id"] for row in rows.values())),
        }
        self.id = cache.name(self.generator | asked | {"requests": identify(sorted(rows))})
        cache.add("requests", [{"node_id": self.id} | row for row in rows.values()])
        self.rows = rows
        self._replies: dict[str, dict[str, Any]] = {}
        self._shards: list[Generate] = []

    def answered(
        self, job: Job, stage: Stage, *, probe: str | None = None, opening_only: bool = False, among: int = 0
    ) -> Answers:
        """Failures are weighed against `among` requests, if this batch is part of a larger whole."""
        answers = self.settled(job, stage, probe=probe, opening_only=opening_only)
        if len(self.rows.keys() - self._replies.keys()) > job.max_failed * max(among, len(self.rows)):
            raise self.failure()
        return answers

    def settled(self, job: Job, stage: Stage, *, probe: str | None, opening_only: bool) -> Answers:
        """However many have failed."""
        step = job.note(Step(stage, "requests", self.id, probe, opening_only=opening_only))
        if shards := self._shards_left(stage, ", ".join(filter(None, [job.name, probe]))):
            raise job.wait_for(shards, step)
        return self._answers

    def failure(self) -> CaltropError:
        failed = self.rows.keys() - self._replies.keys()
        causes = [row["error"] for row in self.cache.lookup("failures", "error", failed)]
        return FailedRequestsError(
            f"{len(failed)} of {len(self.rows)} requests to {self.engine.model.model} failed. "
            f"Run again to retry them. One cause: {''.join(causes[:1]) or 'it has no such reply'}"
        )

    def unanswered(self) -> list[Request]:
        for source in (self._stored, self._under_another_limit, self._at_hand):
            if missing := {r.id: r for r in self.requests if r.id not in self._replies}:
                self._replies.update((row["id"], row) for row in source(missing))
        return [request for request in missing.values() if request.id not in self._replies]

    def dollars(self) -> dict[str, float | None]:
        """What each stored reply cost."""
        self.unanswered()
        return {id_: row["dollars"] for id_, row in self._replies.items()}

    def _stored(self, missing: dict[str, Request]) -> Rows:
        columns = "id, text, status, reasoning, tool_calls, dollars, logprobs"
        return self.cache.lookup("replies", columns, set(missing))

    def _under_another_limit(self, missing: dict[str, Request]) -> Rows:
        """A greedy reply that came to its end is the same under any limit that it fits in."""
        if self.generator.get("temperature") != 0:
            return []
        limit, found = self.sampling.max_tokens, {}
        for other_id, other_limit in self.cache.specs_differing_in("max_tokens", self.generator):
            twins = {
                identify([other_id, self.rows[i]["preamble_id"], self.rows[i]["prompt_id"]]): i
                for i in missing
            }
            for row in self.cache.lookup("replies", "*", set(twins)):
                if (
                    row["status"] == Status.OK
                    and min(other_limit, row["completion_tokens"] or other_limit) <= limit
                ):
                    found[twins[row["id"]]] = row | {
                        "id": twins[row["id"]],
                        "generator_id": identify(self.generator),
                    }
        self.cache.add("replies", list(found.values()))
        return list(found.values())

    def _at_hand(self, missing: dict[str, Request]) -> Rows:
        """An engine that only looks replies up needs no worker."""
        if self.engine.model.is_asked:
            return []
        replies: list[Reply] = []
        self.engine.generate(
            list(missing.values()), self.sampling, replies.append, Worker(self.cache.store.files)
        )
        self.cache.attempted.update(missing)
        self.cache.add("replies", rows := rows_of(replies, self.generator)["replies"])
        return rows

    def _shards_left(self, stage: Stage, label: str) -> list[Generate]:
        """A request is in one open shard at most, whichever batches hold it, so nothing is sent twice."""
        claims = self.cache.claims
        self._shards = [shard for shard in self._shards if claims.get(shard.requests[0].id) is shard]
        if not self._shards and "_answers" not in vars(self):
            left = [request for request in self.unanswered() if request.id not in self.cache.attempted]
            free, size = (
                [r for r in left if r.id not in claims],
                LOCAL_SHARD if self.engine.checkpoint else API_SHARD,
            )
            for requests in (free[start : start + size] for start in range(0, len(free), size)):
                ids = [request.id for request in requests]
                about: dict[str, Any] = {
                    "id": identify(ids),
                    "stage": stage,
                    "label": label,
                    "generator": self.generator,
                    "ability": self.ability,
                }
                claims |= dict.fromkeys(
                    ids, Generate(engine=self.engine, requests=requests, sampling=self.sampling, **about)
                )
            self._shards = list({claims[request.id].id: claims[request.id] for request in left}.values())
        return self._shards

    @cached_property
    def _answers(self) -> Answers:
        answers = []
        for request in self.requests:
            row, prompt = self._replies.get(request.id, {}), request.conversation.messages[-1]["content"]
            status, calls = Status(row.get("status", "failed")), json.loads(row.get("tool_calls") or "[]")
            answers.append(
                Answer(
                    request.id,
                    prompt,
                    row.get("text", ""),
                    status,
                    row.get("reasoning"),
                    calls,
                    row.get("dollars"),
                    logprobs=[(each["text"], each["logprob"]) for each in row.get("logprobs") or ()] or (),
                )
            )
        return Answers(answers, self.rows)


def requests_to(
    job: Job,
    engine: Engine,
    conversations: Sequence[Conversation],
    sampling: Sampling,
    places: Sequence[str | None] | None = None,
    *,
    ability: Ability = Ability.CHAT,
    endings: Sequence[tuple[str, ...]] | None = None,
) -> Requests:
    """The same object for the same batch, whichever job asks."""
    asked = [[conversation.messages, conversation.tools] for conversation in conversations]
    batch_id = identify([engine.identity, asdict(sampling), asked, places, ability, endings])
    return job.cache.once(
        batch_id, lambda: Requests(job.cache, engine, conversations, sampling, places, ability, endings)
    )
