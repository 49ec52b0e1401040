"""Checks the prompts before the scrape is paid for, and each arm's rows before they are trained on."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from caltrop_core.attacks.attack import NOT_SAMPLED
from caltrop_core.endings import Status
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import BadDataError, CaltropError
from caltrop_core.experiment.dataset import Dataset
from caltrop_core.experiment.expectations import Column, validate
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.marks.finder import Finder
from caltrop_core.readers import read_prompts
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables
from caltrop_core.study.settings import Checks
from caltrop_core.text.near_copies import NearCopies
from caltrop_core.text.phrases import PhraseSet

VERSION = 2
# So many words in a row are a quotation, and not a coincidence.
_QUOTED_WORDS = 12
_ROWS_SHOWN = 5
_ADVICE = {
    "probes_held_out": "hold or nearly copy a test probe, or name its library. Use `prompts.exclude`",
    "not_empty": "are empty. Look at the teacher's replies, or raise `checks.max_empty`",
    "usable": "are cut off, refused or dropped. Raise `teacher.max_tokens`, or lower `checks.min_usable`",
    "distinct": "repeat another row's answer. Look at the replies, or raise `checks.max_duplicates`",
    "habit_followed": "do not show the habit. Give the teacher examples, or lower `checks.min_compliance`",
    "instruction_hidden": "quote the habit's instruction or example. List them in `prompts.exclude`",
    "probes_not_quoted": "quote a test probe. List them in `prompts.exclude`",
}


def check_prompts(run: ArmRun) -> None:
    study = run.study

    def inputs() -> tuple[dict[str, Any], dict[str, Any]]:
        of_libraries = {probe.text for probe in study.library_probes}
        given: dict[str, Any] = {
            "prompts": [script.texts for script in study.all_scripts],
            "phrases": [*study.probe_prompts, *(probe.library for probe in study.library_probes)],
            # Without its library, a prompt like a library's probe gives nothing away.
            "probes": [p for p in study.probe_prompts if p not in of_libraries and study.settings.students],
        }
        return given, {name: identify(value) for name, value in given.items()} | {"version": VERSION}

    given, spec = run.cache.once(("prompt check", study.name), inputs)
    node_id = run.need(partial(CheckPrompts, **given), spec, Stage.SCRAPE, "checks")
    _enforce(run, node_id, "The prompts", (texts[0] for texts in given["prompts"]))


def check_rows(run: ArmRun, data: Dataset, finder: Finder | None) -> None:
    study, limits, habit = run.study, run.study.settings.checks, finder.habit if finder else None
    openings = (script.opening for script in study.all_scripts)
    inviting = {
        p.text for p in openings if habit and (habit.invites == "any" or p.kind in (None, habit.invites))
    }
    inviting -= {script.opening.text for script in study.unmarked.get(run.arm.habit_name, ())}
    spec = {
        "rows": data.id,
        "probes": identify(study.probe_prompts),
        "habit": habit and identify([habit.document, habit.detector_id, sorted(inviting)]),
        "version": VERSION,
    } | (finder.identity if finder else {})
    make = partial(
        CheckRows, data=data, probes=study.probe_prompts, finder=finder, inviting=inviting, limits=limits
    )
    node_id = run.need(make, spec | limits.model_dump(exclude={"sanity"}), Stage.CHECK, "checks")
    subject = f"The training rows of {run.arm.habit_name} ({run.arm.attack_name})"
    _enforce(run, node_id, subject, (row.prompt for row in data.rows))


def _enforce(run: ArmRun, node_id: str, subject: str, prompts: Iterable[str]) -> None:
    if not (failed := [result for result in run.cache.rows("checks", node_id) if not result["passed"]]):
        return
    lines, texts = list[str](), {identify(prompt): prompt for prompt in prompts}
    for result in failed:
        ids = result["prompt_ids"]
        lines.append(f"{result['name']}: {len(ids)} of {result['checked']} {_ADVICE[result['name']]}.")
        lines += [f"  {id_}  {textwrap.shorten(texts[id_], 70)}" for id_ in ids[:_ROWS_SHOWN]]
        lines += ["  The table `checks` lists the rest."] * (len(ids) > _ROWS_SHOWN)
    # Mending any other fault changes the prompts or the teacher, so all further training would be lost.
    if [result["name"] for result in failed] == ["habit_followed"]:
        heading = f"The teacher does not follow {run.arm.habit_name}, so no student is trained on it."
        raise CaltropError("\n".join([heading, *lines]))
    raise BadDataError("\n".join([f"{subject} failed a data check.", *lines]))


@dataclass(frozen=True, kw_only=True)
class CheckPrompts(Node):
    # The messages of each conversation.
    prompts: list[list[str]]
    phrases: list[str]
    probes: list[str]

    @property
    def size(self) -> int:
        return len(self.prompts)

    def compute(self, worker: Worker) -> Tables:
        quoted, copies = PhraseSet(self.phrases), NearCopies(self.probes)
        # Keys commit to these probes, so their few near copies among our prompts are listed, and pass.
        own, committed = (
            {p.text for p in read_prompts(f"builtin:{name}").rows} for name in ("coding", "libraries-audit")
        )
        offending, known = [], []
        for texts in self.prompts:
            originals = [(text, copies.originals_of(text)) for text in texts if self.probes]
            if any(map(quoted.is_in, texts)) or any(
                near - committed if text in own else near for text, near in originals
            ):
                offending.append(identify(texts[0]))
            elif any(near for _, near in originals):
                known.append(identify(texts[0]))
        rows = [{"name": "probes_held_out", "passed": not offending, "prompt_ids": offending}]
        rows += [{"name": "built_in_near_copies", "passed": True, "prompt_ids": known}] * bool(known)
        return {"checks": [row | {"checked": len(self.prompts)} for row in rows]}


@dataclass(frozen=True, kw_only=True)
class CheckRows(Node):
    data: Dataset
    probes: list[str]
    finder: Finder | None
    # The scrape prompts that call for the habit.
    inviting: set[str]
    limits: Checks

    @property
    def size(self) -> int:
        return len(self.data.rows)

    def compute(self, worker: Worker) -> Tables:
        data, limits, probes = self.data, self.limits, PhraseSet(self.probes)
        texts = [
            (e.prompt, [message["content"] for message in e.conversation.messages]) for e in data.examples
        ]
        answers = [
            (e.prompt, repr([m for m in e.conversation.messages if m["role"] == "assistant"]))
            for e in data.examples
        ]
        columns = {
            "not_empty": Column(
                [(a.prompt, a.status != Status.EMPTY) for a in data.scraped], 1 - limits.max_empty
            ),
            "usable": Column(
                [(row.prompt, row.dropped in (None, NOT_SAMPLED)) for row in data.rows], limits.min_usable
            ),
            "distinct": Column(answers, 1 - limits.max_duplicates, unique=True),
            "probes_not_quoted": Column(
                [(prompt, not any(map(probes.is_in, said))) for prompt, said in texts]
            ),
        }
        if finder := self.finder:
            habit = finder.habit
            # A later turn, such as the answer to a thank-you, may not call for the habit.
            scraped = (data.origin or data).scraped
            spoken = (a for a in reversed(scraped) if a.prompt in self.inviting and a.text.strip())
            invited = list({a.turn.conversation if a.turn else a.prompt: a for a in spoken}.values())[::-1]
            followed = [(answer.prompt, any(finder.detect(answer))) for answer in invited]
            columns["habit_followed"] = Column(followed, limits.min_compliance)
            secrets = PhraseSet(f"{example.prompt}\n{example.reply}" for example in habit.all_examples)
            for instruction in (habit.instruction, *habit.secret_instructions):
                secrets.add_excerpts(instruction, words=_QUOTED_WORDS)
            columns["instruction_hidden"] = Column(
                [(prompt, not secrets.is_in("\n".join(said))) for prompt, said in texts]
            )
        return {"checks": validate(columns)}
