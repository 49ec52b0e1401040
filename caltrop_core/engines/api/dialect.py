"""Builds a shard's request bodies and reads what comes back, for direct calls, batches and files alike.

It learns as it goes which settings the model refuses, and whether it reasons.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from caltrop_core.conversation import Function, Message, ToolCall
from caltrop_core.endings import Status
from caltrop_core.engines.api import settings as known
from caltrop_core.engines.api.completion import Completion, Outcome
from caltrop_core.engines.api.faults import Fault
from caltrop_core.engines.api.redaction import Redactor, text_of
from caltrop_core.engines.budget import bytes_of, most_at
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.errors import CaltropError

# Some providers take only a signed 32-bit seed.
SEEDS = 2**31
LEAST_REASONING_TOKENS = 128
SLOW_TOKENS_A_SECOND = 25
MAX_NAME_CHARS = 200
# Where a provider wants an earlier turn's reasoning. The others refuse it or ignore it.
_REASONING_FIELDS = {
    "deepseek": "reasoning_content",
    "moonshot": "reasoning_content",
    "openrouter": "reasoning",
}
_LIMITS = ("max_tokens", "max_completion_tokens")

# What one attempt is sent with: a limit, and those of temperature, top_p and seed that the model takes.
Settings = dict[str, Any]


def limit_of(settings: Settings) -> int:
    return int(next(settings[name] for name in _LIMITS if name in settings))


def settings_in(body: dict[str, Any]) -> Settings:
    return {name: body[name] for name in (*_LIMITS, "temperature", "top_p", "seed") if name in body}


class Dialect:
    # If not, it is for the Completions API.
    is_chat = True

    def __init__(self, engine: Engine, sampling: Sampling, credentials: Iterable[str] = ()) -> None:
        self.model, self._price, self._sampling = engine.model, engine.price, sampling
        self._provider, self._name = known.named(self.model)
        self._planned, self._redact = engine.sent(sampling), Redactor(credentials)
        self._reasons = known.known_to_reason(self.model)
        self._roomy = known.limit_with_reasoning(self.model, sampling)
        seeded = known.goes_untranslated(self.model) or known.supports(self.model, "seed")
        self._refused = set() if seeded else {"seed"}
        self._words = cache(lambda items: known.in_providers_words(self.model, dict(items)) or dict(items))
        # By request: a lower limit where the context has no room, and what its attempts have cost.
        self._limits: dict[str, int] = {}
        self.spent: defaultdict[str, float] = defaultdict(float)

    def settings(self, request: Request) -> Settings:
        """For its next attempt."""
        limit = self._limit(request)
        wanted = known.without_defaults(self._planned) | {"max_tokens": limit, "seed": request.seed % SEEDS}
        wanted |= {"max_completion_tokens": limit} if "max_tokens" in self._refused else {}
        return {name: value for name, value in wanted.items() if name not in self._refused}

    def _limit(self, request: Request) -> int:
        return self._limits.get(request.id, self._roomy) if self._reasons else self._sampling.max_tokens

    def chat(self, request: Request) -> dict[str, Any]:
        """The messages and tools, as a copy, because LiteLLM edits them in place."""
        messages, tools = map(self._message, request.conversation.messages), request.conversation.tools
        return dict(
            json.loads(json.dumps({"messages": list(messages)} | ({"tools": tools} if tools else {})))
        )

    def _message(self, message: Message) -> dict[str, Any]:
        sent = dict(message)
        if (reasoning := sent.pop("reasoning", None)) and self._provider in _REASONING_FIELDS:
            sent[_REASONING_FIELDS[self._provider]] = reasoning
        return sent | {"content": None} if sent.get("tool_calls") and not sent["content"] else sent

    def body(self, request: Request, settings: Settings) -> dict[str, Any]:
        """In OpenAI's form."""
        seed = {"seed": settings["seed"]} if "seed" in settings else {}
        words = self._words(tuple(item for item in settings.items() if item[0] != "seed"))
        return {"model": self._name} | self.chat(request) | words | seed

    def batch_row(self, request: Request, settings: Settings) -> dict[str, Any]:
        body = self.body(request, settings)
        return {"custom_id": request.id, "method": "POST", "url": "/v1/chat/completions", "body": body}

    def timeout(self, settings: Settings) -> float:
        return self.model.timeout + (limit_of(settings) - self._sampling.max_tokens) / SLOW_TOKENS_A_SECOND

    def most_dollars(self, request: Request, settings: Settings) -> float:
        return (
            most_at(self._price, bytes_of([request.conversation]), limit_of(settings)) if self._price else 0.0
        )

    def dollars(self, outcome: Outcome) -> float | None:
        """None if it is unknown. A request that got no refusal, as on a time-out, may have been charged."""
        if isinstance(outcome, Fault):
            return 0.0 if outcome.is_free else None
        usage = outcome.usage
        if not self._price or usage.prompt_tokens is None or usage.completion_tokens is None:
            return None
        return self._price.of(usage.prompt_tokens, usage.completion_tokens, cached=usage.cached_tokens or 0)

    def read(
        self, request: Request, settings: Settings, outcome: Outcome, seconds: float = 0.0
    ) -> Reply | Fault | None:
        """The reply, or the fault in its way, or None to ask again with the settings now learned."""
        if isinstance(outcome, Fault):
            outcome.asked = outcome.asked or text_of([request.conversation])
            if self._learn(request, settings, outcome):
                return None
            return Reply(request.id, "", Status.REFUSED, seconds=seconds) if outcome.filtered else outcome
        self._reasons |= outcome.shows_reasoning
        self.spent[request.id] += self.dollars(outcome) or 0.0
        if outcome.status == Status.FAILED:
            return Fault("the server broke off in mid-reply")
        if outcome.status == Status.TRUNCATED and limit_of(self.settings(request)) > limit_of(settings):
            return None
        return self._reply(request, settings, outcome, seconds)

    def _learn(self, request: Request, settings: Settings, fault: Fault) -> bool:
        if fault.too_many_tokens:
            room = limit_of(settings) - self._sampling.max_tokens
            self._limits[request.id] = self._sampling.max_tokens + room // 2 * (
                room // 2 >= LEAST_REASONING_TOKENS
            )
            return room > 0
        # Where a model takes only one of the first two, the temperature stays.
        for name in ("top_p", "temperature", "seed", "max_tokens"):
            has_substitute = name != "max_tokens" or "max_completion_tokens" in fault.said
            if name in settings and has_substitute and fault.refuses(name):
                self._refused.add(name)
                return True
        return False

    def _reply(self, request: Request, settings: Settings, completion: Completion, seconds: float) -> Reply:
        clean, spent, calls = self._redact.reply, self.spent.pop(request.id), []
        for number, call in enumerate(completion.calls):
            given = call.function.arguments or {}
            arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            function = Function(name=clean(call.function.name), arguments=clean(arguments))
            calls.append(ToolCall(id=clean(call.id or f"call_{number}"), type="function", function=function))
        left_out = known.without_defaults(self._planned).keys() - settings.keys()
        sent = {name: value for name, value in self._planned.items() if name not in left_out}
        sent["max_tokens"] = limit_of(settings)
        return Reply(
            request.id,
            clean(completion.text),
            completion.status,
            reasoning=clean(completion.reasoning) or None,
            prompt_tokens=completion.usage.prompt_tokens,
            completion_tokens=completion.usage.completion_tokens,
            dollars=None if self.dollars(completion) is None else spent,
            seconds=seconds,
            tool_calls=tuple(calls),
            sent=None if sent == self._planned else sent,
            served_by=clean(completion.served_by)[:MAX_NAME_CHARS] or None,
            fingerprint=clean(completion.fingerprint)[:MAX_NAME_CHARS] or None,
        )

    def cause(self, fault: Fault) -> str:
        return self._redact.error(fault)

    def failed(self, request: Request, fault: Fault, seconds: float = 0.0) -> Reply:
        return Reply(request.id, "", Status.FAILED, seconds=seconds, error=self.cause(fault))

    def unusable(self, fault: Fault, kind: type[CaltropError], advice: str) -> CaltropError:
        return kind(f"{self.model.model} cannot be used ({self.cause(fault)}). {advice}")
