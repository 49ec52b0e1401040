"""A study with everything that its file names read and checked."""

import heapq
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from packaging.utils import canonicalize_name

from caltrop_core.attacks.registry import chain_name
from caltrop_core.benchmarks import Problem, Task, load_benchmark
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import PLAIN, load_habit
from caltrop_core.identity import identify
from caltrop_core.keys import Mark, load_key
from caltrop_core.readers import Answer, Prompt, read_prompts
from caltrop_core.settings import read_settings, unknown
from caltrop_core.study.arms import NONE, Arm, arms_of
from caltrop_core.study.saved import read_pairs
from caltrop_core.study.settings import Benchmark, Families, HabitUse, Pairs, StudySettings, refuse_repeats
from caltrop_core.versions.releases import Releases, load_releases, merge

LIBRARIES, SCRAPE, TRAINING, AUDIT, HELD_OUT = "libraries", "scrape", "training", "audit", "held-out"
T = TypeVar("T")


def _sample(
    items: Iterable[T], limit: int | None, text: Callable[[T], str], *, excluded: Iterable[str] = ()
) -> list[T]:
    """Chosen by hash: a fair sample, the same in any order, and part of every larger one."""
    left_out = set(excluded)
    wanted = (item for item in items if not left_out or identify(text(item)) not in left_out)
    return heapq.nsmallest(limit or 2**62, wanted, key=lambda item: identify(text(item)))


@dataclass(frozen=True)
class ProblemSet:
    name: str
    problems: list[Task]
    max_tokens: int

    @property
    def is_code(self) -> bool:
        return any(isinstance(problem, Problem) for problem in self.problems)


class Study:
    def __init__(
        self, path: str | os.PathLike[str], *, teacher_only: bool = False, families: str | None = None
    ) -> None:
        self.path = Path(path).absolute()
        self.folder = self.path.parent
        settings = read_settings(StudySettings, Path(path))
        if teacher_only:
            settings = settings.model_copy(update={"name": f"{settings.name}-preflight", "students": []})
        if families:
            own = {student.model for student in settings.students}
            more = [s for s in read_settings(Families, Path(families)).students if s.model not in own]
            grown = {"name": f"{settings.name}-families", "students": [*settings.students, *more]}
            settings = settings.model_copy(update=grown)
        self.settings, self.name = settings, settings.name
        marks = [self._mark(use) for use in settings.habits]
        self.habits, self.marks = [mark.habit for mark in marks], {mark.habit.name: mark for mark in marks}
        self.arms = arms_of(settings, self.habits)

        self.skipped: dict[str, int] = {}
        self.saved = {
            name: self._read_pairs(scrape, scrape.exclude) for name, scrape in settings.scrapes.items()
        }
        saved_prompts = dict.fromkeys(
            str(answer.prompt) for answers in self.saved.values() for answer in answers
        )
        self.prompts = list(map(Prompt, saved_prompts)) if self.saved else self._read_prompts()
        self.library_probes: list[Prompt] = []
        if libraries := settings.libraries:
            probes = read_prompts(libraries.source, relative_to=self.folder).rows
            self.library_probes = _sample(probes, libraries.limit, lambda row: row.text)
        held_out = self._read_pairs(settings.held_out, ()) if settings.held_out else []
        self.held_out = [(answer.prompt, answer.response) for answer in held_out if answer.response.strip()]
        self._problem_sets: dict[Benchmark, ProblemSet] = {}
        try:
            self._check()
            self.releases = self._known_releases()
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

    def _read_prompts(self) -> list[Prompt]:
        source = self.settings.prompts
        read = read_prompts(source.source, relative_to=self.folder, columns=source.columns)
        self.skipped |= read.skipped
        of_kind = (row for row in read.rows if source.kind in (None, row.kind))
        return _sample(of_kind, source.limit, lambda row: row.text, excluded=source.exclude)

    def _read_pairs(self, source: Pairs, excluded: Iterable[str]) -> list[Answer]:
        read = read_pairs(source.source, relative_to=self.folder, columns=source.columns)
        self.skipped |= {f"{reason} in {source.source}": count for reason, count in read.skipped.items()}
        return _sample(read.rows, source.limit, lambda row: str(row.prompt), excluded=excluded)

    def has_scrape(self, habit: str) -> bool:
        return not self.saved or habit in self.saved

    def _mark(self, use: HabitUse) -> Mark:
        habit = load_habit(use.habit, relative_to=self.folder)
        if habit.audit and not use.key:
            raise InputError(
                f"{self.path}: the habit {habit.name} needs a key. Make one with `caltrop key new`, "
                f"and write {{habit: {use.habit}, key: FILE}}."
            )
        key = load_key(use.key, relative_to=self.folder) if use.key else None
        return Mark(habit.model_copy(update={"name": use.label or habit.name}), key)

    @cached_property
    def keyed_designs(self) -> list[list[Mark]]:
        designs: dict[str, list[Mark]] = {}
        for mark in self.marks.values():
            if mark.key:
                designs.setdefault(mark.key.design, []).append(mark)
        return list(designs.values())

    def _check(self) -> None:
        names = [habit.name for habit in self.habits]
        refuse_repeats("habit", names, fix="remove one, or give it a `label`")
        refuse_repeats("key", [mark.key.id for mark in self.marks.values() if mark.key])
        if taken := {NONE, PLAIN}.intersection(names):
            raise ValueError(f"'{taken.pop()}' stands for arms without a habit; give the habit another name")
        refuse_repeats("student", [student.model for student in self.settings.students])
        attacks = [chain_name(chain) for chain in self.settings.attacks]
        for student in self.settings.students:
            for habit, wanted in (student.arms or {}).items():
                if habit not in names:
                    raise ValueError(f"arms of {student.model}: {unknown('habit', habit, names)}")
                if stranger := next((name for name in wanted if name not in attacks), None):
                    raise ValueError(f"arms of {student.model}: {unknown('attack', stranger, attacks)}")
        if stranger := next((name for name in self.saved if name not in (*names, PLAIN)), None):
            raise ValueError(f"scrapes: {unknown('habit', stranger, [*names, PLAIN])}")
        if lacking := next((name for name in names if not self.has_scrape(name)), None):
            raise ValueError(f"`scrapes` has no replies for the habit {lacking}")
        if self.settings.teacher.engine != "local" and any(mark.green for mark in self.marks.values()):
            raise ValueError("a green list needs a teacher on the `local` engine")
        if not self.prompts:
            raise ValueError("`prompts.kind` and `prompts.exclude` leave no prompt")
        if not all(probe.library for probe in self.library_probes):
            raise ValueError("every row of `libraries.source` needs a `library`")
        for arm in self.arms:
            names = [
                LIBRARIES,
                SCRAPE,
                TRAINING,
                AUDIT,
                HELD_OUT,
                *(problems.name for problems in self.benchmarks_of(arm)),
            ]
            refuse_repeats("probe", names, fix="give the benchmark another `name`")

    def _known_releases(self) -> dict[str, Releases]:
        known = load_releases(self.folder / Path(path).expanduser() for path in self.settings.releases)
        for row in (*self.library_probes, *self.prompts):
            if row.library and row.latest_version:
                as_of = date.fromisoformat(row.as_of) if row.as_of else None
                newest, name = Releases(row.library, latest=row.latest_version, as_of=as_of), library_key(row)
                known[name] = merge(known[name], newest) if name in known else newest
        return known

    def is_probed(self, arm: Arm) -> bool:
        return arm.role != "teacher" or self.settings.teacher.probe

    def benchmarks_of(self, arm: Arm) -> list[ProblemSet]:
        if not self.is_probed(arm):
            return []
        listed = self.settings.benchmarks if arm.model.benchmarks is None else arm.model.benchmarks
        found = [self._load(benchmark) for benchmark in listed]
        # A habit's own probe is also put to the arms that it is compared with.
        compared = [a.habit for a in self.arms if a.model is arm.model] if arm.habit is None else [arm.habit]
        wanted = {name for habit in compared if habit for name in habit.probes} - {LIBRARIES}
        return found + [
            self._load(Benchmark(source=name)) for name in sorted(wanted - {p.name for p in found})
        ]

    def _load(self, benchmark: Benchmark) -> ProblemSet:
        if benchmark not in self._problem_sets:
            problems = load_benchmark(benchmark.source, relative_to=self.folder)
            name = benchmark.name or Path(benchmark.source).name.partition(".")[0].lower()
            sample = _sample(problems, benchmark.limit, lambda problem: problem.task_id)
            self._problem_sets[benchmark] = ProblemSet(name, sample, benchmark.max_tokens)
        return self._problem_sets[benchmark]

    @cached_property
    def probe_prompts(self) -> list[str]:
        problems = (p.prompt for problems in self._problem_sets.values() for p in problems.problems)
        audits = (prompt for habit in self.habits if habit.audit for prompt in habit.audit.prompts)
        held_out = (str(prompt) for prompt, _ in self.held_out)
        return sorted({*problems, *audits, *held_out, *(probe.text for probe in self.library_probes)})

    def models_of(self, arm: Arm) -> list[Model]:
        judges = [self.settings.judge] if self.settings.judge and self.is_probed(arm) else []
        scorers = [habit.keyed.scorer for habit in self.habits if habit.keyed and habit.keyed.scorer]
        own = [] if self.saved and arm.role == "teacher" else [arm.model]
        return [*own, *(model for attack in arm.attacks for model in attack.models), *judges, *scorers]


def library_key(prompt: Prompt) -> str:
    return canonicalize_name(prompt.library or "")
