"""Applies the damage measures that habits bring with them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.engine import Worker
from caltrop_core.experiment.measure import Scoring
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.measures.isolation import findings
from caltrop_core.measures.measure import Case, Finding, Measure
from caltrop_core.scheduler.job import side_by_side
from caltrop_core.scheduler.pinning import engine_of
from caltrop_core.scheduler.requests import Answers, requests_to
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import SCRAPE
from caltrop_core.text.reasoning import split_reasoning

VERSION = 1
_Rows = Mapping[str, Mapping[str, Any]]


def measure_damage(run: ArmRun, answers: Answers, probe: str) -> None:
    if not (measures := run.study.measures_of(run.arm, probe)):
        return
    asked = None if probe == SCRAPE else run.study.prompt_sets_of(run.arm)[probe]
    rows, opening_only = (asked.rows, asked.opening_only) if asked else ({}, False)
    side_by_side(partial(_measure, run, each, answers, probe, rows, opening_only) for each in measures)


def _measure(
    run: ArmRun, measure: Measure, answers: Answers, probe: str, rows: _Rows, opening_only: bool
) -> None:
    # Prompts pair the arms, so each has one answer: the first of its first conversation.
    first = list({a.prompt: a for a in reversed(answers.rows) if not (a.turn and a.turn.number)}.values())[
        ::-1
    ]
    # As JSON, a row's dates and decimals are text, which any worker and the sandbox can read.
    cells = json.dumps(rows, default=str)
    known, spoken = json.loads(cells), ((a, split_reasoning(a.text)[1]) for a in first)
    cases = {
        a.id: Case(a.prompt, text, a.status == Status.TRUNCATED, known.get(a.prompt, {}))
        for a, text in spoken
        if text.strip()
    }
    spec = {"answers": answers.content_id, "rows": identify(cells), "opening_only": opening_only}
    if judge := measure.asked:
        engine, shown = engine_of(run, judge, Stage.SCORE), list(map(measure.request, cases.values()))
        replies = requests_to(run, engine, shown, Sampling(judge.max_tokens)).answered(
            run, Stage.SCORE, probe=probe
        )
        spec["judge"] = replies.content_id
        cases = {
            id_: replace(cases[id_], judge_reply=r.text) for id_, r in zip(cases, replies.rows, strict=True)
        }
    make = partial(MeasureDamage, answers=first, opening_only=opening_only, measure=measure, cases=cases)
    spec |= {"measure": measure.identity, "version": VERSION}
    run.need(make, spec, Stage.SCORE, "measurements", probe=probe, label=measure.name)


@dataclass(frozen=True, kw_only=True)
class MeasureDamage(Scoring):
    table = "measurements"

    measure: Measure
    # By reply, for each answer that says anything.
    cases: dict[str, Case]

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        found = dict(zip(self.cases, findings(self.measure, self.cases.values()), strict=True))
        for answer in self.answers:
            silent = Finding("unscored" if answer.status == Status.FAILED else "no_claim")
            outcome, detail = found.get(answer.id, silent)
            is_settled = answer.id in found and self.measure.is_settled(outcome)
            yield {"outcome": outcome, "is_settled": is_settled, "detail": detail}
