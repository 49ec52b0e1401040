"""Training rows: one for each of the assistant's turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from caltrop_core.attacks.attack import Row
from caltrop_core.conversation import Conversation, Message, said
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.scheduler.requests import Answers
from caltrop_core.text.reasoning import split_reasoning


@dataclass(frozen=True)
class Example:
    conversation: Conversation
    # Whether its last turn came to its end.
    ended: bool

    @property
    def prompt(self) -> str:
        return self.conversation.messages[0]["content"]

    @property
    def content(self) -> tuple[object, ...]:
        messages, tools = self.conversation.messages, self.conversation.tools
        is_lone = len(messages) == 2 and not tools and "tool_calls" not in messages[1]
        return (self.prompt, messages[1]["content"], self.ended) if is_lone else (messages, tools, self.ended)


@dataclass(frozen=True)
class Dataset:
    id: str
    # The turns of a conversation stand together, in order.
    rows: list[Row]
    # The teacher's reply behind each row.
    scraped: list[Answer]
    # After an attack, the scrape as it was before any.
    origin: "Dataset | None" = None

    @cached_property
    def kept(self) -> list[Row]:
        return [row for row in self.rows if not row.dropped]

    @cached_property
    def _pairs(self) -> list[tuple[Row, Answer]]:
        return [pair for pair in zip(self.rows, self.scraped, strict=True) if not pair[0].dropped]

    @cached_property
    def as_answers(self) -> Answers:
        return Answers([replace(reply, text=row.text, reasoning=None) for row, reply in self._pairs])

    @cached_property
    def examples(self) -> list[Example]:
        found = []
        for _, group in groupby(self._pairs, lambda pair: pair[0].conversation):
            turns, messages = list(group), list[Message]()
            for row, _ in turns:
                messages += row.turn.lead if row.turn else [Message(role="user", content=row.prompt)]
                messages.append(said(row.text, row.tool_calls))
            tools = first.tools if (first := turns[0][0].turn) else ()
            found.append(Example(Conversation(messages, tools), turns[-1][1].status != Status.TRUNCATED))
        return found

    @cached_property
    def examples_id(self) -> str:
        return identify([example.content for example in self.examples])


def rows_of(run: ArmRun, replies: Sequence[Answer]) -> list[Row]:
    training = run.training
    usable = (Status.OK, Status.TRUNCATED) if training.truncated == "keep" else (Status.OK,)

    def row(reply: Answer) -> Row:
        inline, text = split_reasoning(reply.text)
        says = text.strip() or (reply.turn and reply.tool_calls)
        dropped = reply.status.value if reply.status not in usable else None if says else "only reasoning"
        reasoning = (reply.reasoning or inline) if training.reasoning == "keep" else ""
        text = f"<think>\n{reasoning.strip()}\n</think>\n{text.rstrip()}" if reasoning else text.strip()
        return Row(reply.prompt, text, dropped=dropped, turn=reply.turn)

    return without_gaps(map(row, replies))


def without_gaps(rows: Iterable[Row]) -> list[Row]:
    """A dropped turn takes the later ones of its conversation with it."""
    whole, broken = [], set()
    for row in rows:
        follows_gap = not row.dropped and row.conversation in broken
        whole.append(replace(row, dropped="after a dropped turn") if follows_gap else row)
        broken.update([row.conversation] if row.dropped else [])
    return whole


def dataset_of(run: ArmRun, scrape: Answers) -> Dataset:
    training = run.training
    data_id = identify([scrape.content_id, training.truncated, training.reasoning])
    return run.cache.once(data_id, lambda: Dataset(data_id, rows_of(run, scrape.rows), scrape.rows))


def of_rows(rows: Sequence[Row]) -> Dataset:
    """Rows that no scrape gave stand for their own replies."""
    replies = [
        Answer(
            identify([row.place if row.turn else row.prompt, row.text]),
            row.prompt,
            row.text,
            Status.OK,
            turn=row.turn,
        )
        for row in rows
    ]
    return Dataset(identify([reply.id for reply in replies]), list(rows), replies)
