"""One row as conversations: which of its columns hold the prompt and the reply, and how they fit together."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from caltrop_core.conversation import Message
from caltrop_core.endings import Status, known_status
from caltrop_core.readers.columns import Fields, as_text, first, fold, folded
from caltrop_core.readers.messages import CONTENT, ROLES, Dialogue, are_blocks, decoded, role_of, text_in
from caltrop_core.readers.replies import Reply, is_reply, replies_in
from caltrop_core.readers.rows import Fault, Row

_CHAT = ("messages", "conversations", "conversation")
_REQUEST = (*_CHAT, "contents", "body", "params", "request", "inputbodyjson", "input", "prompt", "inputtext")
_BODIES = ("body", "request", "proxyserverrequest", "modelinput", "inputbodyjson")
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "", "none", "nan"), False),
}
_NO_CHAT = re.compile("embed|image|speech|transcri|moderat|rerank|mcp")
# An API's JSON that stops short, as in a cell that a spreadsheet has cut.
_CUT_JSON = re.compile(r'\{\s*"(id": ?"(chatcmpl-|cmpl-|msg_|resp_)|(choices|candidates)": ?\[\{"[ifmc])')
_TURNS = re.compile(r"""\[\{['"](role|content|from)['"]: .*\}\]""", re.DOTALL)
_ENVELOPES = {"choices", "candidates", "result", "message", "promptfeedback"}
_TOOLS = ("tools", "functions", "toolconfig")
_SYSTEM = ("system", "systemprompt", "systeminstruction", "instructions")
CONTEXT = frozenset((*_TOOLS, *_SYSTEM, "history"))


def dialogues_in(fields: Fields, skipped: Counter[str], *, replies: bool) -> Iterator[Dialogue]:
    """One for each reply that the row holds, or its prompt alone. LiteLLM's edits to a log are counted."""
    if "call_type" in fields.row and _NO_CHAT.search(str(fields.row["call_type"])):
        skipped["other call"] += 1
        return
    prompt = _prompt_side(fields, skipped, fields.column("prompt"))
    for found in _with_replies(fields, prompt) if replies else [prompt]:
        texts = [message["content"] for message in found.messages] if found.is_chat else []
        if "redacted-by-litellm" in texts:
            skipped["redacted"] += 1
            continue
        for place, text in enumerate(texts):
            if "(litellm_truncated skipped " in text:
                skipped["middle of a long text"] += 1
                found.endings[place] = found.endings.get(place, set()) | {Status.TRUNCATED}
        yield found


def _prompt_side(fields: Fields, skipped: Counter[str], column: str | None) -> Dialogue:
    dialogue = Dialogue(skipped)
    if column is not None:
        name, value = fold(column), fields.row[column]
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            is_chat = name in (*_CHAT, "turns")
            value = _embedded(value, lambda found: is_chat or are_blocks(found) or _is_request(found, name))
            is_list = isinstance(value, str) and name in _CHAT and value.lstrip().startswith("[")
            if is_list or (isinstance(value, str) and _TURNS.fullmatch(value) and decoded(value) is value):
                raise Fault("the conversation in this cell is not valid JSON. Export it again.")
        if not isinstance(value, list | dict):
            text = as_text(value, "prompt").strip()
            if name == "instruction":
                extra = as_text(fields.value("input"), "input").strip("\n").rstrip()
                text = f"{text}\n\n{extra}".strip()
            if text:
                dialogue.say("user", text)
        # In a reply of the Responses API, `text` holds settings.
        elif name != "text" or isinstance(value, list):
            _add_request(dialogue, value, name)
    if not dialogue.messages and (column := fields.column("request")):
        request = decoded(fields.row[column])
        if _is_request(request, fold(column)):
            _add_request(dialogue, request, "request")
    return dialogue


def _embedded(cell: Any, is_wanted: Callable[[Any], bool]) -> Any:
    """A table can hold a request or a reply only as text. JSON of any other shape is somebody's text."""
    return value if (value := decoded(cell)) is cell or is_wanted(value) else cell


def _is_request(value: Any, name: str = "") -> bool:
    if isinstance(value, list):
        turns = [folded(turn) for turn in value if isinstance(turn, dict)]
        return any(fold(str(first(t, "role", "from"))) in ROLES and t.keys() & CONTENT for t in turns)
    node = folded(value) if isinstance(value, dict) else {}
    is_bare = name in _BODIES and bool(node.keys() & {"input", "prompt", "inputtext"})
    return is_bare or any(_is_request(node[inner], inner) for inner in node.keys() & _REQUEST)


def _add_request(dialogue: Dialogue, value: Any, name: str) -> None:
    dialogue.is_chat = True
    if isinstance(value, dict) and not role_of(value):
        node = folded(value)
        if inner := next((name for name in _REQUEST if name in node), None):
            _add_request(dialogue, node[inner], inner)
            add_settings(dialogue, node)
        elif node:
            raise Fault("the prompt is a dict without `messages`. Correct it, or name another column.")
        return
    turns = value if isinstance(value, list) else [value]
    if name == "contents":
        # Gemini lets a turn leave out its role.
        turns = [turn | {"role": role_of(turn) or "user"} if type(turn) is dict else turn for turn in turns]
    if (name in _CHAT and turns is value) or any(role_of(turn) or _has(turn, "type") for turn in turns):
        dialogue.extend(turns, "user")
    else:
        for turn in turns:
            dialogue.add({"content": turn}, "user")


def _has(value: Any, name: str) -> bool:
    return isinstance(value, dict) and name in value


def _is_parts(value: Any) -> bool:
    return all(_has(part, "text") for part in value) if isinstance(value, list) else _has(value, "parts")


def add_settings(dialogue: Dialogue, node: Row) -> None:
    """Takes the system prompt and the tools that stand beside the messages, in a folded object."""
    dialogue.tools = dialogue.tools or next(filter(None, map(node.get, _TOOLS)), None)
    given = (_embedded(node[name], _is_parts) for name in _SYSTEM if name in node)
    system = next(filter(str.strip, map(text_in, given)), None)
    if system and not dialogue.places("system"):
        dialogue.prepend([Message(role="system", content=system)])


def _with_replies(fields: Fields, dialogue: Dialogue) -> list[Dialogue]:
    others = fields.others()
    dialogue, name, value = _find_reply(fields, dialogue, others)
    status = known_status(str(others.pop("status", "")))
    row = Reply([], set(), fields.label("model")).within(others)
    if (flag := str(fields.value("truncated")).strip().lower()) not in _FLAGS:
        raise Fault(f"`truncated` is {flag[:40]!r}. Write true or false.")
    if _FLAGS[flag]:
        row.endings.add(Status.TRUNCATED)
    is_blank, is_answered = _is_blank(value), _ends_in_reply(dialogue)
    # Beside text, a plain row's `failed` may be a test's verdict.
    if status and (status != Status.FAILED or "object" in others or (is_blank and not is_answered)):
        row.endings.add(status)
    dialogue.model = row.model
    if isinstance(value, str) and not is_blank and not is_answered:
        dialogue.reply_at, dialogue.is_chat = len(dialogue.messages), True
        dialogue.reply(as_text(value, "response"), row.reasoning, [], row.endings)
        return [dialogue]
    if is_blank and is_answered:
        dialogue.close(len(dialogue.messages) - 1, row.endings, row.reasoning)
        return [dialogue]
    # Vertex writes a batch's error under `status`.
    error = others.get("error") or others.get("errorstr") or (status is None and "request" in others)
    if is_blank and (error or (not name and status == Status.FAILED)):
        return [_joined(dialogue, row._replace(endings=row.endings | {Status.FAILED}), name)]
    is_turns = isinstance(value, list) and 1 < len(value) == len(dialogue.places("user"))
    is_turns = is_turns and not dialogue.places("assistant") and all(isinstance(v, str) for v in value)
    replies = replies_in(value, row, "turns" if is_turns else name) if name else []
    return [_joined(dialogue, reply, name) for reply in replies] or [dialogue]


def _find_reply(fields: Fields, dialogue: Dialogue, others: Row) -> tuple[Dialogue, str, Any]:
    """The fullest form of the conversation, and the name and value of what holds its reply, if it doesn't."""
    column, chat = fields.column("response"), fields.column("conversation")
    name = "" if column is None else "response" if "response" in fields.named else fold(column)
    value = _embedded(fields.value("response"), lambda found: "calltype" in others or is_reply(found))
    if isinstance(value, str) and _CUT_JSON.match(value) and decoded(value) is value:
        raise Fault("the API's reply in this cell is not valid JSON. Export it again, whole.")
    # Beside what a model said, these hold the reference answer.
    gives_way = name in ("", "answer", "solution") or ("response" not in fields.named and _is_blank(value))
    is_second = chat and chat != fields.column("prompt") and "prompt" not in fields.named
    if is_second and _is_request(decoded(fields.value("conversation"))):
        whole = _prompt_side(fields, dialogue.skipped, chat)
        repeats = [whole.messages[place] for place in whole.places("user")[-1:]] == dialogue.messages
        if repeats or (gives_way and whole.places("assistant")):
            dialogue = whole
        else:
            dialogue.skipped["other conversation"] += 1
    if gives_way:
        cells = ({name: decoded(others[name])} for name in others if name in _ENVELOPES)
        node = next(filter(is_reply, cells), None)
        if others.get("role") == "assistant" and "content" in others:
            node = others | {"content": _embedded(others["content"], are_blocks)}
        elif not (node or name) and "choices" in others:
            node = {"choices": decoded(others["choices"])}
        if node or _ends_in_reply(dialogue):
            dialogue.skipped.update([] if _is_blank(value) else ["reference answer"])
            return (dialogue, "response", node) if node else (dialogue, "", None)
    return dialogue, name, value


def _is_blank(cell: Any) -> bool:
    return bool(cell in (None, "", "null", {}, []) or cell != cell)


def _ends_in_reply(dialogue: Dialogue) -> bool:
    return bool(dialogue.messages) and dialogue.messages[-1]["role"] == "assistant"


def _joined(prompt: Dialogue, reply: Reply, column: str) -> Dialogue:
    messages, entries = list(prompt.messages), reply.entries
    given = messages.pop() if _ends_in_reply(prompt) else None
    if entries and ROLES.get(role_of(entries[0]) or "") in ("system", "user"):
        # The column holds the whole conversation, which a prompt beside it only repeats.
        roles = [ROLES.get(role_of(entry) or "") for entry in entries]
        is_plain = len(messages) == 1 and "assistant" in roles
        messages, entries = (messages, entries[roles.index("assistant") :]) if is_plain else ([], entries)
    start = len(messages)
    whole = replace(prompt, messages=messages, model=reply.model, reply_at=start, is_chat=True)
    whole.endings = {place: said for place, said in prompt.endings.items() if place < start}
    whole.extend(entries, "assistant")
    if len(messages) == start and reply.endings - {Status.OK}:
        whole.request_failed = Status.FAILED in reply.endings
        whole.reply("", "", [], set())
    if places := [place for place in whole.places("assistant") if place >= start]:
        if reply.by_turn and not prompt.places("assistant"):
            pairs = zip_longest(messages[(asked := len(prompt.places("system"))) : start], messages[start:])
            messages[asked:], whole.endings = filter(None, chain.from_iterable(pairs)), {}
            places = whole.places("assistant")
        whole.close(places[-1], reply.endings, reply.reasoning)
        if given and given["content"].strip() != messages[places[-1]]["content"].strip():
            if column != "response":
                cause = f"both the conversation's last turn and {column!r} could be the response"
                raise Fault(f"{cause}. Name one in the setting `columns.response`.")
            whole.skipped["replaced turn"] += 1
    if reply.by_turn or not column or any(place >= start for place in whole.places("user")):
        whole.reply_at = None
    return whole
