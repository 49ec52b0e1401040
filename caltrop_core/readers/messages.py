"""Any vendor's messages, parts, tool calls and tools, in OpenAI's chat form."""

import ast
import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from caltrop_core.conversation import Function, Message, ToolCall
from caltrop_core.endings import Status, status_of
from caltrop_core.readers.columns import as_text, first, fold, folded
from caltrop_core.readers.rows import Fault, Row


def _by_spelling(**spellings: str) -> dict[str, Any]:
    return {fold(word): name for name, words in spellings.items() for word in words.split()}


ROLES = _by_spelling(
    system="system developer",
    user="user human prompter",
    assistant="assistant gpt chatgpt model bot chatbot ai bing bard",
    call="function_call tool_call tool_calls tool_use",
    tool="tool function observation ipython tool_response tool_result tool_output function_response",
)
# A part's kind is its `type`, or for Gemini and Bedrock the name that it is under.
_PARTS = _by_spelling(
    text="text input_text output_text",
    reasoning="thinking reasoning reasoning_text reasoning_content summary_text redacted_thinking",
    call="tool_use tool_call function_call",
    result="tool_result tool_response function_call_output function_response",
    refusal="refusal",
    attachment="""image image_url input_image audio input_audio video video_url file input_file document
        inline_data file_data""",
)
CONTENT = ("content", "value", "text", "parts")
REASONING = ("reasoningcontent", "reasoning", "thinking", "thinkingblocks", "reasoningdetails")
_REASONS = ("finishreason", "stopreason", "donereason", "completionreason", "finishdetails", "stoptype")
_DETAILS = ("incompletedetails", "details", "metainfo", "metadata", "responsemetadata", "generationinfo")
_ENDINGS = frozenset(_REASONS + _DETAILS)
_PLAIN = {"role", "from", *CONTENT}
_NOT_CONTENT = {"role", "from", "speaker", "type", "name", "id", "index", "weight", *_REASONS}
_WORST_FIRST = (Status.REFUSED, Status.FAILED, Status.TRUNCATED, Status.OK)
_OPENING = re.compile(r"\s*[\[{]")


def decoded(cell: Any) -> Any:
    """The list or object that a cell spells as JSON, or as pandas writes it. Any other cell is unchanged."""
    if isinstance(cell, str) and _OPENING.match(cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell) if cell.startswith(("[{'", "{'")) else cell
    return cell


def role_of(entry: Any) -> str | None:
    """As written, but folded. None for what is no message."""
    if not isinstance(entry, dict):
        return None
    node = entry if entry.get("role") or entry.get("from") else folded(entry)
    role = node.get("role") or first(node, "from", "speaker")
    role = role or (node.get("type") in ("human", "ai") and node["type"])
    return fold(as_text(role, "role")) if role else None


def are_blocks(value: Any) -> bool:
    """Whether this is the `content` of a message, in parts that name their type."""
    if not isinstance(value, list) or not all(isinstance(part, dict) and "type" in part for part in value):
        return False
    kinds = [(_PARTS.get(fold(str(part["type"]))), part) for part in value]
    return any(kind in ("reasoning", "call") or (kind == "text" and "text" in part) for kind, part in kinds)


def endings_in(node: Row) -> set[Status]:
    """What the finish reasons in a folded object say of its reply."""
    if _ENDINGS.isdisjoint(node):
        return set()
    # vLLM's `stop_reason` is the stop string, so only the first name that is filled counts.
    reason = next(filter(None, map(node.get, _REASONS)), None)
    reason = reason.get("type") if isinstance(reason, dict) else reason
    found = {status_of(reason, has_content=True)} if isinstance(reason, str) else set()
    for name in node.keys() & _DETAILS:
        if isinstance(details := decoded(node[name]), dict):
            cut_by = {"finishreason": details.get("reason")} if name == "incompletedetails" else {}
            found |= endings_in(cut_by or folded(details))
    return found


def text_in(value: Any) -> str:
    """The words of reasoning or of a system prompt, however they are wrapped."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_in, value)))
    if isinstance(value, dict):
        names = ("thinking", "reasoningtext", "reasoning", *CONTENT, "summary")
        return next(filter(None, map(text_in, map(folded(value).get, names))), "")
    return as_text(value, "turn") if isinstance(value, str) else ""


@dataclass(slots=True)
class Dialogue:
    """A conversation as it is being read."""

    skipped: Counter[str]
    messages: list[Message] = field(default_factory=list)
    # What the file says of an assistant's message, by its place.
    endings: dict[int, set[Status]] = field(default_factory=dict)
    tools: Any = None
    model: str | None = None
    # Where the reply begins, if a column of its own holds it.
    reply_at: int | None = None
    is_chat: bool = False
    request_failed: bool = False
    has_nameless_call: bool = False
    calls_made: int = 0
    unanswered: list[ToolCall] = field(default_factory=list)

    def places(self, role: str) -> list[int]:
        return [place for place, message in enumerate(self.messages) if message["role"] == role]

    def status(self, place: int) -> Status:
        message, said = self.messages[place], self.endings.get(place, ())
        worst = min(said, key=_WORST_FIRST.index, default=None)
        return status_of(worst, has_content=bool(message["content"].strip() or "tool_calls" in message))

    def close(self, place: int, endings: set[Status], reasoning: str) -> None:
        """Gives an assistant's message what the row around it says."""
        self.endings[place] = self.endings.get(place, set()) | endings
        if reasoning.strip():
            self.messages[place].setdefault("reasoning", as_text(reasoning, "reasoning"))

    def prepend(self, messages: list[Message]) -> None:
        self.messages[:0] = messages
        self.endings = {place + len(messages): said for place, said in self.endings.items()}

    def extend(self, entries: list[Any], role: str) -> None:
        """Adds messages. What names no role, like an item of the Responses API, is a part of `role`'s."""
        if not any(roles := list(map(role_of, entries))):
            entries, roles = ([{"content": entries}], [role]) if _are_parts(entries) else ([], [])
        for entry, written in zip(entries, roles, strict=True):
            if written:
                self.add(entry, written)
            elif _are_parts([entry]):
                self.add({"content": [entry]}, role, is_item=True)

    def add(self, entry: Row, written: str, *, is_item: bool = False) -> None:
        """Adds one message, whose role is `written`."""
        if (role := ROLES.get(written)) is None:
            raise Fault(f"a turn has the unknown role {written[:40]!r}. Use system, user, assistant or tool.")
        node = folded(entry)
        content = first(node, *CONTENT, "message")
        if type(content) is str and node.keys() <= _PLAIN and role not in ("tool", "call"):
            return self.say(role, as_text(content, "turn"))
        if role == "tool":
            return self._result(node)
        calls = _listed(decoded(first(node, "toolcalls", "functioncall") or []))
        if role == "call":
            role, calls, content = "assistant", calls or _listed(decoded(content) or [node]), None
        found = self._parts(content)
        # Gemini splits a reply anywhere, even inside a word.
        is_split = role == "assistant" and "parts" in (content if isinstance(content, dict) else node)
        text = ("" if is_split else "\n").join(found["text"])
        calls = calls or found["call"]
        reasoning = next(filter(None, map(text_in, map(node.get, REASONING))), text_in(found["reasoning"]))
        endings = endings_in(node) | ({Status.REFUSED} if node.get("refusal") or found["refusal"] else set())
        for result in found["result"]:
            self._result(result)
        if not (text or calls or reasoning or endings - {Status.OK}):
            if is_item or found["result"]:
                return None
            unread = {name for name, value in node.items() if value and name not in _NOT_CONTENT}
            if found["unknown part"] or (unread and not any(fold(name) in CONTENT for name in entry)):
                names = ", ".join(sorted(found["unknown part"] or unread))[:80]
                raise Fault(f"a turn has only parts of an unknown kind ({names}). Give it text as `content`.")
        if role == "assistant" or (is_item and not text):
            self.reply(text, reasoning, calls, endings)
        else:
            self.say(role, text)
        return None

    def say(self, role: Any, text: str) -> None:
        if role == "assistant":
            self.reply(text, "", [], set())
        elif role == "user" or text.strip():
            self.messages.append({"role": role, "content": text.strip() if role == "user" else text})

    def reply(self, text: str, reasoning: str, calls: list[Any], endings: set[Status]) -> None:
        last: Any = self.messages[-1] if len(self.messages) > (self.reply_at or 0) else {}
        # Some formats give a turn's reasoning, its text and each of its calls as entries of their own.
        goes_on = (calls and not text) or ("reasoning" in last and not last.get("content"))
        if not (last.get("role") == "assistant" and goes_on):
            self.messages.append({"role": "assistant", "content": ""})
            self.unanswered = []
        message, place = self.messages[-1], len(self.messages) - 1
        message["content"] += text
        if reasoning.strip():
            message["reasoning"] = "\n".join(filter(None, (message.get("reasoning"), reasoning)))
        for call in calls:
            message.setdefault("tool_calls", []).append(self._call(call))
        self.endings[place] = self.endings.get(place, set()) | endings

    def _parts(self, content: Any) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = defaultdict(list)
        for part in _listed(content):
            if not isinstance(part, dict):
                found["text"] += [] if part is None else [as_text(part, "turn")]
                continue
            node = folded(part)
            name = fold(str(node.get("type") or next((name for name in node if name in _PARTS), "")))
            kind = "reasoning" if node.get("thought") is True else _PARTS.get(name, "unknown part")
            text = first(node, *(CONTENT if kind == "text" or not name else ["text"]))
            if kind in ("text", "unknown part") and text is not None:
                for inner, parts in self._parts(text).items():
                    found[inner] += parts
            elif kind in ("text", "unknown part", "attachment"):
                kind = kind if kind == "attachment" else "unknown part"
                self.skipped[kind] += 1
                found[kind].append(name or ", ".join(node))
            else:
                found[kind].append(folded(node[name]) if isinstance(node.get(name), dict) else node)
        return found

    def _call(self, given: Any) -> ToolCall:
        node = folded(given) if isinstance(given, dict) else {}
        node |= folded(node["function"]) if isinstance(node.get("function"), dict) else {}
        self.calls_made += 1
        self.has_nameless_call |= not node.get("name")
        # Mistral's templates take only ids of nine letters and digits.
        call_id = first(node, "callid", "tooluseid", "id") or f"call{self.calls_made:05}"
        arguments = _as_json(first(node, "arguments", "input", "args", "parameters") or {})
        function = Function(name=as_text(node.get("name"), "tool's name"), arguments=arguments)
        self.unanswered.append(ToolCall(id=as_text(call_id, "call's id"), type="function", function=function))
        return self.unanswered[-1]

    def _result(self, node: Row) -> None:
        content = first(node, *CONTENT, "output", "response")
        if isinstance(content, list) and content and all(map(_is_part, content)):
            found = self._parts([_as_json(p["json"]) if p.get("json") is not None else p for p in content])
            for result in found["result"]:
                self._result(result)
            if found["result"]:
                return
            content = "\n".join(found["text"])
        message = Message(role="tool", content="" if content is None else _as_json(content))
        # Without an id, it answers the oldest open call: of its own function, if it names one.
        call_id, name = first(node, "toolcallid", "tooluseid", "callid"), node.get("name")
        fitting = (
            c
            for c in self.unanswered
            if c["id"] == call_id or (not call_id and c["function"]["name"] == name)
        )
        if call := next(fitting, None if call_id else next(iter(self.unanswered), None)):
            self.unanswered = [other for other in self.unanswered if other is not call]
        if call_id := call_id or (call and call["id"]):
            message["tool_call_id"] = as_text(call_id, "call's id")
        self.messages.append(message)


def tools_in(given: Any, skipped: Counter[str]) -> list[dict[str, Any]]:
    tools = []
    for tool in _listed(decoded(given) or []):
        node = folded(tool) if isinstance(tool, dict) else {}
        if inner := first(node, "function", "functiondeclarations", "toolspec", "tools"):
            tools += tools_in(inner, skipped)
        elif node.get("name") and node.get("type", "function") in ("function", "custom"):
            schema = decoded(first(node, "parameters", "inputschema", "parametersjsonschema"))
            schema = schema.get("json", schema) if isinstance(schema, dict) else schema
            parts = {"name": node["name"], "description": node.get("description"), "parameters": schema}
            tools.append({"type": "function", "function": {name: v for name, v in parts.items() if v}})
        else:
            skipped["unknown tool"] += 1
    return tools


def _are_parts(entries: list[Any]) -> bool:
    if not all(isinstance(entry, dict) and entry.get("type") for entry in entries):
        raise Fault("a turn must be an object with `role` and `content`, or `from` and `value`.")
    return bool(entries)


def _is_part(value: Any) -> bool:
    """Tells a list of parts from a tool's own list of records."""
    node = folded(value) if isinstance(value, dict) else {}
    return fold(str(node.get("type") or "".join(node))) in (*_PARTS, "json")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_json(value: Any) -> str:
    return as_text(
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str), "turn"
    )
