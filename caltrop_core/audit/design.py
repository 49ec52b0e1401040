"""What an audit will ask, what that can cost, and what it can show."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from caltrop_core.audit.datasets import draws_of
from caltrop_core.audit.request import AuditRequest
from caltrop_core.audit.tested_keys import commitments_of, load_tested
from caltrop_core.benchmarks import load_benchmark
from caltrop_core.benchmarks.catalog import SOURCES
from caltrop_core.conversation import Conversation
from caltrop_core.detectors.learned import NOT_LEARNED
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys.files import habit_copy_of
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import KeyedMark, Marker, Sample
from caltrop_core.marks.trials import NEEDS, Test
from caltrop_core.readers import read_prompts
from caltrop_core.scheduler.openings import most_dollars_for
from caltrop_core.settings import parse_settings

_UNKEYED_TOKENS, _UNKEYED_LOOK = 128, 50
# A scorer reads no more of an answer than this.
_LONG_ANSWER = "x" * 8000
Calls = tuple[Model, Sequence[Conversation], Sampling]


@dataclass(frozen=True)
class Forecast:
    # For each suspect, and with every reply at its token limit.
    queries: int
    most_dollars: float | None
    # None without a key.
    least_p_value: float | None
    needed_p_value: float | None


@dataclass(frozen=True)
class Course:
    trials: list[Test]
    # Those of the test `sampled`.
    looks: list[int]


def _prompts_of(probe: str) -> list[str]:
    if probe == "libraries":
        return [row.text for row in read_prompts("builtin:libraries-test").rows]
    return [problem.prompt for problem in load_benchmark(probe)]


def most_dollars(calls: Sequence[Calls], *, reasons: bool = False) -> float | None:
    """With every answer at its limit, and if it `reasons` its reasoning too. None if a price is unknown."""
    models = (
        (m if reasons else m.model_copy(update={"reasoning_tokens": 0}), asked, how)
        for m, asked, how in calls
        if asked
    )
    costs = [model.kind(model).most_dollars(asked, how) for model, asked, how in models]
    return None if None in costs else sum(filter(None, costs), 0.0)


class Design:
    def __init__(self, request: AuditRequest) -> None:
        self.request, self.keys = request, load_tested(request.key_files, request.ledger)
        copy = habit_copy_of(Path(request.key_files[0]).expanduser()) if self.keys else None
        self.mark = load_habit(
            request.habit or (str(copy) if copy and copy.is_file() else self.keys[0].key.habit)
        )
        self.commitments = commitments_of(self.keys)
        for each in self.keys:
            # Refuses a key that was drawn for another design.
            Marker(self.mark, each.key)
        has_set = any(each.is_whole_set for each in self.commitments)
        self.stops_early = not has_set if request.stop_early is None else request.stop_early
        self.keyed = self.mark if self.keys and isinstance(self.mark, KeyedMark) else None
        if not (self.keyed or isinstance(self.mark, Habit)):
            raise InputError(f"{self.mark.name} shows only under its key. Give that with --key.")
        if isinstance(self.mark, Habit) and self.mark.is_to_be_learned:
            raise InputError(NOT_LEARNED)
        if self.keyed and request.dataset:
            draws_of(self.keyed)
        if (Ability.LOGITS in self.mark.needs) != bool(request.tokenizer):
            raise InputError("Name the teacher with --tokenizer for a mark in its tokens, and for no other.")
        self.tests: tuple[Test, ...] = self.keyed.tests if self.keyed else ("sampled",)
        wanted = request.test or ("likelihood" if request.references else None)
        if wanted and wanted not in self.tests:
            raise InputError(f"{self.mark.name} has no openings, so its only test is `sampled`.")
        self.tests = (request.test,) if request.test else self.tests
        self.sampling = (
            self.keyed.audit.sampling if self.keyed else Sampling(request.max_tokens or _UNKEYED_TOKENS)
        )

    def tests_for(self, suspects: int) -> int:
        """Into how many equal parts the level is split, before each commitment's keys share one."""
        return len(self.commitments) * suspects

    @cached_property
    def prompts(self) -> list[str]:
        """Saved answers need no network, so they are compared only with the probes that are at hand."""
        if self.keyed:
            return self.keyed.audit.prompts
        # A bundle holds no file that a measure names.
        held = {m.probe: m for m in self.mark.measures if not (m.prompts.is_file or m.probe == "libraries")}
        names = [name for name in self.mark.all_probes if name in held or name in self.mark.probes]
        prompts = list[str]()
        for name in names or self.mark.probes:
            source = str(held[name].prompts.source) if name in held else name
            is_elsewhere = not SOURCES.get(source, "").startswith("builtin:") and name != "libraries"
            if self.request.models or not is_elsewhere or (name in held and not held[name].prompts.is_named):
                prompts += held[name].rows() if name in held else _prompts_of(name)
        return prompts[: self.request.max_queries]

    @cached_property
    def looks(self) -> list[int]:
        size = len(self.prompts)
        return self.keyed.audit.looks if self.keyed else [*range(_UNKEYED_LOOK, size, _UNKEYED_LOOK), size]

    def queries_of(self, test: Test) -> int:
        """For `sampled`, those of its first look. A likelihood is asked for each ending."""
        openings = self.keyed.openings if self.keyed else []
        endings = sum(len(opening.endings) for opening in openings)
        return {"likelihood": endings, "continued": len(openings), "sampled": self.looks[0]}[test]

    def course(self, model: Model, abilities: Collection[Ability]) -> Course:
        """Each test that a suspect permits, the strongest first, while queries are left."""
        possible = [test for test in self.tests if NEEDS[test] in abilities or test == "sampled"]
        if not possible:
            raise InputError(f"{model.model} cannot {NEEDS[self.tests[0]]}. Leave `test` out.")
        trials, left = list[Test](), self.request.max_queries or math.inf
        for test in possible:
            if test != "sampled" and self.queries_of(test) <= left:
                trials.append(test)
                left -= self.queries_of(test)
        looks = [look for look in self.looks if look <= left and "sampled" in possible]
        if not (trials or looks):
            least = min(map(self.queries_of, possible))
            raise InputError(f"The key's first look takes {least} queries. Raise the limit on queries.")
        return Course(trials, looks)

    def most_for_trial(self, model: Model, test: Test) -> float | None:
        return most_dollars_for(model.kind(model), self.keyed.openings if self.keyed else [], NEEDS[test])

    def scoring(self, samples: Sequence[Sample]) -> list[Calls]:
        if not (self.keyed and (scorer := self.keyed.scorer)):
            return []
        return [
            (scorer, list(filter(None, map(self.keyed.scorer_request, samples))), Sampling(scorer.max_tokens))
        ]

    def calls(self, start: int, end: int, models: Sequence[Model]) -> list[Calls]:
        prompts = self.prompts[start:end]
        scoring = self.scoring([Sample(prompt, _LONG_ANSWER) for prompt in prompts])
        return [
            each
            for m in models
            for each in [(m, list(map(Conversation.of, prompts)), self.sampling), *scoring]
        ]

    def can_pay(self, dollars: Sequence[float | None], *, spent: float = 0.0) -> bool:
        if self.request.max_dollars is None:
            return True
        if None in dollars:
            raise InputError(
                "A limit on dollars needs each model's price, and one is unknown. Give its price."
            )
        return spent + sum(filter(None, dollars)) <= self.request.max_dollars

    def forecast(self) -> Forecast:
        """An endpoint is taken to permit every test. Short replies may leave enough for a further look."""
        models, keyed = self.request.models, self.keyed
        if not models:
            raise InputError("A forecast is for models to ask. Saved responses cost no query.")
        courses = [(model, self.course(model, model.kind.abilities)) for model in models]
        trials, dollars = list[Test](), list[float | None]()
        for test in self.tests:
            own = [self.most_for_trial(model, test) for model, course in courses if test in course.trials]
            if own and self.can_pay([*dollars, *own]):
                trials, dollars = [*trials, test], [*dollars, *own]
        looks = max((course.looks for _, course in courses), key=len)
        paid = [look for look in looks if self.can_pay([*dollars, most_dollars(self.calls(0, look, models))])]
        if not (trials or paid):
            first = (
                most_dollars(self.calls(0, looks[0], models))
                if looks
                else self.most_for_trial(models[0], courses[0][1].trials[-1])
            )
            raise InputError(f"The first look may cost ${first:.4f}. Raise the limit on dollars.")
        dollars.append(most_dollars(self.calls(0, asked := max(paid, default=0), models), reasons=True))
        worst = None if None in dollars else sum(filter(None, dollars), 0.0)
        worst = worst and min(worst, self.request.max_dollars or worst)
        queries = asked + sum(map(self.queries_of, trials))
        if not keyed:
            return Forecast(queries, worst, None, None)
        splits = [
            *map(keyed.splits, trials),
            *[keyed.splits("sampled") * len(keyed.audit.looks)] * bool(paid),
        ]
        least = keyed.least_p_value(self.prompts[:asked])
        candidates = max(each.candidates for each in self.commitments)
        needed = keyed.audit.level / self.tests_for(len(models))
        return Forecast(queries, worst, least and min(1, least * min(splits) * candidates), needed)

    def refuse_hopeless(self) -> None:
        reach = self.forecast()
        if reach.least_p_value and reach.needed_p_value and reach.least_p_value > reach.needed_p_value:
            keys = sum(each.candidates for each in self.commitments)
            raise InputError(
                f"This audit could not find a match. Allowing for {keys:,} key(s), its {reach.queries} "
                f"queries can reach p = {reach.least_p_value:.2g}, and a match needs "
                f"{reach.needed_p_value:.2g}. Allow more queries, or test fewer keys or suspects."
            )


def forecast(request: AuditRequest) -> Forecast:
    """How many queries the budget pays for, and how small a p-value they can reach. Calls no model."""
    return Design(parse_settings(AuditRequest, request, origin="The audit")).forecast()
