"""Saved answers and ready-made scrapes from any source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from caltrop_core.endings import Status
from caltrop_core.readers.columns import Columns, Fields, as_text
from caltrop_core.readers.conversations import Turn, prompt_turns, read_turn
from caltrop_core.readers.records import Source
from caltrop_core.readers.rows import Fault, Row

_CUT_SHORT = ("length", "max_tokens", "truncated")
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "", "none", "nan"), False),
}


@dataclass(frozen=True, slots=True)
class Answer:
    response: str
    prompt: str | None = None
    model: str | None = None
    task_id: str | None = None
    truncated: bool = False

    @property
    def status(self) -> Status:
        return Status.TRUNCATED if self.truncated else Status.OK if self.response.strip() else Status.EMPTY


@dataclass(frozen=True)
class Answers:
    rows: list[Answer]
    skipped: dict[str, int]


def read_answers(
    source: str,
    *,
    relative_to: Path = Path(),
    columns: Columns = Columns(),  # noqa: B008
    needs: Sequence[str] = (),
) -> Answers:
    """Reads every answer, empty and repeated ones too. `needs` names the fields that each must have."""
    opened = Source(source, relative_to=relative_to)
    answers: list[Answer] = []

    def keep(_: int, row: Row) -> None:
        fields = Fields(row, columns)
        for answer in _answers(fields, opened.skipped):
            lacking = next((field for field in needs if getattr(answer, field) is None), None)
            if lacking is None:
                answers.append(answer)
            elif fields.column(lacking) is None:
                raise fields.missing(lacking)
            elif lacking == "prompt":
                opened.skipped["empty prompt"] += 1
            else:
                raise Fault(f"the {lacking} is empty. Fill it in, or remove the row.")

    opened.scan(keep, columns=columns)
    if not answers:
        raise opened.nothing_found("answers")
    return Answers(answers, dict(opened.skipped))


def _answers(fields: Fields, skipped: Counter[str]) -> Iterator[Answer]:
    column = fields.column("response")
    if column is None and list(fields.row) == ["text"]:
        yield Answer(as_text(fields.row["text"], "response"))
        return
    turns = prompt_turns(fields)
    asked = [place for place, turn in enumerate(turns) if turn.speaker == "user"]
    # A response beside a conversation answers its last question; one inside it is taken from the first.
    place = asked[0 if column is None else -1] if asked else -1
    if len(asked) > 1:
        skipped["later turn" if column is None else "earlier turn"] += len(asked) - 1
    prompt = turns[place].text.strip() if asked else ""
    blank = Answer("", prompt or None, fields.label("model"), fields.label("task_id"), _truncated(fields))

    if column is not None:
        found = _in_cell(fields.row, column, blank)
    elif isinstance(fields.value("prompt"), list) or len(turns) > 1:
        found = [_reply(list(takewhile(lambda turn: turn.speaker != "user", turns[place + 1 :])), blank)]
    else:
        raise fields.missing("response")
    for answer in found:
        if isinstance(answer, str):
            skipped[answer] += 1
        else:
            yield answer


def _truncated(fields: Fields) -> bool:
    flag = str(fields.value("truncated")).strip().lower()
    if flag not in _FLAGS:
        raise Fault(f"`truncated` is {flag[:40]!r}. Write true or false.")
    return _FLAGS[flag] or str(fields.value("finish_reason")).strip().lower() in _CUT_SHORT


def _reply(turns: list[Turn], blank: Answer) -> Answer | str:
    """The assistant's first words, or the reason why there are none."""
    texts = [turn.text for turn in turns if turn.speaker == "assistant"]
    if texts:
        return replace(blank, response=next(filter(str.strip, texts), texts[0]))
    return "tool call" if any(turn.speaker == "tool call" for turn in turns) else "no reply"


def _in_cell(row: Row, column: str, blank: Answer) -> list[Answer | str]:
    value = row[column]
    if not value and row.get("error"):
        return ["failed request"]
    if column == "choices":
        return _in_completion(row, blank)
    if isinstance(value, dict) and "status_code" in value:
        return _in_completion(value.get("body"), blank) if value["status_code"] == 200 else ["failed request"]
    if isinstance(value, dict) and "choices" in value:
        return _in_completion(value, blank)
    if isinstance(value, dict) and "role" in value:
        value = [value]
    if isinstance(value, list) and all(isinstance(message, dict) for message in value):
        return [_reply([read_turn(message) for message in value], blank)]
    return [replace(blank, response=as_text(value, "response"))]


def _in_completion(body: Any, blank: Answer) -> list[Answer | str]:
    """One answer for each choice of an OpenAI completion."""
    choices = body.get("choices") if isinstance(body, dict) else None
    if not isinstance(choices, list) or not all(isinstance(choice, dict) for choice in choices):
        raise Fault("the response has no list of `choices`. Use the output of a (chat) completions request.")
    model = blank.model or as_text(body.get("model"), "model") or None
    found = []
    for choice in choices:
        message = choice.get("message") or {"content": choice.get("text")}
        turn = read_turn({"role": "assistant", **message} if isinstance(message, dict) else message)
        truncated = choice.get("finish_reason") in _CUT_SHORT
        found.append(_reply([turn], replace(blank, model=model, truncated=truncated)))
    return found or ["no reply"]
