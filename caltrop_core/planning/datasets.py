"""Training rows, from a scrape and through each attack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from caltrop_core.attacks.attack import Answer, Attack, Row
from caltrop_core.endings import Status
from caltrop_core.identity import identify
from caltrop_core.planning.asking import Batch
from caltrop_core.planning.trail import Trail
from caltrop_core.text.reasoning import split_reasoning
from caltrop_core.work import rewrite
from caltrop_core.work.unit import Stage


@dataclass(frozen=True)
class Dataset:
    id: str
    rows: list[Row]
    # The teacher's reply behind each row.
    scraped: list[Answer]

    @cached_property
    def kept(self) -> list[Row]:
        return [row for row in self.rows if not row.dropped]

    @cached_property
    def as_answers(self) -> Batch:
        pairs = zip(self.rows, self.scraped, strict=True)
        return Batch([replace(reply, text=row.text) for row, reply in pairs if not row.dropped])

    @cached_property
    def lessons(self) -> list[tuple[str, str, bool]]:
        return [(a.prompt, a.text, a.status != Status.TRUNCATED) for a in self.as_answers.answers]

    @cached_property
    def lessons_id(self) -> str:
        return identify(self.lessons)


def unattacked(trail: Trail, scrape: Batch) -> Dataset:
    training = trail.study.settings.training
    usable = (Status.OK, Status.TRUNCATED) if training.truncated == "keep" else (Status.OK,)

    def row(reply: Answer) -> Row:
        inline, text = split_reasoning(reply.text)
        dropped = (
            reply.status.value if reply.status not in usable else None if text.strip() else "only reasoning"
        )
        if training.reasoning == "keep" and (reasoning := reply.reasoning or inline):
            text = f"<think>\n{reasoning.strip()}\n</think>\n{text}"
        return Row(reply.prompt, text.strip(), dropped=dropped)

    key = identify([scrape.content_id, training.truncated, training.reasoning])
    return trail.ledger.once(
        key, lambda: Dataset(key, [row(reply) for reply in scrape.answers], scrape.answers)
    )


def of_rows(rows: Sequence[Row]) -> Dataset:
    """Rows that no scrape gave stand for their own replies."""
    replies = [Answer(identify([row.prompt, row.text]), row.prompt, row.text, Status.OK) for row in rows]
    return Dataset(identify([reply.id for reply in replies]), list(rows), replies)


def rewritten(trail: Trail, data: Dataset, link: Attack, found: Any) -> Dataset:
    added = of_rows(link.added(found))
    trail.ledger.add("prompts", [{"id": identify(row.prompt), "text": row.prompt} for row in added.rows])
    given, scraped = data.rows + added.rows, data.scraped + added.scraped
    spec = {"rows": data.id, "attack": link.identity, "found": identify(found), "version": rewrite.VERSION}
    make = partial(rewrite.Rewrite, attack=link, found=found, rows=given, scraped=scraped)
    node_id = trail.need(make, spec, Stage.ATTACK, "datasets", label=link.label or link.name)

    def load() -> Dataset:
        stored = {row["reply_id"]: row for row in trail.ledger.lookup("dataset_rows", "*", {node_id})}
        pairs = ((reply.prompt, stored[reply.id]) for reply in scraped)
        rows = [Row(prompt, row["text"], tuple(row["rewrite_ids"]), row["dropped"]) for prompt, row in pairs]
        return Dataset(node_id, rows, scraped)

    return trail.ledger.once(node_id, load)
