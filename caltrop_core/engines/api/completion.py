"""The parts of an OpenAI chat completion that we read. LiteLLM gives every provider's reply this form."""

import json
from typing import Any, Self

from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt, model_validator

from caltrop_core.endings import Status, status_of
from caltrop_core.engines.api.faults import Fault
from caltrop_core.text.reasoning import split_reasoning


def _at(*places: str) -> Any:
    """An optional field, from the first of these dotted paths that is there."""
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*place.split(".")) for place in places)))


class Called(BaseModel):
    name: str
    arguments: str | dict[str, Any] | None = None


class Call(BaseModel):
    id: str | None = None
    function: Called


class Part(BaseModel):
    text: object = _at("text", "summary")
    thinking: "str | list[Part] | None" = None


def _joined(parts: str | list[Part] | None) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(part.text for part in parts or () if isinstance(part.text, str))


class Said(BaseModel):
    content: str | list[Part] | None = None
    refusal: str | None = None
    tool_calls: list[Call] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Part] | None = None


class Choice(BaseModel):
    message: Said = Said()
    # On the Completions API.
    text: object = None
    finish_reason: str | None = None
    # The provider's own word, where LiteLLM or a router has put OpenAI's in its place.
    native_finish_reason: str | None = _at(
        "native_finish_reason", "provider_specific_fields.native_finish_reason"
    )


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    cached_tokens: NonNegativeInt | None = _at(
        "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"
    )
    reasoning_tokens: NonNegativeInt | None = _at("completion_tokens_details.reasoning_tokens")

    @model_validator(mode="after")
    def _count_reasoning(self) -> Self:
        """Google and xAI charge for it, but count it only in the total."""
        if self.prompt_tokens is not None and self.completion_tokens is not None:
            apart = max(0, (self.total_tokens or 0) - self.prompt_tokens - self.completion_tokens)
            self.completion_tokens += apart
            self.reasoning_tokens = self.reasoning_tokens or apart
        return self


class _Body(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    model: object = None
    system_fingerprint: object = None


class Completion:
    def __init__(self, body: object) -> None:
        parsed = _Body.model_validate(body)
        choice, said, self.usage = parsed.choices[0], parsed.choices[0].message, parsed.usage or Usage()
        self.body, self.plain_text = body, choice.text if isinstance(choice.text, str) else ""
        self.served_by, self.fingerprint = (
            name if isinstance(name, str) else "" for name in (parsed.model, parsed.system_fingerprint)
        )
        self.calls, self.text = said.tool_calls or [], _joined(said.content) or said.refusal or ""
        inline, answer = split_reasoning(self.text)
        self.text = answer if inline else self.text
        in_parts = (
            "".join(_joined(part.thinking) for part in said.content) if isinstance(said.content, list) else ""
        )
        self.reasoning = (
            said.reasoning_content or said.reasoning or _joined(said.reasoning_details) or in_parts or inline
        )
        # A word that LiteLLM or a router does not know, it turns into "stop".
        is_stop = status_of(choice.finish_reason, has_content=True) == Status.OK
        reason = choice.native_finish_reason if is_stop else choice.finish_reason
        has_content = bool(answer.strip() or self.calls)
        self.status = Status.REFUSED if said.refusal else status_of(reason, has_content=has_content)
        cut_before_answer = self.status == Status.TRUNCATED and not has_content
        self.shows_reasoning = bool(
            self.reasoning.strip() or self.usage.reasoning_tokens or cut_before_answer
        )


Outcome = Completion | Fault


def outcome_of(body: Any, status: int = 200) -> Outcome:
    """From a response's JSON."""
    if status == 200:
        try:
            return Completion(body)
        except ValueError:
            pass
    match body:
        # OpenRouter has sent its 200 by the time that its provider fails.
        case {"error": {"code": int(code)}} if status == 200 and 400 <= code < 600:
            status = code
    if status == 200:
        return Fault("the response is not a chat completion", said=json.dumps(body, default=str))
    return Fault(said=json.dumps(body), status=status)


def translated(litellms: dict[str, Any], original: dict[str, Any]) -> Outcome:
    """LiteLLM's translation of a response, with what that loses."""
    litellms |= {name: original.get(name) for name in ("prompt_logprobs", "system_fingerprint")}
    # Where the provider names no model, LiteLLM fills in the one that was asked for.
    litellms["model"] = original.get("model") or original.get("modelVersion")
    for choice in litellms.get("choices", [])[:1]:
        match original:
            case {"choices": [{"message": dict(message)} as own, *_]}:
                lost = ("refusal", "reasoning", "reasoning_details")
                choice["message"] |= {name: message[name] for name in lost if name in message}
                choice |= {
                    name: own[name] for name in ("finish_reason", "native_finish_reason") if own.get(name)
                }
            # Anthropic's, Bedrock's, Cohere's and Ollama's.
            case (
                {"stop_reason": str(word)}
                | {"stopReason": str(word)}
                | {"finish_reason": str(word)}
                | {"done_reason": str(word)}
            ):
                choice["native_finish_reason"] = word
    return outcome_of(litellms)


def batch_outcome(row: dict[str, Any]) -> Outcome:
    """From a row of OpenAI's batch output."""
    match row:
        case {"response": {"status_code": int(status), "body": body}}:
            return outcome_of(body, status)
        case {"response": {"body": body}}:
            return outcome_of(body)
    return Fault("the batch gave no reply", said=json.dumps(row.get("error")))
