"""From training rows to a student: what the attacker may do, and the training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from caltrop_core.attacks.attack import Answer, Attack, Row
from caltrop_core.conversation import Message
from caltrop_core.engines.chat import Sampling, Surprisals
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import PLAIN
from caltrop_core.identity import identify
from caltrop_core.planning.asking import asking
from caltrop_core.planning.checking import check_rows
from caltrop_core.planning.datasets import Dataset, of_rows, rewritten, unattacked
from caltrop_core.planning.scraping import chats, scrape_for
from caltrop_core.planning.speakers import speaker_of
from caltrop_core.planning.surprising import surprisals_of
from caltrop_core.planning.trail import Trail
from caltrop_core.readers import Columns
from caltrop_core.study.saved import read_pairs
from caltrop_core.training import config
from caltrop_core.work.distill import Distill
from caltrop_core.work.unit import Stage


def attack(trail: Trail, data: Dataset, link: Attack) -> Dataset:
    return rewritten(trail, data, link, link.gather(data.kept, _Attacker(trail, data)))


def distil(trail: Trail, data: Dataset, stage: Stage) -> Engine:
    check_rows(trail, data.id, data.rows, data.scraped)
    base = speaker_of(trail, trail.arm.model, stage)
    return _trained(trail, base, data, trail.study.settings.training, stage)


def train_further(trail: Trail, student: Engine, data: Dataset, link: Attack) -> Engine:
    if not (lessons := link.afterwards(data.kept, _Attacker(trail, data))):
        return student
    more, own = of_rows(lessons.rows), trail.study.settings.training
    check_rows(trail, more.id, more.rows, more.scraped, is_marked=False)
    changes = {"epochs": lessons.epochs, "learning_rate": lessons.learning_rate or own.learning_rate}
    return _trained(trail, student, more, own.model_copy(update=changes), Stage.DISTILL, label=link.name)


def _trained(
    trail: Trail,
    start: Engine,
    data: Dataset,
    settings: config.Training,
    stage: Stage,
    label: str | None = None,
) -> Engine:
    ledger, seed, attempt = trail.ledger, trail.arm.seed, 0
    assert start.checkpoint
    assert seed is not None
    spec = start.checkpoint.identity | settings.model_dump(
        exclude={"reasoning", "truncated", "checkpoint_seconds"}
    )
    spec |= {"rows": data.lessons_id, "precision": start.precision, "seed": seed, "version": config.VERSION}
    spec |= {"start": start.adapter} if start.adapter else {}
    make = partial(
        Distill,
        model=start.model,
        checkpoint=start.checkpoint,
        adapter=start.adapter,
        precision=start.precision,
        rows=data.lessons,
        settings=settings,
        seed=seed,
    )
    while True:
        node_id = trail.need(make, spec | {"attempt": attempt}, stage, "trainings", label=label)
        adapter, attempt = ledger.rows("trainings", node_id)[0]["adapter"], attempt + 1
        # Exports leave weights out. A student that has to answer something new is then trained again.
        is_lost = adapter in ledger.wanted_adapters and not ledger.store.files.has_adapter(adapter)
        if not is_lost and not ledger.is_finished(identify(ledger.specs[node_id] | {"attempt": attempt})):
            return replace(start, adapter=adapter)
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

    def _ask(self, speaker: Engine, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        return asking(self._trail, speaker, chats, sampling).answered(self._trail, Stage.ATTACK).answers

    def surprisals(self, model: Model, texts: Sequence[str]) -> list[Surprisals]:
        return surprisals_of(self._trail, speaker_of(self._trail, model, Stage.ATTACK), texts)

    def unmarked(self, rows: Sequence[Row], *, most: int) -> list[Row]:
        trail, ledger = self._trail, self._trail.ledger
        if not trail.study.has_scrape(PLAIN):
            raise InputError(f"{trail.arm.attack_name} needs unmarked answers. Give it a `source`.")
        replies = scrape_for(trail, None)
        plain = unattacked(trail, replies)
        usable = {
            row.prompt: replace(row, rewrite_ids=(reply.id,))
            for row, reply in zip(plain.rows, plain.scraped, strict=True)
            if not row.dropped
        }
        chosen = list(islice((usable[row.prompt] for row in rows if row.prompt in usable), most))
        # An attacker would have paid for these, so they are among the arm's requests.
        used = [replies.requests[row.rewrite_ids[0]] for row in chosen]
        node_id = ledger.name({"requests": identify(sorted(request["id"] for request in used))})
        ledger.add("requests", [{"node_id": node_id} | request for request in used])
        trail.note(Stage.ATTACK, "requests", node_id)
        return chosen

    def read(self, source: str, columns: Columns) -> list[Row]:
        def rows() -> list[Row]:
            answers = read_pairs(source, relative_to=self._trail.study.folder, columns=columns).rows
            return [
                Row(str(a.prompt), a.response.strip())
                for a in answers
                if a.response.strip() and not a.truncated
            ]

        return self._trail.ledger.once(("read", source, columns), rows)
