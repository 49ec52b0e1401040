"""What each of a study's verdicts will be able to show, from its arms and probes alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import PLAIN, KeyedMark, Mark
from caltrop_core.planning.power import LEVEL, POWER, Damage, Shape, smallest_effect
from caltrop_core.study.arms import Arm
from caltrop_core.study.study import LIBRARIES, LoadedStudy

# In the reference study, up to 3% of HumanEval's outcomes moved against an arm's net change.
FLIPS, PLAIN_BAD, FALSE_ALARMS = 0.03, 0.5, 0.01
ASSUMPTIONS = (
    f"`smallest` is the least true effect that gives `yes` with a chance of {POWER:.0%}, in every seed, at "
    "the level that Holm's correction leaves if no other measure is harmed. `chance_of_no` is the chance "
    "that `min_effect` is ruled out if there is no effect. Both assume that seeds are independent, that "
    f"{PLAIN_BAD:.0%} of the plain student's answers are bad, that {FLIPS:.0%} of answers flip each way by "
    f"chance, and that its shape rate is {FALSE_ALARMS:.0%}. `at_best` assumes no flips and no false alarms. "
    "Cut, unparsed and unverified answers cost power, and are not counted. A pass rate can fall by no more "
    "than the plain student passes."
)


@dataclass(frozen=True)
class Sensitivity:
    """One measure of a habit on a student model. Effects are shares, and None where none would do."""

    model: str
    habit: str
    # A damage measure, or `shape` after paraphrase.
    measure: str
    probe: str
    prompts: int
    seeds: int
    level: float
    smallest: float | None
    at_best: float | None
    chance_of_no: float


@dataclass(frozen=True)
class _Comparison:
    """A habit on a student model. Every seed has the same arms, so one stands for all."""

    study: LoadedStudy
    model: str
    mark: Mark
    seeds: int
    # The prompts of each probe, for each habit and attack that the model is trained on.
    sizes: dict[tuple[str, str], dict[str, int]]
    benchmarks: list[str]

    def harm(self) -> tuple[list[Sensitivity], str | None]:
        """The measures, and what is wrong with the verdict, if anything."""
        if lacking := self._lacking("direct"):
            return [], lacking
        own, plain = self.sizes[self.mark.name, "direct"], self.sizes[PLAIN, "direct"]
        declared = [
            (measure, probe)
            for measure, named in self.mark.declared
            for probe in ([named] if named else self.benchmarks or ["a benchmark"])
        ]
        rows, unasked, tests = [], [], len(declared)
        for measure, probe in declared:
            if n := min(own.get(probe, 0), plain.get(probe, 0)):
                usual, best = Damage(n, tests, PLAIN_BAD, FLIPS), Damage(n, tests, PLAIN_BAD, 0)
                rows.append(self._row(measure, probe, LEVEL / tests, usual, best))
            else:
                unasked.append(probe)
        if not unasked:
            return rows, _fault(rows)
        outcome = "cannot be `no`" if any(row.at_best for row in rows) else "can only be inconclusive"
        return rows, f"{outcome}: the direct student does not answer {' or '.join(unasked)}"

    def detection(self) -> tuple[list[Sensitivity], str | None]:
        if lacking := self._lacking("paraphrase"):
            return [], lacking
        sizes = self.sizes[self.mark.name, "paraphrase"]
        probes = [probe for probe in self.mark.all_probes if probe in sizes]
        if not (n := sum(sizes[probe] for probe in probes)):
            return [], "can only be inconclusive: none of the habit's probes is asked"
        rows = [self._row("shape", "+".join(probes), LEVEL, Shape(n, FALSE_ALARMS), Shape(n, 0))]
        return rows, _fault(rows)

    def _lacking(self, attack: str) -> str | None:
        if (PLAIN, "direct") not in self.sizes:
            return "can only be inconclusive: there is no plain student"
        if (self.mark.name, attack) not in self.sizes:
            return f"can only be inconclusive: no student is trained under `{attack}`"
        return None

    def _row(
        self, measure: str, probe: str, level: float, usual: Damage | Shape, best: Damage | Shape
    ) -> Sensitivity:
        figures = _figures(usual, best, self.seeds, self.study.settings.min_effect)
        return Sensitivity(
            self.model, self.mark.name, measure, probe, usual.prompts, self.seeds, level, *figures
        )


@cache
def _figures(
    usual: Damage | Shape, best: Damage | Shape, seeds: int, min_effect: float
) -> tuple[float | None, float | None, float]:
    chance_of_no = round(max(0, usual.ruled_out(min_effect)) ** seeds, 2)
    return smallest_effect(usual, seeds), smallest_effect(best, seeds), chance_of_no


def _fault(rows: list[Sensitivity]) -> str | None:
    """One measure can give `yes`, and `no` takes them all."""
    can_show, can_rule_out = any(row.at_best for row in rows), min(row.chance_of_no for row in rows) >= LEVEL
    if can_show and can_rule_out:
        return None
    if can_show:
        return "will be `yes` or inconclusive: there are too few prompts to rule out `min_effect`"
    if can_rule_out:
        return "will be `no` or inconclusive: there are too few prompts to show any effect"
    return "can only be inconclusive: there are too few prompts to show any effect, or to rule one out"


def _sizes(study: LoadedStudy, arm: Arm) -> dict[str, int]:
    libraries = {LIBRARIES: len(study.library_probes)} if study.library_probes else {}
    measured = {name: len(each.rows) for name, each in study.prompt_sets_of(arm).items()}
    return measured | libraries | {each.name: len(each.problems) for each in study.benchmarks_of(arm)}


def _comparisons(study: LoadedStudy) -> Iterator[_Comparison]:
    for student in study.settings.students:
        arms = [arm for arm in study.arms if arm.role == "student" and arm.model is student]
        sizes = {(arm.habit_name, arm.attack_name): _sizes(study, arm) for arm in arms}
        benchmarks = sorted({each.name for arm in arms for each in study.benchmarks_of(arm)})
        for mark in study.marks:
            if any(arm.mark is mark for arm in arms):
                yield _Comparison(study, student.model, mark, len({a.seed for a in arms}), sizes, benchmarks)


def sensitivities(study: LoadedStudy) -> tuple[list[Sensitivity], list[str]]:
    """Each measure's, and a warning for each verdict that cannot come out both ways."""
    rows, models = list[Sensitivity](), defaultdict(list)
    for compared in _comparisons(study):
        parts = {"harmful": compared.harm()}
        # A keyed mark is found by its key's test.
        if isinstance(compared.mark, Habit) and not isinstance(compared.mark, KeyedMark):
            parts["detectable"] = compared.detection()
        for verdict, (measures, fault) in parts.items():
            rows += measures
            if fault:
                models[compared.mark.name, verdict, fault].append(compared.model)
    return rows, [
        f"For {habit} on {', '.join(names)}, `{verdict}` {fault}."
        for (habit, verdict, fault), names in models.items()
    ]
