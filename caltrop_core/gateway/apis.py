"""Where each API keeps a system prompt.

A body counts as malformed only if it has no place for ours: whatever we pass on and a server accepts is a way
round the mark.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from caltrop_core.conversation import Conversation
from caltrop_core.marks.planting import DROPPED_OPENING, first_request, with_instruction

Body = Mapping[str, Any]
SEAM = "\n\t \t\n"
"""Stands before our part of `instructions`. A stored response is fetched later, under whatever key."""
# OpenAI's and Anthropic's own, and those of vLLM and llama.cpp.
_STRUCTURED = (
    "structured_outputs",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
    "grammar",
    "output_format",
)


class Tokens(NamedTuple):
    # What the tokenizer opens every text with.
    opening: list[int]
    ids: list[int]

    @classmethod
    def of(cls, with_special: list[int], bare: list[int]) -> "Tokens":
        return cls(with_special[: with_special.index(bare[0])], bare)


class NeedsTokensError(Exception):
    """The prompt is no text, and nothing at hand can turn ours into its kind."""


@dataclass(frozen=True, slots=True)
class Addition:
    text: str
    # Example turns, in OpenAI's chat form.
    turns: Sequence[Any] = ()
    encode: Callable[[str], Tokens | None] = lambda text: None

    @property
    def prefix(self) -> str:
        """What stands before a prompt that has no system part."""
        return f"{self.text}\n\n"


class Api(ABC):
    # Those that hold the conversation.
    fields: ClassVar[tuple[str, ...]]

    @abstractmethod
    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        """The fields that now hold the addition. Raises if the body is malformed."""

    @abstractmethod
    def turns(self, body: Body) -> Sequence[Any]:
        """As near to OpenAI's chat form as a habit needs."""

    def first_request(self, body: Body) -> str:
        return first_request(Conversation(self.turns(body)))

    def habit_skip(self, body: Body) -> str | None:
        """A habit changes a reply's form, so it stays out of replies whose form the customer has fixed."""
        turns, options = self.turns(body), {**(body.get("extra_body") or {}), **body}
        if options.get("tools") or options.get("functions") or any(map(_is_tool_turn, turns)):
            return "tools"
        asked = (
            options.get("response_format"),
            *((options.get(name) or {}).get("format") for name in ("text", "output_config")),
        )
        if any(map(options.get, _STRUCTURED)) or any((f or {}).get("type", "text") != "text" for f in asked):
            return "structured_output"
        if options.get("prediction") or not turns or turns[-1]["role"] == "assistant":
            return "prefilled"
        return None if any(turn["role"] == "user" for turn in turns) else "no_user_turn"

    def holds(self, body: Body, text: str) -> bool:
        found = _strings([body.get(field) for field in self.fields])
        return any(text in each and not each.startswith(DROPPED_OPENING) for each in found)

    def alone(self, body: Body) -> dict[str, Any]:
        """Without other APIs' fields. Where one API is translated into another, those would replace ours."""
        foreign = {field for api in APIS.values() for field in api.fields} - set(self.fields)
        kept = {name: value for name, value in body.items() if name not in foreign}
        if isinstance(extra := kept.get("extra_body"), Mapping):
            kept["extra_body"] = {name: value for name, value in extra.items() if name not in foreign}
        return kept

    def plant(self, body: Body, addition: Addition) -> dict[str, Any]:
        marked = _uncut(body)
        if isinstance(extra := body.get("extra_body"), Mapping):
            # Clients' libraries lay it over the body just before sending.
            marked |= {field: extra[field] for field in self.fields if field in extra}
            marked["extra_body"] = {name: v for name, v in _uncut(extra).items() if name not in self.fields}
        return marked | self.changes(marked, addition)


def _uncut(body: Body) -> dict[str, Any]:
    """Without vLLM's options that cut a prompt's start off, or put token ids in its place."""
    kept = dict(body)
    if kept.get("truncate_prompt_tokens") is not None:
        kept["truncate_prompt_tokens"] = -1  # Only what the context cannot hold.
    if isinstance(handed := kept.get("kv_transfer_params"), Mapping) and "prompt_token_ids" in handed:
        kept["kv_transfer_params"] = {name: v for name, v in handed.items() if name != "prompt_token_ids"}
    return kept


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(inner)


def _blocks(turn: Body) -> set[Any]:
    return (
        {block.get("type") for block in turn["content"]} if isinstance(turn.get("content"), list) else set()
    )


def _is_tool_turn(turn: Body) -> bool:
    is_anthropics = _blocks(turn) & {"tool_use", "tool_result"}
    return bool(turn["role"] in ("tool", "function") or turn.get("tool_calls") or is_anthropics)


def _conversation(messages: Any) -> Sequence[Any]:
    if not isinstance(messages, list | tuple) or not any(
        isinstance(turn, Mapping) and turn and not isinstance(turn.get("content"), int | float)
        for turn in messages
    ):
        raise ValueError("no message")
    return messages


class Chat(Api):
    fields = ("messages",)

    def turns(self, body: Body) -> Sequence[Any]:
        return list(body["messages"])

    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        def marked(chat: Any) -> list[Any]:
            return with_instruction(_conversation(chat), addition.text, addition.turns)

        messages = body["messages"]
        # vLLM's batch route takes many conversations.
        is_batch = messages and all(isinstance(each, list) for each in messages)
        return {"messages": list(map(marked, messages)) if is_batch else marked(messages)}


class Messages(Chat):
    fields = ("system", "messages")  # type: ignore[assignment]

    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        own, messages = body.get("system") or "", _conversation(body["messages"])
        system: str | list[Any]
        if isinstance(own, str) and not own.startswith(DROPPED_OPENING):
            system = "\n\n".join(filter(None, [own, addition.text]))
        elif isinstance(own, str | list | tuple):
            blocks = [{"type": "text", "text": own}] if isinstance(own, str) else own
            system = [*blocks, {"type": "text", "text": addition.text}]
        else:
            raise ValueError("no system prompt")
        return {"system": system, "messages": [*addition.turns, *messages]}


class Responses(Api):
    """Not in `input`: a server stores that, lists it on request, and would repeat it on every later turn."""

    fields = ("instructions", "input", "prompt")

    def turns(self, body: Body) -> Sequence[Any]:
        given = body.get("input") or []
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return [
            item if "role" in item else {"role": "tool"} for item in items if item.get("type") != "reasoning"
        ]

    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        if not isinstance(body.get("input") or "", str | list | tuple):
            raise ValueError("no input")
        return {"instructions": (body.get("instructions") or "") + SEAM + addition.text}


class Completions(Api):
    fields = ("prompt",)

    def turns(self, body: Body) -> Sequence[Any]:
        return [{"role": "user", "content": str(body["prompt"])}]

    def habit_skip(self, body: Body) -> str | None:
        return "prefilled"

    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        if body.get("prompt_embeds"):
            raise NeedsTokensError

        def marked(prompt: Any) -> Any:
            if isinstance(prompt, str):
                return addition.prefix + prompt
            if not isinstance(prompt, list | tuple) or not prompt:
                raise ValueError("no prompt")
            if all(isinstance(each, str | list) for each in prompt):
                return list(map(marked, prompt))
            if not (tokens := addition.encode(addition.prefix)):
                raise NeedsTokensError
            start = len(tokens.opening) if list(prompt[: len(tokens.opening)]) == tokens.opening else 0
            return [*prompt[:start], *tokens.ids, *prompt[start:]]

        return {"prompt": marked("" if body["prompt"] is None else body["prompt"])}


class Gemini(Api):
    """The LiteLLM proxy answers this API with any of its models."""

    fields = ("systemInstruction", "system_instruction", "contents")

    def turns(self, body: Body) -> Sequence[Any]:
        return [{"role": turn.get("role", "user"), "content": turn["parts"]} for turn in body["contents"]]

    def habit_skip(self, body: Body) -> str | None:
        return "endpoint"

    def changes(self, body: Body, addition: Addition) -> dict[str, Any]:
        ours, contents = {"text": addition.text}, body["contents"]
        if body.get("cachedContent") or body.get("cached_content"):
            # Gemini takes no system prompt beside a cache.
            turns = contents if isinstance(contents, list) else [contents]
            return {"contents": [{"role": "user", "parts": [ours]}, *turns]}
        name = next(filter(body.get, self.fields[:2]), self.fields[0])
        own = body.get(name) or {}
        return {name: {**own, "parts": [*own.get("parts", ()), ours]}}


APIS: dict[str, Api] = {
    "chat": Chat(),
    "responses": Responses(),
    "messages": Messages(),
    "completions": Completions(),
    "gemini": Gemini(),
}
_ROUTES = {
    "chat": re.compile(r"/chat/completions(/batch)?$|/v2/chat$"),
    "completions": re.compile(r"/completions$"),
    "responses": re.compile(r"/responses$"),
    "messages": re.compile(r"(^|/v1|/anthropic)/messages$"),
    "gemini": re.compile(r":(streamG|g)enerateContent$"),
}
_ANTHROPICS_BLOCKS = {"tool_use", "tool_result", "image", "document", "thinking", "redacted_thinking"}


def api_at(path: str) -> str | None:
    path = path.rstrip().rstrip("/")
    return next((name for name, route in _ROUTES.items() if route.search(path)), None)


def api_of(body: Body) -> str:
    """A guess, for a caller who does not say. A bare list of user turns is valid under two APIs."""
    if "messages" not in body:
        if "contents" in body:
            return "gemini"
        is_prompt = "input" not in body and not isinstance(body.get("prompt"), Mapping)
        if is_prompt and "prompt" in body:
            return "completions"
        return (
            "responses"
            if body.keys() & {"input", "prompt", "previous_response_id", "conversation"}
            else "chat"
        )
    turns = [turn for turn in body["messages"] if isinstance(turn, Mapping)]
    if not turns or turns[0].get("role") in ("system", "developer") or "response_format" in body:
        return "chat"
    if "system" in body:
        return "messages"
    if "max_tokens" not in body or any(turn.get("role") in ("tool", "developer") for turn in turns):
        return "chat"
    parts = [
        p for t in turns if isinstance(t.get("content"), list) for p in t["content"] if isinstance(p, Mapping)
    ]
    is_anthropics = (
        str(body.get("model")).startswith("claude")
        or body.keys() & {"stop_sequences", "output_config", "cache_control"}
        or any("input_schema" in tool for tool in body.get("tools") or ())
        or any(part.get("type") in _ANTHROPICS_BLOCKS or "cache_control" in part for part in parts)
    )
    return "messages" if is_anthropics else "chat"
