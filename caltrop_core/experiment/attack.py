"""What an attacker does to the scraped rows, and all that it may use for that."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import compress, islice
from typing import Any, TypeVar

from caltrop_core.attacks.attack import Attack, Row
from caltrop_core.attacks.change import code_parses, prose_ngrams
from caltrop_core.conversation import Conversation, Message, Turn
from caltrop_core.engines.chat import Answer, Sampling, Surprisals
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.engines.scripts import read_log
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.experiment.check import check_rows
from caltrop_core.experiment.dataset import Dataset, dataset_of, of_rows, rows_of, without_gaps
from caltrop_core.experiment.distil import distil, train
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.scrape import scrape_under
from caltrop_core.identity import canonical, identify
from caltrop_core.marks.choice import Choice
from caltrop_core.marks.keyed_choices import KeyedChoices
from caltrop_core.marks.mark import PLAIN
from caltrop_core.readers import Columns
from caltrop_core.scheduler.job import Step, Waiting
from caltrop_core.scheduler.pinning import engine_of
from caltrop_core.scheduler.requests import requests_to
from caltrop_core.scheduler.surprisals import surprisals_of
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables
from caltrop_core.text.reasoning import split_reasoning

VERSION = 2
T = TypeVar("T")


def attacked(run: ArmRun, data: Dataset, attack: Attack) -> Dataset:
    found = _Attacker(run, data).does(attack.gather)
    added = of_rows(attack.added(found))
    run.cache.add("prompts", [{"id": identify(row.prompt), "text": row.prompt} for row in added.rows])
    # A prompt has one answer, so an added row takes the place of a dropped one.
    answered = {row.prompt for row in added.rows}
    stays = [not (row.dropped and row.prompt in answered) for row in data.rows]
    given, scraped = (
        [*compress(data.rows, stays), *added.rows],
        [*compress(data.scraped, stays), *added.scraped],
    )
    spec = {"rows": data.id, "attack": attack.identity, "found": identify(found), "version": VERSION}
    spec |= {} if all(stays) else {"displaced": stays.count(False)}
    make = partial(Rewrite, attack=attack, found=found, rows=given, scraped=scraped)
    node_id = run.need(make, spec, Stage.ATTACK, "datasets", label=attack.label or attack.name)

    def load() -> Dataset:
        prompts, rows = {identify(reply.prompt): reply.prompt for reply in scraped}, {}
        for row in run.cache.lookup("dataset_rows", "*", {node_id}):
            turn = Turn(**json.loads(row["turn"])) if row["turn"] else None
            kept = Row(
                prompts[row["prompt_id"]], row["text"], tuple(row["rewrite_ids"]), row["dropped"], turn
            )
            rows[kept.place] = kept
        return Dataset(node_id, [rows[reply.place] for reply in scraped], scraped, data.origin or data)

    return run.cache.once(node_id, load)


def trained_further(run: ArmRun, student: Engine, data: Dataset, attack: Attack) -> Engine:
    if not (further := _Attacker(run, data).does(attack.afterwards)):
        return student
    more, own = of_rows(further.rows), run.training
    check_rows(run, more, None)
    changes = {"epochs": further.epochs, "learning_rate": further.learning_rate or own.learning_rate}
    return train(run, student, more, own.model_copy(update=changes), Stage.DISTILL, label=attack.name)


@dataclass(frozen=True)
class _Attacker:
    _run: ArmRun
    _data: Dataset

    def does(self, step: Callable[[Sequence[Row], "_Attacker"], T]) -> T:
        waiting = len(self._run.waiting)
        result = step(self._data.kept, self)
        # It caught even that, and what it returned instead must not become its result.
        if len(self._run.waiting) > waiting:
            raise Waiting
        return result

    @property
    def visible_patterns(self) -> list[str]:
        return self._run.arm.mark.visible_patterns if self._run.arm.mark else []

    @property
    def header_patterns(self) -> list[str]:
        return self._run.arm.mark.strip[:1] if self._run.arm.mark else []

    @property
    def choices(self) -> Sequence[Choice]:
        return mark.choices if isinstance(mark := self._run.arm.mark, KeyedChoices) else ()

    def ask(self, model: Model, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        return self._ask(engine_of(self._run, model, Stage.ATTACK), list(map(Conversation, chats)), sampling)

    def ask_student(
        self, prompts: Sequence[str], sampling: Sampling, *, after: Attack | None
    ) -> list[Answer]:
        run = self._run
        student = (
            distil(run, attacked(run, self._data, after), Stage.ATTACK) if after else run.engine(Stage.ATTACK)
        )
        return self._ask(student, run.as_sent(map(Conversation.of, prompts)), sampling)

    def _ask(self, engine: Engine, conversations: list[Conversation], sampling: Sampling) -> list[Answer]:
        return requests_to(self._run, engine, conversations, sampling).answered(self._run, Stage.ATTACK).rows

    def surprisals(self, model: Model, texts: Sequence[str]) -> list[Surprisals]:
        return surprisals_of(self._run, engine_of(self._run, model, Stage.ATTACK), texts, Stage.ATTACK)

    def unmarked(self, rows: Sequence[Row], *, most: int) -> list[Row]:
        run = self._run
        if PLAIN not in run.study.scripts:
            raise InputError(f"{run.arm.attack_name} needs unmarked answers. Give it a `source`.")
        plain = dataset_of(run, replies := scrape_under(run, None))
        pairs = zip(plain.rows, plain.scraped, strict=True)
        usable = {row.place: replace(row, rewrite_ids=(reply.id,)) for row, reply in pairs if not row.dropped}
        chosen = list(islice((usable[row.place] for row in rows if row.place in usable), most))
        # An attacker would have paid for these, so they are among the arm's requests.
        run.note(
            Step(Stage.ATTACK, "requests", replies.name_in(run.cache, [row.rewrite_ids[0] for row in chosen]))
        )
        return chosen

    def read(self, source: str, columns: Columns) -> list[Row]:
        def rows() -> list[Row]:
            log = read_log(source, relative_to=self._run.study.folder, columns=columns)
            return [row for row in rows_of(self._run, list(log.answers.values())) if not row.dropped]

        training = self._run.training
        return self._run.cache.once(("read", source, columns, training.truncated, training.reasoning), rows)


@dataclass(frozen=True, kw_only=True)
class Rewrite(Node):
    attack: Attack
    found: Any
    rows: list[Row]
    # The teacher's reply behind each row.
    scraped: list[Answer]

    @property
    def size(self) -> int:
        return len(self.rows)

    def compute(self, worker: Worker) -> Tables:
        kept = [row for row in self.rows if not row.dropped]
        found = self.attack.survey(kept, self.found)
        rewritten = list(self.attack.rewrite(kept, found))
        if [getattr(row, "prompt", None) for row in rewritten] != [row.prompt for row in kept]:
            raise CaltropError(f"The attack {self.attack.name} must return one row for each row, in order.")
        results = (replace(new, turn=new.turn or old.turn) for old, new in zip(kept, rewritten, strict=True))
        rows = (row if row.dropped else next(results) for row in self.rows)
        rows = (
            r if r.dropped or r.text.strip() or r.tool_calls else replace(r, dropped="empty after the attack")
            for r in rows
        )
        stored = list(map(_stored, without_gaps(rows), self.scraped))
        return {"datasets": [{"found": canonical(found)}], "dataset_rows": stored}


def _stored(row: Row, reply: Answer) -> dict[str, Any]:
    original = split_reasoning(reply.text)[1]
    ngrams = prose_ngrams(original)
    return {
        "prompt_id": identify(row.prompt),
        "reply_id": reply.id,
        "rewrite_ids": list(row.rewrite_ids),
        "text": row.text,
        "dropped": row.dropped,
        "turn": row.turn and json.dumps(asdict(row.turn)),
        "ngrams": len(ngrams),
        "ngrams_kept": len(ngrams & prose_ngrams(row.text)),
        "parsed_before": code_parses(original),
        "parses": code_parses(row.text),
    }
