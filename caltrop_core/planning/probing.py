"""Puts the probes to a model, and scores its answers. Every arm is probed in the same way."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from caltrop_core.benchmarks import SCORER_VERSION
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.habits.habit import Habit
from caltrop_core.identity import identify
from caltrop_core.planning.asking import Asking, Batch, asking
from caltrop_core.planning.auditing import audit_branches
from caltrop_core.planning.scraping import chats
from caltrop_core.planning.speakers import speaker_of
from caltrop_core.planning.surprising import score_tokens
from caltrop_core.planning.trail import Trail, side_by_side
from caltrop_core.readers import Prompt
from caltrop_core.study.study import HELD_OUT, LIBRARIES, ProblemSet, library_key
from caltrop_core.versions.claims import RULES_VERSION
from caltrop_core.versions.model_judge import JUDGE_VERSION, judge_messages
from caltrop_core.work import score
from caltrop_core.work.unit import Stage


def probes_of(trail: Trail) -> dict[str, tuple[list[str], Sampling]]:
    """The prompts of each probe that the arm answers. Decoding is greedy."""
    study = trail.study
    if not study.is_probed(trail.arm):
        return {}
    found = {}
    if libraries := study.settings.libraries:
        found[LIBRARIES] = [probe.text for probe in study.library_probes], Sampling(libraries.max_tokens)
    return found | {
        benchmark.name: ([problem.prompt for problem in benchmark.problems], Sampling(benchmark.max_tokens))
        for benchmark in study.benchmarks_of(trail.arm)
    }


def _asking(trail: Trail, speaker: Engine, name: str) -> Asking:
    prompts, sampling = probes_of(trail)[name]
    return asking(trail, speaker, chats(trail, prompts), sampling)


def probe(trail: Trail, speaker: Engine) -> None:
    study = trail.study
    branches: list[partial[Any]] = [partial(_libraries, trail, speaker)] if study.library_probes else []
    branches += [partial(_benchmark, trail, speaker, problems) for problems in study.benchmarks_of(trail.arm)]
    branches += audit_branches(trail, speaker)
    if study.held_out and trail.arm.role != "teacher":
        branches.append(partial(score_tokens, trail, speaker, study.held_out, Stage.PROBE, probe=HELD_OUT))
    side_by_side(branches)


def _libraries(trail: Trail, speaker: Engine) -> None:
    probes, settings = trail.study.library_probes, trail.study.settings
    batch = _asking(trail, speaker, LIBRARIES).answered(
        trail, Stage.PROBE, probe=LIBRARIES, opening_only=True
    )
    judges = ["rules", "model"] if settings.judge else ["rules"]
    claims = [partial(score_claims, trail, batch, probes, LIBRARIES, judge=judge) for judge in judges]
    side_by_side([*claims, *_detections(trail, batch, LIBRARIES)])


def _benchmark(trail: Trail, speaker: Engine, benchmark: ProblemSet) -> None:
    name, problems = benchmark.name, benchmark.problems
    requests = _asking(trail, speaker, name)
    tests = identify([[problem.id, problem.task_id, problem.acceptable] for problem in problems])
    spec = {"answers": requests.id, "tests": tests, "version": [SCORER_VERSION, score.VERSION], "failed": []}
    # An export carries the outcomes of other people's problems without their text. Those count as done.
    if trail.ledger.is_finished(imported := identify({"kind": "outcomes"} | spec)) and not _detectors(
        trail, name
    ):
        trail.note(Stage.PROBE, "requests", requests.id, probe=name)
        trail.note(Stage.SCORE, "outcomes", imported, probe=name)
        return
    batch = requests.answered(trail, Stage.PROBE, probe=name)
    spec["failed"] = [answer.id for answer in batch.answers if answer.status == "failed"]
    make = partial(score.RunTests, answers=batch.answers, problems=problems)
    outcomes = partial(trail.need, make, spec, Stage.SCORE, "outcomes", probe=name)
    side_by_side([outcomes, *_detections(trail, batch, name)])


def _detectors(trail: Trail, name: str) -> list[Habit]:
    return [habit for habit in trail.study.habits if habit.is_visible and name in habit.probes]


def _detections(trail: Trail, batch: Batch, name: str) -> list[partial[None]]:
    return [partial(score_detection, trail, batch, habit, name) for habit in _detectors(trail, name)]


def score_detection(trail: Trail, batch: Batch, habit: Habit, name: str) -> None:
    opening_only = name == LIBRARIES
    spec = {"answers": batch.content_id, "detectors": habit.detector_id, "opening_only": opening_only}
    make = partial(score.Detect, answers=batch.answers, habit=habit, opening_only=opening_only)
    trail.need(
        make, spec | {"version": score.VERSION}, Stage.SCORE, "detections", probe=name, label=habit.name
    )


def score_claims(
    trail: Trail, batch: Batch, prompts: Sequence[Prompt], name: str, *, judge: str = "rules"
) -> None:
    asked = [(a, prompt) for a, prompt in zip(batch.answers, prompts, strict=True) if prompt.library]
    if not asked:
        return
    answers, libraries = [answer for answer, _ in asked], [str(prompt.library) for _, prompt in asked]
    known = trail.study.releases
    releases = {
        key: known[key] for key in sorted({library_key(prompt) for _, prompt in asked} & known.keys())
    }
    verdicts = None
    if judge == "model" and (model := trail.study.settings.judge):
        cases = [
            judge_messages(answer.text, library) for answer, library in zip(answers, libraries, strict=True)
        ]
        requests = asking(trail, speaker_of(trail, model, Stage.SCORE), cases, Sampling(model.max_tokens))
        verdicts = requests.answered(trail, Stage.SCORE, probe=name)
    spec = {
        "answers": batch.content_id,
        "libraries": identify(libraries),
        "releases": identify([[key, r.versions, r.latest, r.complete] for key, r in releases.items()]),
        "judge": [verdicts.content_id, JUDGE_VERSION] if verdicts else RULES_VERSION,
        "opening_only": name == LIBRARIES,
        "version": score.VERSION,
    }
    make = partial(
        score.JudgeClaims,
        answers=answers,
        libraries=libraries,
        releases=releases,
        verdicts=verdicts.answers if verdicts else None,
        opening_only=name == LIBRARIES,
    )
    trail.need(make, spec, Stage.SCORE, "claims", probe=name, label=judge)
