"""Whole conversations from any source, and two views of them: distinct prompts, and saved answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from caltrop_core.conversation import Conversation, Message
from caltrop_core.endings import Status
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.readers.columns import Columns, Fields, as_text, fold, folded
from caltrop_core.readers.layouts import CONTEXT, add_settings, dialogues_in
from caltrop_core.readers.messages import Dialogue, decoded, tools_in
from caltrop_core.readers.records import Source
from caltrop_core.readers.rows import Fault, Row

T = TypeVar("T")
_FACTS = ("library", "kind", "latest_version", "as_of")
_USUAL = Columns()


@dataclass(frozen=True, slots=True)
class Transcript:
    conversation: Conversation
    # Of the last assistant turn; OK if there is none.
    status: Status = Status.OK
    model: str | None = None
    task_id: str | None = None
    library: str | None = None
    kind: str | None = None
    latest_version: str | None = None
    as_of: str | None = None


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    library: str | None = None
    kind: str | None = None
    latest_version: str | None = None
    as_of: str | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    response: str
    prompt: str | None = None
    model: str | None = None
    task_id: str | None = None
    truncated: bool = False
    reasoning: str = ""
    # REFUSED or FAILED, where the file says so.
    failure: Status | None = None
    # For any but the assistant's first words, a hash of the conversation before it.
    history: str | None = None

    @property
    def status(self) -> Status:
        whole = Status.OK if self.response.strip() else Status.EMPTY
        return self.failure or (Status.TRUNCATED if self.truncated else whole)


@dataclass(frozen=True)
class Transcripts:
    rows: list[Transcript]
    skipped: dict[str, int]


@dataclass(frozen=True)
class Prompts:
    rows: list[Prompt]
    skipped: dict[str, int]


@dataclass(frozen=True)
class Answers:
    rows: list[Answer]
    skipped: dict[str, int]


def read_transcripts(
    source: str,
    *,
    relative_to: Path = Path(),
    columns: Columns = _USUAL,
    needs: Sequence[str] = (),
    replies: bool = True,
) -> Transcripts:
    """Reads every conversation with all its turns, repeated ones and failed requests too.

    `needs` names the fields that each must have. Without `replies`, only the prompt's column is read.
    """

    def transcripts(fields: Fields, skipped: Counter[str]) -> Iterator[Transcript]:
        for dialogue in _dialogues(fields, skipped, replies=replies, needs_reply="response" in needs):
            if not dialogue.messages:
                skipped["empty"] += 1
                continue
            if not CONTEXT.isdisjoint(map(fold, fields.row)):
                _add_context(dialogue, fields.others())
            if dialogue.has_nameless_call:
                raise Fault('a tool call has no name. Write it as {"name": "...", "arguments": {...}}.')
            answered = dialogue.places("assistant")
            tools = tools_in(dialogue.tools, skipped) if dialogue.tools else None
            found = Transcript(
                Conversation(dialogue.messages, tools or ()),
                dialogue.status(answered[-1]) if answered else Status.OK,
                dialogue.model or fields.label("model"),
                *map(fields.label, ("task_id", *_FACTS)),
            )
            if not needs or _meets(needs, found, fields, skipped, prompt=_asks(dialogue), response=answered):
                yield found

    return Transcripts(*_read(source, relative_to, columns, transcripts, "conversations"))


def read_prompts(source: str, *, relative_to: Path = Path(), columns: Columns = _USUAL) -> Prompts:
    """Reads prompts in file order, each text once. A conversation gives its first user turn."""
    seen: set[str] = set()

    def prompts(fields: Fields, skipped: Counter[str]) -> Iterator[Prompt]:
        for dialogue in _dialogues(fields, skipped, replies=False, needs_reply=False):
            text, *later = [m["content"] for m in dialogue.messages if m["role"] == "user"] or [""]
            if later:
                skipped["later turn"] += len(later)
            if not text or text in seen:
                skipped["duplicate" if text else "empty"] += 1
            else:
                seen.add(text)
                yield Prompt(text, *map(fields.label, _FACTS))

    return Prompts(*_read(source, relative_to, columns, prompts, "prompts"))


def read_prompt_rows(source: str, *, relative_to: Path = Path()) -> dict[str, Row]:
    """The prompts of `read_prompts`, each with the first row that holds it, by folded column names."""

    def rows(fields: Fields, skipped: Counter[str]) -> Iterator[tuple[str, Row]]:
        for dialogue in _dialogues(fields, skipped, replies=False, needs_reply=False):
            if text := next((m["content"] for m in dialogue.messages if m["role"] == "user"), ""):
                yield text, folded(fields.row)

    found, _ = _read(source, relative_to, _USUAL, rows, "prompts")
    return dict(found) | dict(reversed(found))


def read_answers(
    source: str,
    *,
    relative_to: Path = Path(),
    columns: Columns = _USUAL,
    needs: Sequence[str] = (),
    every_turn: bool = False,
) -> Answers:
    """Reads every answer, empty and repeated ones too. `needs` names the fields that each must have.

    With `every_turn`, a conversation gives all that the assistant says, each under its first request.
    """
    found: list[Answer] = []
    skipped = scan_answers(
        source, found.append, relative_to=relative_to, columns=columns, needs=needs, every_turn=every_turn
    )
    return Answers(found, skipped)


def scan_answers(
    source: str,
    take: Callable[[Answer], None],
    *,
    relative_to: Path = Path(),
    columns: Columns = _USUAL,
    needs: Sequence[str] = (),
    every_turn: bool = False,
) -> dict[str, int]:
    """As `read_answers`, but gives each answer to `take` and keeps none. Returns what was skipped."""

    def answers(fields: Fields, skipped: Counter[str]) -> Iterator[Answer]:
        for dialogue in _dialogues(fields, skipped, replies=True, needs_reply=True):
            task_id = fields.label("task_id")
            for answer in _answers(dialogue, task_id) if every_turn else [_answer(dialogue, task_id)]:
                if isinstance(answer, str):
                    skipped[answer] += 1
                elif not needs or _meets(needs, answer, fields, skipped, response=True):
                    yield answer

    return _scan(source, relative_to, columns, answers, "answers", take)


def _read(
    source: str,
    folder: Path,
    columns: Columns,
    view: Callable[[Fields, Counter[str]], Iterable[T]],
    what: str,
) -> tuple[list[T], dict[str, int]]:
    found: list[T] = []
    return found, _scan(source, folder, columns, view, what, found.append)


def _scan(
    source: str,
    folder: Path,
    columns: Columns,
    view: Callable[[Fields, Counter[str]], Iterable[T]],
    what: str,
    take: Callable[[T], None],
) -> dict[str, int]:
    opened, fields, is_empty = Source(source, folder, columns), Fields(columns), True

    def visit(_: int, row: Row) -> None:
        nonlocal is_empty
        fields.move_to(row)
        for found in view(fields, opened.skipped):
            is_empty = False
            take(found)

    opened.scan(visit)
    if is_empty:
        left_out = ", ".join(f"{reason}: {count}" for reason, count in opened.skipped.items())
        detail = f" (skipped {left_out})" if left_out else ""
        raise InputError(f"{opened.name} holds no {what}{detail}. Check that it is the right file.")
    return dict(opened.skipped)


def _dialogues(fields: Fields, skipped: Counter[str], *, replies: bool, needs_reply: bool) -> list[Dialogue]:
    if needs_reply and list(fields.row) == ["text"] and fields.column("response") is None:
        return [
            Dialogue(skipped, [Message(role="assistant", content=as_text(fields.row["text"], "response"))])
        ]
    found = list(dialogues_in(fields, skipped, replies=replies))
    if found and not found[0].is_chat and (needs_reply or fields.column("prompt") is None):
        raise fields.missing("response" if needs_reply else "prompt")
    return found


def _asks(dialogue: Dialogue) -> bool:
    return any(message["content"] for message in dialogue.messages if message["role"] == "user")


def _add_context(dialogue: Dialogue, row: Row) -> None:
    """Alpaca's earlier pairs, and a system prompt and tools in columns of their own."""
    pairs = decoded(row.get("history"))
    if isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        earlier = Dialogue(dialogue.skipped)
        for question, reply in pairs:
            earlier.add({"content": question}, "user")
            earlier.add({"content": reply}, "assistant")
        dialogue.prepend(earlier.messages)
    elif pairs:
        dialogue.skipped["unknown history"] += 1
    add_settings(dialogue, row)


def _answer(dialogue: Dialogue, task_id: str | None) -> Answer | str:
    """The assistant's first words after a question, or the reason why there are none."""
    messages, asked, start = dialogue.messages, dialogue.places("user"), dialogue.reply_at
    # A response beside a conversation answers its last question; one inside it is taken from the first.
    question = asked[0 if start is None else -1] if asked else -1
    end = asked[1] if start is None and len(asked) > 1 else len(messages)
    if len(asked) > 1:
        dialogue.skipped["later turn" if start is None else "earlier turn"] += len(asked) - 1
    places = [at for at in range(max(question, start or 0), end) if messages[at]["role"] == "assistant"]
    spoken = [place for place in places if messages[place]["content"].strip()]
    if dialogue.request_failed and not spoken:
        return "failed request"
    if not (usable := spoken or [place for place in places if "tool_calls" not in messages[place]]):
        return "tool call" if places else "no reply"
    if len(spoken) > 1:
        dialogue.skipped["later reply"] += len(spoken) - 1
    return _at(dialogue, usable[0], messages[question]["content"] if asked else None, task_id)


def _answers(dialogue: Dialogue, task_id: str | None) -> Iterator[Answer | str]:
    """Turns before a response in a column of its own were the caller's, and may be anyone's."""
    messages, asked = dialogue.messages, dialogue.places("user")
    places = [
        place for place in dialogue.places("assistant") if place >= max(dialogue.reply_at or 0, *asked[:1], 0)
    ]
    yield from ["no reply"] * (not places)
    for place in places:
        if "tool_calls" in messages[place] and not messages[place]["content"].strip():
            yield "tool call"
            continue
        before = [[m["role"], m["content"]] for m in messages[asked[0] if asked else 0 : place]]
        answer = _at(dialogue, place, messages[asked[0]]["content"] if asked else None, task_id)
        yield (
            replace(answer, history=identify(before))
            if any(role == "assistant" and text.strip() for role, text in before)
            else answer
        )


def _at(dialogue: Dialogue, place: int, prompt: str | None, task_id: str | None) -> Answer:
    status, message = dialogue.status(place), dialogue.messages[place]
    failure = status if status in (Status.REFUSED, Status.FAILED) else None
    is_cut, reasoning = status == Status.TRUNCATED, message.get("reasoning", "")
    return Answer(message["content"], prompt or None, dialogue.model, task_id, is_cut, reasoning, failure)


def _meets(needs: Sequence[str], found: object, fields: Fields, skipped: Counter[str], **has: Any) -> bool:
    lacking = next((field for field in needs if not has.get(field, getattr(found, field, None))), None)
    if lacking == "response" or (
        lacking == "prompt" and (fields.column("prompt") or fields.column("request"))
    ):
        skipped["empty prompt" if lacking == "prompt" else "no reply"] += 1
    elif lacking and fields.column(lacking) is None:
        raise fields.missing(lacking)
    elif lacking:
        raise Fault(f"the {lacking} is empty. Fill it in, or remove the row.")
    return lacking is None
