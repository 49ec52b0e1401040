"""Conversations from a file, taken apart into the turns that a teacher is asked for or has given."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from caltrop_core.conversation import Message, ToolCall, Turn, said
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer
from caltrop_core.identity import identify
from caltrop_core.readers import Columns, Prompt, Transcript, read_transcripts
from caltrop_core.text.reasoning import split_reasoning

_PREFERRED = [Status.OK, Status.TRUNCATED, Status.REFUSED, Status.EMPTY, Status.FAILED]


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
    def name(self) -> str:
        return self.id or self.opening.text

    @property
    def texts(self) -> list[str]:
        """All that the user and the tools say, the opening first."""
        return [message["content"] for cue in self.cues for message in cue.lead] or [self.opening.text]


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


def read_log(source: str, *, relative_to: Path, columns: Columns) -> Log:
    """Conversations with their replies, each once, although a gateway logs every try at every turn."""
    read = read_transcripts(source, relative_to=relative_to, columns=columns, needs=["prompt", "response"])
    skipped, logged = Counter(read.skipped), list[_Logged]()
    for transcript in read.rows:
        if (cues := _cues(transcript, skipped)) and not cues[-1].reply:
            cues.pop()
            skipped["no reply"] += 1
        logged += [_Logged(transcript, cues)] * bool(cues)
    # Of several tries a whole one counts, whatever their order.
    logged.sort(key=lambda each: (_PREFERRED.index(each.transcript.status), each.content_id))
    # Clients leave reasoning out of what they send back, so each reply is taken from the row that it ended.
    replies = {each.histories[-1][1]: each.cues[-1].reply for each in reversed(logged)}
    answered = {asked for each in logged for asked, _ in each.histories[: None if each.is_whole else -1]}
    continued = {history for each in logged for _, history in each.histories[:-1]}
    scripts, answers = dict[str, Script](), dict[str, Answer]()
    for each in logged:
        asked, history = each.histories[-1]
        script = _script(each.transcript, each.cues, history)
        if history in continued:
            skipped["start of a longer conversation"] += 1
        elif (asked in answered and not each.is_whole) or scripts.setdefault(
            script.id or script.opening.text, script
        ) is not script:
            skipped["repeated prompt"] += 1
        else:
            for number, (cue, (_, so_far)) in enumerate(zip(each.cues, each.histories, strict=True)):
                reply, is_last = replies.get(so_far, cue.reply), cue is each.cues[-1]
                assert reply
                turn, status = (
                    turn_of(script, number, cue.lead, cue.calls),
                    each.transcript.status if is_last else Status.OK,
                )
                answer_id = identify([script.id, number, script.opening.text, reply, status])
                answer = Answer(
                    answer_id,
                    script.opening.text,
                    reply["content"],
                    status,
                    reply.get("reasoning"),
                    cue.calls,
                    turn=turn,
                )
                answers[answer.place] = answer
    return Log(list(scripts.values()), answers, dict(skipped))


@dataclass(frozen=True)
class _Logged:
    transcript: Transcript
    cues: list[Cue]

    @property
    def is_whole(self) -> bool:
        return self.transcript.status == Status.OK

    @property
    def content_id(self) -> str:
        return identify([[cue.lead, cue.reply] for cue in self.cues])

    @cached_property
    def histories(self) -> list[tuple[str, str]]:
        """For each turn, hashes of all that was said before the reply, and with it."""
        found = [("", "")]
        for cue in self.cues:
            asked, text = identify([found[-1][1], cue.lead]), cue.reply["content"] if cue.reply else ""
            found.append((asked, identify([asked, split_reasoning(text)[1].strip(), cue.calls])))
        return found[1:]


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
