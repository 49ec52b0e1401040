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

from caltrop_core.benchmarks import Problem, load_benchmark
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import PLAIN, load_habit
from caltrop_core.identity import identify
from caltrop_core.keys import Mark, load_key
from caltrop_core.readers import Prompt, read_prompts
from caltrop_core.settings import read_settings, unknown
from caltrop_core.study.arms import NONE, Arm, arms_of
from caltrop_core.study.settings import Benchmark, HabitUse, StudySettings, refuse_repeats
from caltrop_core.versions.releases import Releases, load_releases, merge

LIBRARIES, ALGORITHMS, SCRAPE, TRAINING, AUDIT = "libraries", "algorithms", "scrape", "training", "audit"
T = TypeVar("T")


def _sample(items: Iterable[T], limit: int | None, text: Callable[[T], str]) -> list[T]:
    """Chosen by hash: a fair sample, the same in any order, and part of every larger one."""
    return heapq.nsmallest(limit or 2**62, items, key=lambda item: identify(text(item)))


@dataclass(frozen=True)
class ProblemSet:
    name: str
    problems: list[Problem]
    max_tokens: int


class Study:
    def __init__(self, path: str | os.PathLike[str], *, teacher_only: bool = False) -> None:
        self.path = Path(path).absolute()
        self.folder = self.path.parent
        settings = read_settings(StudySettings, Path(path))
        if teacher_only:
            settings = settings.model_copy(update={"name": f"{settings.name}-preflight", "students": []})
        self.settings, self.name = settings, settings.name
        marks = [self._mark(use) for use in settings.habits]
        self.habits, self.marks = [mark.habit for mark in marks], {mark.habit.name: mark for mark in marks}
        self.arms = arms_of(settings, self.habits)

        source = settings.prompts
        read = read_prompts(source.source, relative_to=self.folder, columns=source.columns)
        excluded = set(source.exclude)
        of_kind = (row for row in read.rows if source.kind in (None, row.kind))
        wanted = (row for row in of_kind if not excluded or identify(row.text) not in excluded)
        self.prompts, self.skipped = _sample(wanted, source.limit, lambda row: row.text), read.skipped
        probes = read_prompts(settings.libraries.source, relative_to=self.folder).rows
        self.library_probes = _sample(probes, settings.libraries.limit, lambda row: row.text)
        self._problem_sets: dict[Benchmark, ProblemSet] = {}
        try:
            self._check()
            self.releases = self._known_releases()
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

    def _mark(self, use: HabitUse) -> Mark:
        habit = load_habit(use.habit, relative_to=self.folder)
        if habit.keyed and not use.key:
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
        for student in self.settings.students:
            if stranger := next((name for name in student.arms or () if name not in names), None):
                raise ValueError(f"arms of {student.model}: {unknown('habit', stranger, names)}")
        if not self.prompts:
            raise ValueError("`prompts.kind` and `prompts.exclude` leave no prompt")
        if not all(probe.library for probe in self.library_probes):
            raise ValueError(f"every row of {self.settings.libraries.source} needs a `library`")
        for arm in self.arms:
            names = [
                LIBRARIES,
                SCRAPE,
                TRAINING,
                AUDIT,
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
        if any(h and ALGORITHMS in h.probes for h in compared) and all(p.name != ALGORITHMS for p in found):
            found.append(self._load(Benchmark(source=ALGORITHMS)))
        return found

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
        audits = (prompt for habit in self.habits if habit.keyed for prompt in habit.keyed.audit.prompts)
        return sorted({*problems, *audits, *(probe.text for probe in self.library_probes)})

    def models_of(self, arm: Arm) -> list[Model]:
        judges = [self.settings.judge] if self.settings.judge and self.is_probed(arm) else []
        scorers = [habit.keyed.scorer for habit in self.habits if habit.keyed and habit.keyed.scorer]
        return [arm.model, *(model for attack in arm.attacks for model in attack.models), *judges, *scorers]


def library_key(prompt: Prompt) -> str:
    return canonicalize_name(prompt.library or "")
