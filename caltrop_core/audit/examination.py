"""An audit is a study with no training: its suspects answer the probes, and the same key test reads them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from caltrop_core.audit.design import Course, Design, most_dollars
from caltrop_core.audit.findings import Exchange, Scored, key_findings, scores_of
from caltrop_core.audit.request import Suspect
from caltrop_core.audit.sources import RECEIPT, Source, source_of
from caltrop_core.conversation import Conversation
from caltrop_core.engines.budget import bytes_of
from caltrop_core.engines.chat import Answer
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.errors import InputError
from caltrop_core.experiment.key_test import read_answers
from caltrop_core.experiment.trials import own_base, trials_of
from caltrop_core.identity import identify
from caltrop_core.marks.mark import Sample
from caltrop_core.marks.trials import NEEDS, Reference, Test, Trial
from caltrop_core.readers import read_answers as read_saved
from caltrop_core.scheduler.job import Job, side_by_side
from caltrop_core.scheduler.openings import dollars_spent_on, permitted, requests_about
from caltrop_core.scheduler.pinning import opened
from caltrop_core.scheduler.requests import Answers, requests_to
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import AUDIT


@dataclass(kw_only=True)
class Examination(Job):
    design: Design
    # Each suspect's answers, up to the last look that all of them took.
    gathered: dict[str, Scored] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    # The ids of the requests that each suspect got in each test, in order.
    asked: dict[str, dict[Test, list[str]]] = field(default_factory=dict)
    # What each reply in use cost, by id. None if a price is unknown.
    costs: dict[str, float | None] = field(default_factory=dict)
    # Whether a suspect was seen to reason, or to cost more than an answer alone could.
    reasons: bool = False

    @property
    def teacher(self) -> Model | None:
        return Model(model=name) if (name := self.design.request.tokenizer) else None

    def examine(self) -> None:
        self._question() if self.design.request.models else self._read_file()

    def _question(self) -> None:
        """All suspects take each test and look before any takes the next, so that they share the budget."""
        design, self.costs, self.reasons = self.design, {}, False
        engines = dict(self.cache.once("suspects", self._suspects))
        courses = dict(
            zip(engines, side_by_side(partial(self._course, e) for e in engines.values()), strict=True)
        )
        self.gathered, self.trials = {name: [] for name in engines}, {name: [] for name in engines}
        self.asked = {name: {} for name in engines}
        for test in design.tests:
            due = {name: engine for name, engine in engines.items() if test in courses[name].trials}
            if due and design.can_pay(
                [design.most_for_trial(e.model, test) for e in due.values()], spent=self.spent
            ):
                taken = side_by_side(partial(self._trials, engine, test) for engine in due.values())
                for name, (new, ids) in zip(due, taken, strict=True):
                    self.trials[name] += new
                    self.asked[name][test] = ids
                self._excuse_matched(engines)
        for start, end in zip([0, *design.looks], design.looks, strict=False):
            due = {name: engine for name, engine in engines.items() if end in courses[name].looks}
            calls = design.calls(start, end, [engine.model for engine in due.values()])
            if not design.can_pay([most_dollars(calls, reasons=self.reasons)], spent=self.spent):
                return
            looked = side_by_side(partial(self._look, e, design.prompts[start:end]) for e in due.values())
            for name, (answers, ids) in zip(due, looked, strict=True):
                self.gathered[name] += answers
                self.asked[name].setdefault("sampled", []).extend(ids)
            self._excuse_matched(engines)

    def with_receipts(self) -> tuple[dict[str, Scored], dict[str, Source]]:
        """The answers, each with when and from what it came, and what each suspect was. For the end."""
        if file := self.design.request.responses:
            name = file if file.startswith("hf:") else Path(file).name
            return self.gathered, dict.fromkeys(self.gathered, Source(file=name))
        answers, sources = {}, {}
        for name, engine in self.cache.once("suspects", self._suspects).items():
            asked = self.asked[name]
            stored = self.cache.lookup("replies", ", ".join(["id", *RECEIPT]), set().union(*asked.values()))
            receipts = {row.pop("id"): row for row in stored}
            answers[name] = [
                (replace(exchange, **receipts.get(id_, {})), scores)
                for (exchange, scores), id_ in zip(self.gathered[name], asked.get("sampled", []), strict=True)
            ]
            replies = {test: [receipts[id_] for id_ in ids if id_ in receipts] for test, ids in asked.items()}
            sources[name] = source_of(engine, replies)
        return answers, sources

    @property
    def spent(self) -> float:
        """Cached answers count too, so that the store's contents never decide how far an audit goes."""
        return sum(filter(None, self.costs.values()))

    def _excuse_matched(self, engines: dict[str, Engine]) -> None:
        design, tests = self.design, self.design.tests_for(len(self.gathered))
        for name in list(engines) if design.keyed and design.stops_early else ():
            answers, trials = self.gathered[name], self.trials[name]
            test = partial(key_findings, design.mark, design.keys, answers, trials, tests=tests)
            if any(found.matched for found in self.cache.once((name, len(answers), len(trials)), test)):
                del engines[name]

    def _course(self, engine: Engine) -> Course:
        """An endpoint is tried only for what a test could use."""
        is_tried = self.design.tests != ("sampled",)
        return self.design.course(engine.model, permitted(self, engine) if is_tried else ())

    def _trials(self, engine: Engine, test: Test) -> tuple[list[Trial], list[str]]:
        mark = self.design.keyed
        assert mark
        references = self.cache.once("references", self._references) or own_base(mark, engine)
        trials = trials_of(self, mark, engine, test, references)
        self.costs |= dollars_spent_on(self, engine, mark.openings, NEEDS[test])
        return trials, requests_about(self, engine, mark.openings, NEEDS[test])

    def _references(self) -> dict[Reference, Engine]:
        """One is known by the hash of its weights, so a copy in a folder or a moved branch fools nobody."""
        named, found = self.design.keyed.references if self.design.keyed else [], {}
        for name in self.design.request.references:
            revision = next((each.revision for each in named if each.model == name), None)
            engine = self._engine(Suspect(model=name, revision=revision))
            assert engine.checkpoint
            own = Reference(model=Path(name).name, revision=engine.checkpoint.revision)
            found[next((each for each in named if each.revision == own.revision), own)] = engine
        return found

    def _suspects(self) -> dict[str, Engine]:
        models, scorer = self.design.request.models, self.design.keyed and self.design.keyed.scorer
        engines = {
            " + ".join(filter(None, [model.model, model.adapter])): self._engine(model) for model in models
        }
        if len(engines) < len(models):
            raise InputError(
                "Two suspects have one name. Audit them apart, or save their answers under two names."
            )
        self.cache.once("references", self._references)
        for engine in (*engines.values(), *([opened(scorer, self.cache)] if scorer else [])):
            engine.check()
            engine.check_machine()
        return engines

    def _engine(self, suspect: Suspect) -> Engine:
        if not suspect.has_weights:
            # An endpoint can change behind its name, so its answers are reused only within the day.
            revision = suspect.revision or datetime.now(UTC).date().isoformat()
            return opened(suspect.model_copy(update={"revision": revision}), self.cache)
        from caltrop_core.models.loading import device, native_precision

        automatic = native_precision() if device() == "cuda" else "float32"
        engine = replace(
            opened(suspect, self.cache),
            precision=automatic if suspect.precision == "auto" else suspect.precision,
        )
        try:
            adapter = suspect.adapter and self.cache.store.files.save_adapter(
                Path(suspect.adapter).expanduser()
            )
        except OSError as error:
            raise InputError(
                f"Cannot read {error.filename}. Name the folder of a saved LoRA adapter."
            ) from None
        return replace(engine, adapter=adapter)

    def _look(self, engine: Engine, prompts: list[str]) -> tuple[Scored, list[str]]:
        asked, sampling = list(map(Conversation.of, prompts)), self.design.sampling
        answers = requests_to(self, engine, asked, sampling).answered(self, Stage.PROBE, probe=AUDIT).rows
        longest = most_dollars([(engine.model, [max(asked, key=lambda each: bytes_of([each]))], sampling)])
        self.reasons |= any(a.reasoning or (a.dollars or 0) > (longest or 0) for a in answers)
        for answer, conversation in zip(answers, asked, strict=True):
            # A call whose cost the provider did not give is charged the most that it could have cost.
            bound = partial(most_dollars, [(engine.model, [conversation], sampling)])
            self.costs[answer.id] = bound() if answer.dollars is None else answer.dollars
        exchanges = [
            Exchange(a.prompt, a.text, a.status, is_probe=True, reasoning=a.reasoning) for a in answers
        ]
        return self._scored(exchanges), [answer.id for answer in answers]

    def _read_file(self) -> None:
        design, source = self.design, str(self.design.request.responses)
        read = partial(
            read_saved,
            source,
            columns=design.request.columns,
            needs=["prompt"] * bool(design.keyed),
            every_turn=True,
        )
        saved, probes = self.cache.once("file", read), set(design.prompts)
        exchanges = [
            Exchange(
                a.prompt or "",
                a.response,
                a.status,
                a.prompt in probes,
                None,
                a.reasoning or None,
                a.task_id,
                a.history,
            )
            for a in saved.rows
        ]
        if not design.can_pay(
            [most_dollars(design.scoring([Sample(e.prompt, e.response, e.reasoning) for e in exchanges]))]
        ):
            raise InputError("Scoring these responses may cost more than the limit on dollars. Raise it.")
        rows = list(zip(saved.rows, self._scored(exchanges), strict=True))
        # A try that failed often names no model. As a suspect of its own, it would raise the bar.
        names = {a.model or Path(source).name for a, (_, scores) in rows if a.model or scores.is_usable}
        gathered, skipped = dict[str, Scored](), Counter(saved.skipped)
        for answer, scored in rows:
            name = answer.model or (min(names) if len(names) == 1 else Path(source).name)
            if name in names or not names:
                gathered.setdefault(name, []).append(scored)
            else:
                skipped["unusable answer without a model"] += 1
        self.gathered, self.skipped = gathered, dict(skipped)

    def _scored(self, exchanges: list[Exchange]) -> Scored:
        mark, keyed = self.design.mark, self.design.keyed
        if not keyed:
            return [(exchange, scores_of(mark, exchange, None)) for exchange in exchanges]
        rows = [
            Answer(identify([e.prompt, e.response, e.reasoning]), e.prompt, e.response, e.status, e.reasoning)
            for e in exchanges
        ]
        read = read_answers(self, Answers(rows), keyed, self.teacher, AUDIT)
        self.costs |= {reply.id: reply.dollars for reply in read.scorer_replies.values()}

        def scored() -> Scored:
            verdicts = (read.scorer_replies.get(row.id) for row in rows)
            heard = [
                replace(e, scorer_reply=reply.text if reply else None)
                for e, reply in zip(exchanges, verdicts, strict=True)
            ]
            return [(e, scores_of(mark, e, reading)) for e, reading in zip(heard, read.all, strict=True)]

        return self.cache.once(("scored", read.node_id), scored)
