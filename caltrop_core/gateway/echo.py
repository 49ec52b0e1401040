"""Takes our text out of what a server repeats of its request. What the model wrote is never changed."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from caltrop_core.gateway.apis import SEAM, Addition

WITHHELD = "The server refused this request. Its message is withheld, because it quoted a system prompt."
# vLLM's views of the whole prompt, from which our part cannot be cut for certain.
_WHOLE_PROMPT = ("prompt_token_ids", "prompt_logprobs", "prompt_text", "input_messages")
_MAY_ECHO = re.compile(
    rb'"(?:(?:error|instructions|%s)"\s*:\s*[^n\s]|error"\s*[,}])' % "|".join(_WHOLE_PROMPT).encode()
)
_LISTS = ("tokens", "token_logprobs", "top_logprobs", "text_offset")
_ESCAPE, _WORD = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|[nrt])"), re.compile(r"[A-Za-z0-9]+")
_QUOTE_WORDS, _OPENING_CHARS = 4, 64


def _words(text: str) -> list[str]:
    """However often the text was escaped."""
    return _WORD.findall(_ESCAPE.sub(" ", text))


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(length)), strict=False))


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: map_strings(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_strings(inner, change) for inner in value]
    if isinstance(value, BaseModel):
        return value.model_copy(update=map_strings(dict(value), change))
    return change(value) if isinstance(value, str) else value


def own_instructions(instructions: Any) -> Any:
    """Needs nothing of the request, so it serves a stored response too."""
    if isinstance(instructions, str) and SEAM in instructions:
        return instructions.rpartition(SEAM)[0] or None
    if isinstance(instructions, list):
        return map_strings(instructions, lambda text: own_instructions(text) or "")
    return instructions


@dataclass
class _Choice:
    """How far the prompt's echo has come, in one choice of a stream."""

    text: str = ""
    logprobs: dict[str, list[Any]] = field(default_factory=dict)
    is_past: bool = False
    shift: int = 0


class Echo:
    """For the reply to one request. Without an addition, for one that fetches a stored response."""

    def __init__(self, addition: Addition | None = None, *, repeats_prompt: bool = False) -> None:
        self._addition, self.repeats_prompt = addition, repeats_prompt
        self._choices: dict[Any, _Choice] = {}

    def may_be_in(self, reply: bytes) -> bool:
        """Most replies and events need no parsing."""
        return self.repeats_prompt or bool(_MAY_ECHO.search(reply))

    def hide(self, reply: Any, *, failed: bool = False) -> Any:
        """Takes a reply's JSON, or each event of a stream in turn, and changes neither."""
        if failed or (isinstance(reply, dict) and reply.get("type") == "error"):
            return map_strings(reply, self.hide_in_error)
        if not isinstance(reply, dict):
            return reply
        shown = dict(reply)
        if "instructions" in shown:
            shown["instructions"] = own_instructions(shown["instructions"])
        for name in shown.keys() & {"response", "provider_specific_fields"}:
            shown[name] = self.hide(shown[name])
        if self._addition:
            shown |= dict.fromkeys(shown.keys() & _WHOLE_PROMPT)
            if shown.get("error"):
                shown["error"] = self.hide(shown["error"], failed=True)
            if isinstance(shown.get("choices"), list):
                shown["choices"] = [
                    self._choice(self.hide(each), self._addition) for each in shown["choices"]
                ]
        return shown

    def without(self, text: str) -> str:
        """Without whole copies of our text, as it was sent or as JSON and Python quote it."""
        if not self._addition:
            return own_instructions(text) or ""
        if len(text) < len(self._addition.text):
            return text
        for copy in self._copies:
            text = text.replace(copy, "")
        return text

    def hide_in_error(self, text: str) -> str:
        return WITHHELD if self.is_quoted(text := self.without(text)) else text

    def is_quoted(self, text: str) -> bool:
        """Even in part."""
        words = _words(text)
        return any(quotes & _runs(words, length) for length, quotes in self._quotes)

    @cached_property
    def _copies(self) -> list[str]:
        if not (ours := self._addition):
            return []
        texts = [SEAM + ours.text, f"\n\n{ours.text}", ours.prefix, ours.text]
        return [copy for text in texts for copy in (text, json.dumps(text)[1:-1], repr(text)[1:-1])]

    @cached_property
    def _quotes(self) -> list[tuple[int, set[tuple[str, ...]]]]:
        if not (ours := self._addition):
            return []
        tokens = ours.encode(ours.prefix)
        texts = [ours.text, *(turn["content"] for turn in ours.turns), str(tokens.ids if tokens else "")]
        runs = {run for text in texts for run in _runs(_words(json.dumps(text)), _QUOTE_WORDS)}
        runs |= _runs(_words(ours.text), _QUOTE_WORDS)
        # Pydantic's errors keep just the ends of a long value.
        return [(_QUOTE_WORDS, runs), (2, _runs(_words(ours.text)[-2:], 2))]

    def _choice(self, choice: Any, ours: Addition) -> Any:
        if not (self.repeats_prompt and isinstance(choice, dict)):
            return choice
        if "text" not in choice:
            # vLLM repeats a chat's last message, which may be the system prompt.
            return map_strings(choice, self.without)
        index, text, logprobs = choice.get("index"), choice["text"] or "", choice.get("logprobs") or {}
        # The LiteLLM proxy streams every choice under one index, so an echo may begin again.
        if index not in self._choices or ours.prefix[:_OPENING_CHARS] in text:
            self._choices[index] = _Choice()
        state = self._choices[index]
        if not state.is_past:
            state.text += text
            for name in _LISTS if logprobs else ():
                state.logprobs.setdefault(name, []).extend(logprobs.get(name) or ())
            is_partial = state.text != ours.prefix and ours.prefix.startswith(state.text)
            if is_partial and not choice.get("finish_reason"):
                return choice | {"text": "", "logprobs": None}
            state.is_past, text = True, state.text.replace(ours.prefix, "", 1)
            logprobs, state.shift = _after(ours.prefix, state.logprobs)
        elif logprobs.get("text_offset"):
            logprobs = logprobs | {"text_offset": [at - state.shift for at in logprobs["text_offset"]]}
        return (
            choice
            | {"text": text}
            | ({"logprobs": logprobs or None} if choice.get("logprobs") or logprobs else {})
        )


def _after(prefix: str, logprobs: dict[str, list[Any]]) -> tuple[dict[str, Any], int]:
    """Without the prefix's tokens, and how far that moves the rest. Empty if they cannot be found."""
    # Some tokenizers lose a token's leading space when it is decoded alone.
    tokens, wanted = logprobs.get("tokens", []), "".join(prefix.split())
    bare = ["".join(str(token).split()) for token in tokens]
    if (begins := "".join(bare).find(wanted)) < 0:
        return {}, 0
    first = last = seen = 0
    while seen < begins + len(wanted):
        seen, last = seen + len(bare[last]), last + 1
        first = last if seen <= begins else first
    # The blank line after our text may be tokens of its own, or share one with either side.
    while (
        last < len(tokens) and not bare[last] and "".join(tokens[first:last]).count("\n") < prefix.count("\n")
    ):
        last += 1
    kept = {name: [*values[:first], *values[last:]] or None for name, values in logprobs.items()}
    shift = sum(map(len, tokens[first:last]))
    if offsets := kept["text_offset"]:
        offsets[first:] = [at - shift for at in offsets[first:]]
    for values in (kept["token_logprobs"], kept["top_logprobs"]):
        if values and not first:
            values[0] = None  # As for any prompt's first token.
    return kept, shift
