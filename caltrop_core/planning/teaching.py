"""From a scrape to a student: attacks, then training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from caltrop_core.attacks.attack import Answer, Attack, Row
from caltrop_core.engines.chat import Message, Sampling, Status
from caltrop_core.engines.config import Model
from caltrop_core.identity import identify
from caltrop_core.planning.asking import Batch, asking
from caltrop_core.planning.checking import check_rows
from caltrop_core.planning.scraping import chats
from caltrop_core.planning.speakers import Speaker, speaker_of
from caltrop_core.planning.trail import Trail
from caltrop_core.text.reasoning import split_reasoning
from caltrop_core.training import config
from caltrop_core.work import rewrite
from caltrop_core.work.distill import Distill
from caltrop_core.work.unit import Stage


@dataclass(frozen=True)
class Dataset:
    id: str
    rows: list[Row]
    # The teacher's reply behind each row.
    scraped: list[Answer]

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


def attack(trail: Trail, data: Dataset, link: Attack) -> Dataset:
    found = link.gather([row for row in data.rows if not row.dropped], _Attacker(trail, data))
    spec = {"rows": data.id, "attack": link.identity, "found": identify(found), "version": rewrite.VERSION}
    make = partial(rewrite.Rewrite, attack=link, found=found, rows=data.rows, scraped=data.scraped)
    node_id = trail.need(make, spec, Stage.ATTACK, "datasets", label=link.label or link.name)

    def load() -> Dataset:
        stored = {row["reply_id"]: row for row in trail.ledger.lookup("dataset_rows", "*", {node_id})}
        pairs = ((reply.prompt, stored[reply.id]) for reply in data.scraped)
        rows = [Row(prompt, row["text"], tuple(row["rewrite_ids"]), row["dropped"]) for prompt, row in pairs]
        return Dataset(node_id, rows, data.scraped)

    return trail.ledger.once(node_id, load)


def distil(trail: Trail, data: Dataset, stage: Stage) -> Speaker:
    check_rows(trail, data.id, data.rows, data.scraped)
    base, settings, seed = (
        speaker_of(trail, trail.arm.model, stage),
        trail.study.settings.training,
        trail.arm.seed,
    )
    assert base.checkpoint
    assert seed is not None
    spec = base.checkpoint.identity | settings.model_dump(exclude={"reasoning", "truncated"})
    make = partial(
        Distill,
        checkpoint=base.checkpoint,
        precision=base.precision,
        rows=data.lessons,
        settings=settings,
        seed=seed,
    )
    known = {"rows": data.lessons_id, "precision": base.precision, "seed": seed, "version": config.VERSION}
    ledger, attempt = trail.ledger, 0
    while True:
        node_id = trail.need(make, spec | known | {"attempt": attempt}, stage, "trainings")
        adapter, attempt = ledger.rows("trainings", node_id)[0]["adapter"], attempt + 1
        # Exports leave weights out. A student that has to answer something new is then trained again.
        is_lost = adapter in ledger.wanted_adapters and not ledger.store.files.has_adapter(adapter)
        if not is_lost and not ledger.is_finished(identify(ledger.specs[node_id] | {"attempt": attempt})):
            return replace(base, adapter=adapter)
        trail.steps.pop()


@dataclass(frozen=True)
class _Attacker:
    _trail: Trail
    _data: Dataset

    @property
    def visible_patterns(self) -> list[str]:
        return self._trail.arm.habit.visible_patterns if self._trail.arm.habit else []

    def ask(self, model: Model, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        return self._ask(speaker_of(self._trail, model, Stage.ATTACK), chats, sampling)

    def ask_student(
        self, prompts: Sequence[str], sampling: Sampling, *, after: Attack | None
    ) -> list[Answer]:
        trail = self._trail
        if after is None:
            return self.ask(trail.arm.model, chats(trail, prompts), sampling)
        return self._ask(
            distil(trail, attack(trail, self._data, after), Stage.ATTACK), chats(trail, prompts), sampling
        )

    def _ask(self, speaker: Speaker, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        return asking(self._trail, speaker, chats, sampling).answered(self._trail, Stage.ATTACK).answers
