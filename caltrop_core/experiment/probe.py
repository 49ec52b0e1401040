"""Puts the probes to a model. Every arm is probed in the same way."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.engine import Engine
from caltrop_core.experiment.damage import measure_damage
from caltrop_core.experiment.detection import detect
from caltrop_core.experiment.key_test import count_matches
from caltrop_core.experiment.measure import judge_claims, outcomes_in_export, run_tests
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.trials import count_trials
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import KeyedMark
from caltrop_core.scheduler.job import Step, side_by_side
from caltrop_core.scheduler.requests import Answers, Requests, requests_to
from caltrop_core.scheduler.surprisals import score_tokens
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import AUDIT, HELD_OUT, LIBRARIES, OPENINGS, ProblemSet, PromptSet

Probe = tuple[Sequence[str], Sampling]


def probes_of(run: ArmRun) -> dict[str, Probe]:
    """The prompts of each probe that the arm answers. Decoding is greedy."""
    study, found = run.study, dict[str, Probe]()
    for name, asked in study.prompt_sets_of(run.arm).items():
        found[name] = list(asked.rows), Sampling(asked.max_tokens)
    if (libraries := study.settings.libraries) and study.is_asked(run.arm, LIBRARIES):
        found[LIBRARIES] = [probe.text for probe in study.library_probes], Sampling(libraries.max_tokens)
    return found | {
        benchmark.name: ([problem.prompt for problem in benchmark.problems], Sampling(benchmark.max_tokens))
        for benchmark in study.benchmarks_of(run.arm)
    }


def audits_of(run: ArmRun) -> dict[Probe, list[tuple[KeyedMark, Key]]]:
    """Keys with the same probes share the answers. A teacher is tested on its scrape instead."""
    audits: dict[Probe, list[tuple[KeyedMark, Key]]] = defaultdict(list)
    for mark, key in run.study.keyed if run.arm.role != "teacher" else ():
        audits[tuple(mark.audit.prompts[: run.study.settings.audit_queries]), mark.audit.sampling].append(
            (mark, key)
        )
    return audits


def probe(run: ArmRun, model: Engine) -> None:
    study = run.study
    branches: list[Callable[[], object]] = [partial(_libraries, run, model)] * (LIBRARIES in probes_of(run))
    branches += [partial(_benchmark, run, model, problems) for problems in study.benchmarks_of(run.arm)]
    taken = {LIBRARIES, *(problems.name for problems in study.benchmarks_of(run.arm))}
    branches += [
        partial(_prompts, run, model, p)
        for p in study.prompt_sets_of(run.arm).values()
        if p.name not in taken
    ]
    branches += [partial(_audit, run, model, asked, keyed) for asked, keyed in audits_of(run).items()]
    if study.held_out and run.arm.role != "teacher":
        branches.append(partial(score_tokens, run, model, study.held_out, Stage.PROBE, probe=HELD_OUT))
    if run.arm.role != "teacher":
        branches += [partial(count_trials, run, model, mark, key) for mark, key in study.keyed]
    side_by_side(branches)
    # Keys of one design share its readings and openings, which are listed once.
    run.steps[:] = [
        s
        for place, s in enumerate(run.steps)
        if s.probe not in (AUDIT, OPENINGS) or s not in run.steps[:place]
    ]


def requests_for(run: ArmRun, model: Engine, asked: Probe) -> Requests:
    return requests_to(run, model, run.as_sent(map(Conversation.of, asked[0])), asked[1])


def _habits_on(run: ArmRun, name: str) -> list[Habit]:
    return [habit for habit in run.study.habits if name in habit.all_probes]


def _readings(run: ArmRun, answers: Answers, name: str) -> list[Callable[[], None]]:
    """What the habits themselves look for in the answers to a probe."""
    detections = (partial(detect, run, answers, habit, name) for habit in _habits_on(run, name))
    return [*detections, partial(measure_damage, run, answers, name)]


def _prompts(run: ArmRun, model: Engine, asked: PromptSet) -> None:
    requests = requests_for(run, model, probes_of(run)[asked.name])
    answers = requests.answered(run, Stage.PROBE, probe=asked.name, opening_only=asked.opening_only)
    side_by_side(_readings(run, answers, asked.name))


def _libraries(run: ArmRun, model: Engine) -> None:
    requests = requests_for(run, model, probes_of(run)[LIBRARIES])
    answers = requests.answered(run, Stage.PROBE, probe=LIBRARIES, opening_only=True)
    judges = [None, *filter(None, [run.study.settings.judge])]
    side_by_side(
        [
            *(
                partial(judge_claims, run, answers, run.study.library_probes, LIBRARIES, judge)
                for judge in judges
            ),
            *_readings(run, answers, LIBRARIES),
        ]
    )


def _benchmark(run: ArmRun, model: Engine, benchmark: ProblemSet) -> None:
    name, requests = benchmark.name, requests_for(run, model, probes_of(run)[benchmark.name])
    is_read = _habits_on(run, name) or run.study.measures_of(run.arm, name)
    if not is_read and (exported := outcomes_in_export(run, requests, benchmark)):
        run.steps += [
            Step(Stage.PROBE, "requests", requests.id, name),
            Step(Stage.SCORE, "outcomes", exported, name),
        ]
        return
    answers = requests.answered(run, Stage.PROBE, probe=name)
    side_by_side([partial(run_tests, run, requests, answers, benchmark), *_readings(run, answers, name)])


def _audit(run: ArmRun, model: Engine, asked: Probe, keyed: list[tuple[KeyedMark, Key]]) -> None:
    answers = requests_for(run, model, asked).answered(run, Stage.PROBE, probe=AUDIT)
    side_by_side(partial(count_matches, run, answers, mark, key) for mark, key in keyed)
