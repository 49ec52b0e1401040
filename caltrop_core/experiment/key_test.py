"""The test of answers against a key, for a study and an audit alike.

A mark reads each answer without the key. The key counts the readings, and SQL makes a p-value of that.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

from caltrop_core.engines.chat import Answer, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability, Worker
from caltrop_core.experiment.measure import Scoring
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import KeyedMark, Reading, Sample
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.pinning import checkpoint_of, engine_of
from caltrop_core.scheduler.requests import Answers, requests_to
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import AUDIT, TRAINING

VERSION = 1
_COLUMNS = ("cell", "variant")
Record = Callable[[str, Callable[[], Iterable[Any]]], None]


@dataclass(frozen=True)
class Readings:
    job: Job
    node_id: str
    answers: Answers
    # What the mark's scorer said, by the answer's id.
    scorer_replies: dict[str, Answer]

    @cached_property
    def all(self) -> list[Reading]:
        stored = {
            row["reply_id"]: {name: row[name] for name in _COLUMNS} | json.loads(row["reading"] or "{}")
            for row in self.job.cache.rows("variants", self.node_id)
        }
        return [stored[answer.id] for answer in self.answers.rows]


def read_answers(job: Job, answers: Answers, mark: KeyedMark, teacher: Model | None, probe: str) -> Readings:
    replies: dict[str, Answer] = {}
    if scorer := mark.scorer:
        cases = {a.id: mark.scorer_request(Sample(a.prompt, a.text, a.reasoning)) for a in answers.rows}
        asked = {answer_id: case for answer_id, case in cases.items() if case}
        requests = requests_to(
            job, engine_of(job, scorer, Stage.SCORE), list(asked.values()), Sampling(scorer.max_tokens)
        )
        replies = dict(zip(asked, requests.answered(job, Stage.SCORE, probe=probe).rows, strict=True))
    verdicts = {answer_id: reply.text for answer_id, reply in replies.items()}
    tokenizer = checkpoint_of(teacher, job.cache) if teacher and Ability.LOGITS in mark.needs else None
    spec: dict[str, Any] = {"answers": answers.content_id, "design": mark.design_id, "version": VERSION}
    spec |= {"scorer": scorer and identify(verdicts)} | (
        {"tokenizer": tokenizer.identity} if tokenizer else {}
    )
    make = partial(Read, answers=answers.rows, mark=mark, scorer_replies=verdicts, tokenizer=tokenizer)
    return Readings(job, job.need(make, spec, Stage.SCORE, "variants", probe=probe), answers, replies)


def _under(run: ArmRun, answers: Answers, mark: KeyedMark, key: Key, probe: str) -> tuple[Readings, Record]:
    """The answers' readings, and a way to store what the key makes of them. The key stays in this process."""
    read = read_answers(run, answers, mark, run.study.settings.teacher, probe)
    spec = {"variants": read.node_id, "key": key.names[0], "beacon": key.names[1], "version": VERSION}
    return read, lambda table, rows: run.record(
        lambda: list(map(asdict, rows())), spec, Stage.SCORE, table, probe=probe, label=key.id
    )


def count_matches(run: ArmRun, answers: Answers, mark: KeyedMark, key: Key) -> None:
    """At each look of an audit."""
    (read, record), size = _under(run, answers, mark, key, AUDIT), len(answers.rows)
    looks = [*(look for look in mark.audit.looks if look < size), size]
    record(mark.count([], key).table, lambda: (mark.count(read.all[:look], key) for look in looks))


def count_own_key(run: ArmRun, answers: Answers, probe: str) -> None:
    """How far a teacher's replies, or training rows, follow the arm's key."""
    mark, key = next(((mark, key) for mark, key in run.study.keyed if mark is run.arm.mark), (None, None))
    # A model scorer would be paid for every training row.
    if not (mark and key) or (mark.scorer and probe == TRAINING):
        return
    (read, record), (counts, choices) = _under(run, answers, mark, key, probe), mark.following([], key)
    record(counts.table, lambda: [mark.following(read.all, key)[0]])
    if choices:
        record("choice_counts", lambda: mark.following(read.all, key)[1])


def tokenizer_of(checkpoint: Checkpoint) -> str:
    """As JSON, which a bundle can carry."""
    from transformers import AutoTokenizer

    return str(
        AutoTokenizer.from_pretrained(checkpoint.location, **checkpoint.loading).backend_tokenizer.to_str()
    )


def encoder(tokenizer: str) -> Callable[[str], list[int]]:
    from tokenizers import Tokenizer

    loaded = Tokenizer.from_str(tokenizer)
    loaded.no_truncation()
    loaded.no_padding()
    loaded.encode_special_tokens = True
    return lambda text: list(loaded.encode(text, add_special_tokens=False).ids)


@dataclass(frozen=True, kw_only=True)
class Read(Scoring):
    table = "variants"

    mark: KeyedMark
    scorer_replies: dict[str, str]
    tokenizer: Checkpoint | None

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        encode = encoder(tokenizer_of(self.tokenizer)) if self.tokenizer else None
        for a in self.answers:
            reading = dict(
                self.mark.read(Sample(a.prompt, a.text, a.reasoning, self.scorer_replies.get(a.id), encode))
            )
            columns = {name: reading.pop(name, None) for name in _COLUMNS}
            yield columns | {"reading": json.dumps(reading) if reading else None}
