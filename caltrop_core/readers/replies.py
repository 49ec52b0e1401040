"""Finds the replies in what an API returned, with all that its layers say about them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from caltrop_core.endings import Status, known_status
from caltrop_core.readers.columns import as_text, fold, folded
from caltrop_core.readers.messages import REASONING, ROLES, are_blocks, endings_in, role_of
from caltrop_core.readers.rows import Fault, Row

_CHOICES = ("choices", "candidates", "generations", "responses", "outputs", "results")
_INSIDE = (
    *("body", "outputbodyjson", "result", *_CHOICES, "message", "output", "turns", "response", "content"),
    *("parts", "toolcalls", "text", "completion", "generation", "generatedtext", "outputtext"),
)
_MARKS = {"finishreason", "stopreason", "donereason", "completionreason", "promptfeedback"}
_UNANSWERED = ("errored", "expired", "canceled")
_TYPES = ("chat.completion", "chat.completion.chunk", "text_completion", "response", *_UNANSWERED)


class Reply(NamedTuple):
    # Messages, or items of the Responses API. None at all where the request gave nothing.
    entries: list[Any]
    endings: set[Status]
    model: str | None = None
    reasoning: str = ""
    # MT-bench: one entry for each of the user's turns.
    by_turn: bool = False

    def within(self, node: Row) -> "Reply":
        """Takes in what one more layer, a folded object, says."""
        endings = self.endings | endings_in(node)
        if status := "status" in node and known_status(str(node["status"])):
            endings.add(status)
        feedback = node.get("promptfeedback", {})
        if "blockreason" in node or (isinstance(feedback, dict) and "blockreason" in folded(feedback)):
            endings.add(Status.REFUSED)
        if "createdat" in node and str(node.get("done")).lower() == "false":
            endings.add(Status.TRUNCATED)
        model = self.model or _first_text(node, "model", "modelversion") or None
        return Reply([], endings, model, _first_text(node, *REASONING) or self.reasoning)


def _first_text(node: Row, *names: str) -> str:
    for name in names:
        if isinstance(text := node.get(name), str) and text.strip():
            return as_text(text, name)
    return ""


def is_reply(value: Any) -> bool:
    """Tells what an API returned from JSON that a model wrote as its answer."""
    if isinstance(value, list):
        has_user = any(ROLES.get(_written_role(entry)) == "user" for entry in value)
        return are_blocks(value) or (any(map(is_reply, value)) and not has_user)
    node = folded(value) if isinstance(value, dict) else {}
    error = node.get("error")
    return bool(
        node.keys() & _MARKS
        or node.get("object", node.get("type")) in _TYPES
        or {"index", "turns"} <= node.keys()
        or (isinstance(error, dict) and "message" in error and error.keys() & {"type", "param", "status"})
        or (ROLES.get(_written_role(node)) == "assistant" and node.keys() & {"content", "parts", "toolcalls"})
        or any(is_reply(node[name]) for name in node.keys() & _INSIDE)
    )


def _written_role(value: Any) -> str:
    return fold(str(value.get("role", value.get("from")))) if isinstance(value, dict) else ""


def replies_in(value: Any, outer: Reply, name: str = "") -> Iterator[Reply]:
    """One for each choice. `name` is what `value` stands under."""
    if isinstance(value, dict):
        yield from _in_object(value, outer.within(folded(value)), name)
    elif not isinstance(value, list):
        yield outer._replace(entries=[{"role": "assistant", "content": as_text(value, "response")}])
    elif name == "turns":
        yield outer._replace(entries=[{"role": "assistant", "content": turn} for turn in value], by_turn=True)
    elif not value or (
        name not in _CHOICES and all(isinstance(v, dict) and (role_of(v) or "type" in v) for v in value)
    ):
        yield outer._replace(entries=value)
    elif name in ("choices", "candidates") and not all(isinstance(choice, dict) for choice in value):
        raise Fault(f"`{name}` holds no replies of a model. Name the right column in `columns.response`.")
    else:
        for choice in value:
            yield from replies_in(choice, outer)


def _in_object(value: Row, outer: Reply, under: str) -> Iterator[Reply]:
    node = folded(value)
    if "delta" in node:
        raise Fault("the response is one chunk of a stream. Save whole replies.")
    has_failed = node.get("statuscode", 200) not in (200, "200")
    if has_failed or node.get("error") or node.get("type") in _UNANSWERED:
        outer = outer._replace(endings=outer.endings | {Status.FAILED})
    # A `message` that is text is an error's.
    inside = [name for name in _INSIDE if name in node and (name != "message" or type(node[name]) is dict)]
    name = None if has_failed else next((name for name in inside if node[name]), next(iter(inside), None))
    if role_of(value) or name in ("content", "parts", "toolcalls") or (under == "message" and node):
        yield outer._replace(entries=[value | {"role": role_of(value) or "assistant"}], reasoning="")
    elif name:
        yield from replies_in(node[name], outer, name)
    elif not value or outer.endings - {Status.OK}:
        yield outer
    elif node.keys() - _MARKS <= {"index", "logprobs"}:
        yield from replies_in("", outer)
    else:
        names = ", ".join(repr(str(name)[:40]) for name in list(value)[:12])
        raise Fault(f"the response is an object of an unknown shape, with {names}. Put its text in a column.")
