"""Conversations from a file, taken apart into the turns that a teacher is asked for or has given."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from caltrop_core.conversation import Message, ToolCall, Turn, said
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer
from caltrop_core.identity import identify
from caltrop_core.readers import Columns, Prompt, Transcript, read_transcripts


@dataclass(frozen=True, slots=True)
class Cue:
    """What the user or the tools say, and what the file has the assistant reply."""

    lead: list[Message]
    reply: Message | None = None

    @property
    def calls(self) -> Sequence[ToolCall]:
        return self.reply.get("tool_calls", ()) if self.reply else ()


@dataclass(frozen=True, slots=True)
class Script:
    """The user's side of a conversation."""

    opening: Prompt
    # These three are empty for a lone prompt.
    id: str = ""
    cues: Sequence[Cue] = ()
    tools: Sequence[dict[str, Any]] = ()

    @property
    def text(self) -> str:
        """All that the user and the tools say."""
        return "\n".join(m["content"] for cue in self.cues for m in cue.lead) or self.opening.text


@dataclass(frozen=True)
class Log:
    scripts: list[Script] = field(default_factory=list)
    # The assistant's turns, by their place.
    answers: dict[str, Answer] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)


def _cues(transcript: Transcript, skipped: Counter[str]) -> list[Cue]:
    messages = [message for message in transcript.conversation.messages if message["role"] != "system"]
    skipped.update("system prompt" for _ in transcript.conversation.messages[len(messages) :])
    start = next((place for place, m in enumerate(messages) if m["role"] == "user"), len(messages))
    skipped.update("turn before the first request" for _ in messages[:start])
    if all(message["role"] == "user" for message in messages):
        return [Cue([message]) for message in messages]
    cues: list[Cue] = []
    for message in messages[start:]:
        if message["role"] != "assistant":
            lead = cues.pop().lead if cues and not cues[-1].reply else []
            cues.append(Cue([*lead, message]))
        elif earlier := cues[-1].reply:
            text = "\n\n".join(filter(None, [earlier["content"], message["content"]]))
            thought = "\n\n".join(filter(None, [earlier.get("reasoning"), message.get("reasoning")]))
            cues[-1] = Cue(
                cues[-1].lead, said(text, [*cues[-1].calls, *message.get("tool_calls", ())], thought)
            )
        else:
            cues[-1] = Cue(cues[-1].lead, message)
    return cues


def _script(transcript: Transcript, cues: list[Cue], content: Any) -> Script:
    t, tools = transcript, transcript.conversation.tools
    opening = Prompt(cues[0].lead[0]["content"], t.library, t.kind, t.latest_version, t.as_of)
    is_lone = len(cues) == len(cues[0].lead) == 1 and not (tools or cues[0].calls)
    return Script(opening) if is_lone else Script(opening, identify([content, tools]), cues, tools)


def read_scripts(source: str, *, relative_to: Path, columns: Columns) -> Log:
    """Each once. The file's own replies count only where they call a tool whose result follows."""
    read = read_transcripts(source, relative_to=relative_to, columns=columns, replies=False)
    scripts, skipped = dict[str, Script](), Counter(read.skipped)
    for transcript in read.rows:
        if not ((cues := _cues(transcript, skipped)) and cues[0].lead[0]["content"]):
            skipped["empty"] += 1
            continue
        script = _script(transcript, cues, [[cue.lead, cue.calls] for cue in cues])
        if scripts.setdefault(script.id or script.opening.text, script) is not script:
            skipped["duplicate"] += 1
    return Log(list(scripts.values()), {}, dict(skipped))


def preference(answer: Answer) -> tuple[int, str]:
    """Of several answers to one prompt the least counts: a whole one if possible, whatever their order."""
    rank = [Status.OK, Status.TRUNCATED, Status.REFUSED, Status.EMPTY, Status.FAILED].index(answer.status)
    return rank, answer.id


def read_log(source: str, *, relative_to: Path, columns: Columns) -> Log:
    """Conversations with their replies. A gateway logs each again as it grows, and the longest is kept."""
    read = read_transcripts(source, relative_to=relative_to, columns=columns, needs=["prompt", "response"])
    found, begun, skipped = dict[str, tuple[Script, list[Answer]]](), set[str](), Counter(read.skipped)
    for transcript in read.rows:
        cues = _cues(transcript, skipped)
        if cues and not cues[-1].reply:
            cues.pop()
            skipped["no reply"] += 1
        if not cues:
            continue
        histories = list(_histories(cues))
        begun.update(histories[:-1])
        script = _script(transcript, cues, histories[-1])
        new = (
            script,
            [
                _answer(script, n, cue, transcript.status if cue is cues[-1] else Status.OK)
                for n, cue in enumerate(cues)
            ],
        )
        if (old := found.setdefault(script.id or script.opening.text, new)) is not new:
            skipped["repeated prompt"] += 1
            found[script.id or script.opening.text] = min(old, new, key=lambda pair: preference(pair[1][-1]))
    whole = [
        (script, answers)
        for script, answers in found.values()
        if not begun or list(_histories(script.cues or [_lone(answers[0])]))[-1] not in begun
    ]
    skipped.update("start of a longer conversation" for _ in range(len(found) - len(whole)))
    return Log(
        [script for script, _ in whole], {a.place: a for _, turns in whole for a in turns}, dict(skipped)
    )


def _lone(answer: Answer) -> Cue:
    return Cue([Message(role="user", content=answer.prompt)], said(answer.text))


def _histories(cues: Sequence[Cue]) -> Iterable[str]:
    """A hash of all that was said up to each turn. Clients leave reasoning out of what they send back."""
    history = ""
    for cue in cues:
        yield (history := identify([history, cue.lead, cue.reply and cue.reply["content"], cue.calls]))


def _answer(script: Script, number: int, cue: Cue, status: Status) -> Answer:
    assert cue.reply
    text, reasoning = cue.reply["content"], cue.reply.get("reasoning")
    answer_id = identify([script.opening.text, text, status, *([script.id, number] if script.id else [])])
    turn = turn_of(script, number, cue.lead, cue.calls)
    return Answer(answer_id, script.opening.text, text, status, reasoning, cue.calls, turn=turn)


def turn_of(script: Script, number: int, lead: list[Message], calls: Sequence[ToolCall]) -> Turn | None:
    return Turn(script.id, number, lead, () if number else script.tools, calls) if script.id else None


def results_for(
    calls: Sequence[ToolCall], logged: Sequence[ToolCall], lead: list[Message]
) -> list[Message] | None:
    """The logged results, addressed to these calls. None unless the very same calls were logged."""

    def meaning(call: ToolCall) -> str:
        try:
            return identify([call["function"]["name"], json.loads(call["function"]["arguments"] or "{}")])
        except ValueError:
            return identify(call["function"])

    own, theirs = sorted(calls, key=meaning), sorted(logged, key=meaning)
    ids = {old["id"]: new["id"] for old, new in zip(theirs, own, strict=False)}
    results = {message.get("tool_call_id") for message in lead if message["role"] == "tool"}
    if list(map(meaning, own)) != list(map(meaning, theirs)) or results != ids.keys():
        return None
    return [{**m, "tool_call_id": ids[m["tool_call_id"]]} if m["role"] == "tool" else m for m in lead]
