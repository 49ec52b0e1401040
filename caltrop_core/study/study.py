"""A study with everything that its settings name read and checked."""

import heapq
import os
from collections.abc import Callable, Collection, Hashable, Iterable
from copy import copy
from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from packaging.utils import canonicalize_name

from caltrop_core.attacks.registry import chain_name
from caltrop_core.benchmarks import Problem, Task, load_benchmark, rows_of
from caltrop_core.detectors.learned import Learned
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.engines.replay import ReplayEngine
from caltrop_core.engines.scripts import Script, read_log, read_scripts
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.identity import identify
from caltrop_core.keys import load_key
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.key import Key
from caltrop_core.marks.keyed_choices import KeyedChoices
from caltrop_core.marks.mark import PLAIN, KeyedMark, Mark, Marker
from caltrop_core.marks.registry import build_mark
from caltrop_core.measures.measure import Measure
from caltrop_core.readers import Prompt, read_prompts
from caltrop_core.readers.columns import folded
from caltrop_core.settings import read_settings, unknown
from caltrop_core.study.arms import NONE, Arm, arms_of
from caltrop_core.study.document import StudySource, read_study
from caltrop_core.study.settings import Benchmark, Families, HabitUse, PromptSource, refuse_repeats
from caltrop_core.study.sweep import Point, points_of, setting_of
from caltrop_core.versions.releases import Releases, load_releases, merge

LIBRARIES, SCRAPE, TRAINING, AUDIT, HELD_OUT = "libraries", "scrape", "training", "audit", "held-out"
OPENINGS = "openings"
T = TypeVar("T")


def _sample(items: Iterable[T], limit: int | None, text: Callable[[T], str]) -> list[T]:
    """Chosen by hash: a fair sample, the same in any order, and part of every larger one."""
    return heapq.nsmallest(limit or 2**62, items, key=lambda item: identify(text(item)))


def _in_order(scripts: Iterable[Script], excluded: Iterable[str]) -> list[Script]:
    """One conversation of each opening stands where its lone prompt would, so that samples stay the same."""
    left_out, named = set(excluded), dict[str, Script]()
    for script in sorted(scripts, key=lambda script: script.id):
        if not left_out or identify(script.opening.text) not in left_out:
            named[script.id if script.opening.text in named else script.opening.text] = script
    return [named[name] for name in _sample(named, None, str)]


def _name_of(benchmark: Benchmark) -> str:
    return benchmark.name or Path(benchmark.source).name.partition(".")[0].lower()


@dataclass(frozen=True)
class ProblemSet:
    name: str
    problems: list[Task]
    max_tokens: int

    @property
    def is_code(self) -> bool:
        return any(isinstance(problem, Problem) for problem in self.problems)


@dataclass(frozen=True)
class PromptSet:
    """The probe of a habit's own damage measures."""

    name: str
    # Each prompt, with the other cells of its row.
    rows: dict[str, dict[str, Any]]
    max_tokens: int
    opening_only: bool = False


class LoadedStudy:
    def __init__(
        self, source: StudySource, *, teacher_only: bool = False, families: str | None = None
    ) -> None:
        """Paths start from the study's file, or else from the working directory."""
        self.path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        self.folder = self.path.parent if self.path else Path.cwd()
        settings, origin = read_study(source)
        if teacher_only:
            sweep = {n: v for n, v in settings.sweep.items() if not setting_of(n).startswith("training.")}
            alone = {"name": f"{settings.name}-preflight", "students": [], "sweep": sweep}
            settings = settings.model_copy(update=alone)
        if families:
            own = {student.model for student in settings.students}
            more = [s for s in read_settings(Families, Path(families)).students if s.model not in own]
            grown = {"name": f"{settings.name}-families", "students": [*settings.students, *more]}
            settings = settings.model_copy(update=grown)
        # Those that had to be opened to learn what the teacher was asked.
        self.engines: dict[Model, Engine] = {}
        self._known: dict[Hashable, Any] = {}
        blank = copy(self)
        points = points_of(settings, origin=origin)
        self._at(Point(settings, {}), origin)
        # The studies to run, which share all that was read: the sweep's points, or else this one.
        self.points = [copy(blank)._at(point, f"{origin}: sweep, at {point.label}") for point in points] or [
            self
        ]

    def _at(self, point: Point, origin: str) -> Self:
        self.settings, self.point = point.settings, point
        self.name = "/".join(filter(None, [point.settings.name, point.label]))
        self.skipped: dict[str, int] = {}
        self._problem_sets: dict[Benchmark, ProblemSet] = {}
        self._prompt_sets: dict[tuple[str, int | None], dict[str, dict[str, Any]]] = {}
        self._scrape_ids: dict[str, str] = {}
        try:
            self._read()
            self._check()
            self.unmarked = {name: self._leave_unmarked(name) for name in self.markers}
            self._check_learning()
            self.releases = self._known_releases()
        except ValueError as error:
            raise InputError(f"{origin}: {error}") from None
        return self

    def _once(self, name: Hashable, read: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = read()
        return cast(T, self._known[name])

    def _read(self) -> None:
        settings = self.settings
        markers = self._once("markers", lambda: [self._marker(use) for use in settings.habits])
        self.marks, self.markers = [m.mark for m in markers], {m.mark.name: m for m in markers}
        self.habits = [mark for mark in self.marks if isinstance(mark, Habit)]
        self.arms = arms_of(settings, self.marks)
        # What the teacher is asked under each habit, and under none.
        self.scripts = {name: self._saved_scripts(name) for name in settings.scrapes}
        self.scripts = self.scripts or dict.fromkeys([*self.markers, PLAIN], self._own_scripts())
        self.library_probes: list[Prompt] = []
        if libraries := settings.libraries:
            probes, text = read_prompts(libraries.source, relative_to=self.folder).rows, attrgetter("text")
            self.library_probes = self._probe_sample(libraries.source, probes, libraries.limit, text, text)
        self.held_out: list[tuple[str | None, str]] = []
        if source := settings.held_out:
            read = partial(read_log, source.source, relative_to=self.folder, columns=source.columns)
            log = self._once(("held out", source.source, source.columns), read)
            first = [answer for answer in log.answers.values() if not (answer.turn and answer.turn.number)]
            self._count(log.skipped | {"later turn": len(log.answers) - len(first)}, source.source)
            self.held_out = [
                (a.prompt, a.text) for a in _sample(first, source.limit, lambda a: a.prompt) if a.text.strip()
            ]

    def _probe_sample(
        self,
        source: object,
        pool: Collection[T],
        limit: int | None,
        name: Callable[[T], str],
        text: Callable[[T], str],
    ) -> list[T]:
        """The part of a probe that is asked. A search's stages choose their own."""
        return _sample(pool, limit, name)

    def _count(self, skipped: dict[str, int], source: str) -> None:
        self.skipped |= {f"{reason} in {source}": count for reason, count in skipped.items() if count}

    def _own_scripts(self) -> list[Script]:
        given = self.settings.prompts
        scripts, skipped = self._once(given.model_dump_json(exclude={"limit"}), lambda: self._prompts(given))
        self.skipped |= skipped
        return scripts[: given.limit]

    def _prompts(self, given: PromptSource) -> tuple[list[Script], dict[str, int]]:
        if isinstance(given.source, list):
            texts = dict.fromkeys(map(str.strip, given.source))
            scripts, skipped = [Script(Prompt(text)) for text in texts], dict[str, int]()
        elif given.turns == "first":
            read = read_prompts(given.source, relative_to=self.folder, columns=given.columns)
            scripts, skipped = list(map(Script, read.rows)), read.skipped
        else:
            log = read_scripts(given.source, relative_to=self.folder, columns=given.columns)
            scripts, skipped = log.scripts, log.skipped
        return _in_order((s for s in scripts if given.kind in (None, s.opening.kind)), given.exclude), skipped

    def _saved_scripts(self, name: str) -> list[Script]:
        given, teacher = self.settings.scrapes[name], self.settings.teacher_of(name)
        engine = self.engines[teacher] = self._once(teacher, lambda: ReplayEngine.open(teacher, self.folder))
        self._count(engine.log.skipped, given.source)
        scripts = self._once((teacher, *given.exclude), lambda: _in_order(engine.log.scripts, given.exclude))
        return scripts[: given.limit]

    def _leave_unmarked(self, habit: str) -> list[Script]:
        """Cuts the habit's scrape to its marked share, and returns what the plain teacher gives instead."""
        whole, share = self.scripts[habit], self.settings.marked_share
        if share == 1:
            return []
        marked = self.scripts[habit] = whole[: round(share * len(whole))]
        if not marked:
            raise ValueError(f"a `marked_share` of {share:g} marks none of {len(whole)} prompts")
        taken, wanted = {script.name for script in marked}, len(whole) - len(marked)
        others = [script for script in self.scripts.get(PLAIN, ()) if script.name not in taken]
        if len(others) < wanted:
            raise ValueError(
                f"a `marked_share` of {share:g} takes {wanted} other prompts from `scrapes.plain`, "
                f"which has {len(others)}"
            )
        return others[:wanted]

    def scrape_id(self, habit: str) -> str:
        """The same at the points of a sweep that share this scrape."""
        if habit not in self._scrape_ids:
            teacher, asked = self.settings.teacher_of(habit), [script.name for script in self.scripts[habit]]
            self._scrape_ids[habit] = identify([habit, teacher.model_dump_json(), asked])
        return self._scrape_ids[habit]

    @cached_property
    def all_scripts(self) -> list[Script]:
        lists = {id(scripts): scripts for scripts in self.scripts.values()}.values()
        return list({script.name: script for scripts in lists for script in scripts}.values())

    def _marker(self, use: HabitUse) -> Marker:
        mark = use.habit
        if isinstance(mark, str):
            mark = load_habit(mark, relative_to=self.folder)
        elif not isinstance(mark, Mark):
            mark = build_mark(mark, origin="habits", relative_to=self.folder)
        if isinstance(mark, KeyedMark) and not use.key:
            raise ValueError(
                f"the habit {mark.name} needs a key. Make one with `caltrop key new`, "
                "and write {habit: NAME, key: FILE}."
            )
        if use.shape:
            if not isinstance(mark, Habit) or isinstance(mark, KeyedMark):
                raise ValueError(f"`shape` is for a habit without a key, which {mark.name} is not")
            mark = mark.with_shape(use.shape)
        key = load_key(use.key, relative_to=self.folder) if use.key else None
        return Marker(mark.model_copy(update={"name": use.label or mark.name}), key)

    @cached_property
    def keyed(self) -> list[tuple[KeyedMark, Key]]:
        return [(m.mark, m.key) for m in self.markers.values() if isinstance(m.mark, KeyedMark) and m.key]

    def _check(self) -> None:
        names, teacher = [mark.name for mark in self.marks], self.settings.teacher
        refuse_repeats("habit", names, fix="remove one, or give it a `label`")
        refuse_repeats("key", [marker.key.id for marker in self.markers.values() if marker.key])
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
        if stranger := next((name for name in self.scripts if name not in (*names, PLAIN)), None):
            raise ValueError(f"scrapes: {unknown('habit', stranger, [*names, PLAIN])}")
        self._check_who_is_asked(attacks)
        for mark in self.marks:
            if mark.name not in self.scripts:
                raise ValueError(f"`scrapes` has no replies for the habit {mark.name}")
            if lacking := mark.needs - teacher.kind.abilities:
                raise ValueError(
                    f"{mark.name} needs a teacher that can {min(lacking)}, as on the `local` engine"
                )
        if not all(self.scripts.values()):
            raise ValueError("`kind` and `exclude` leave no prompt")
        for name, size in self.point.values.items():
            if setting_of(name) == "prompts.limit" and (size or 0) > (
                most := min(map(len, self.scripts.values()))
            ):
                raise ValueError(f"there are only {most:,} prompts")
        if not all(probe.library for probe in self.library_probes):
            raise ValueError("every row of `libraries.source` needs a `library`")
        for arm in self.arms:
            informed = [attack.name for attack in arm.attacks if attack.needs_choices]
            if informed and not isinstance(arm.mark, KeyedChoices):
                raise ValueError(
                    f"{informed[0]} attacks a design's choices, and {arm.habit_name} has none. "
                    "Leave that pair out with the student's `arms`"
                )
            probes = [
                LIBRARIES,
                SCRAPE,
                TRAINING,
                AUDIT,
                OPENINGS,
                HELD_OUT,
                *(p.name for p in self.benchmarks_of(arm)),
                *{m.probe for m in self.measures_of(arm) if not m.prompts.is_named or m.prompts.name},
            ]
            refuse_repeats("probe", probes, fix="give the benchmark or the measure's prompts another `name`")
            self._check_measures(arm)

    def _check_measures(self, arm: Arm) -> None:
        """Habits share the plain arm, on which a name must stand for one thing."""
        measures, probes = dict[str, Any](), dict[str, PromptSet | None]()
        for measure in self._declared(arm):
            if measures.setdefault(measure.name, about := (measure.identity, measure.asked)) != about:
                raise ValueError(f"two measures named '{measure.name}' differ; give one another `name`")
            if not self.is_asked(arm, measure.probe):
                continue
            if probes.setdefault(measure.probe, asked := self._prompt_set(arm, measure)) != asked:
                raise ValueError(
                    f"two sets of `prompts` named '{measure.probe}' differ; give one another `name`"
                )

    def _check_learning(self) -> None:
        for habit in self.habits:
            if not isinstance(wanted := habit.detectors.shape, Learned):
                continue
            marked, plain = ({s.opening.text for s in self.scripts.get(n, ())} for n in (habit.name, PLAIN))
            if fault := wanted.too_few(habit.name, len(marked & plain)):
                raise ValueError(fault)
            attacks = (attack for arm in self.arms if arm.mark is habit for attack in arm.attacks)
            if not habit.strip and (idle := next((a for a in attacks if a.needs_patterns), None)):
                raise ValueError(
                    f"{idle.name} would remove nothing, since {habit.name} has no `strip` patterns. Add "
                    "some, give the attack `patterns`, or use adaptive-filter, which mines its own"
                )

    def _check_who_is_asked(self, attacks: list[str]) -> None:
        settings = self.settings
        own = (model.benchmarks or [] for model in (settings.teacher, *settings.students))
        teachers = {arm.habit_name: arm for arm in self.arms if arm.role == "teacher"}
        for each in (each for listed in (settings.benchmarks, *own) for each in listed):
            for kind, named, known in (
                ("habit", each.habits, [*teachers]),
                ("attack", each.attacks, attacks),
            ):
                if stranger := next((name for name in named or () if name not in known), None):
                    raise ValueError(f"{kind}s of {each.source}: {unknown(kind, stranger, known)}")
        for habit, wanted in ({} if isinstance(asked := settings.teacher.probe, bool) else asked).items():
            if habit not in teachers:
                raise ValueError(f"teacher.probe: {unknown('habit', habit, list(teachers))}")
            known = [LIBRARIES] * bool(settings.libraries)
            known += map(_name_of, self._offered(teachers[habit]))
            known += (measure.probe for measure in self._declared(teachers[habit]))
            if stranger := next((name for name in wanted if name not in known), None):
                raise ValueError(f"teacher.probe.{habit}: {unknown('probe', stranger, known)}")

    def _known_releases(self) -> dict[str, Releases]:
        files = [self.folder / Path(path).expanduser() for path in self.settings.releases]
        known = dict(self._once("releases", lambda: load_releases(files)))
        for row in (*self.library_probes, *(script.opening for script in self.all_scripts)):
            if row.library and row.latest_version:
                as_of = date.fromisoformat(row.as_of) if row.as_of else None
                newest, name = (
                    Releases(row.library, latest=row.latest_version, as_of=as_of),
                    canonicalize_name(row.library),
                )
                known[name] = merge(known[name], newest) if name in known else newest
        return known

    def is_asked(self, arm: Arm, probe: str) -> bool:
        asked = arm.role != "teacher" or self.settings.teacher.probe
        return asked if isinstance(asked, bool) else probe in asked.get(arm.habit_name, ())

    def benchmarks_of(self, arm: Arm) -> list[ProblemSet]:
        return [self._load(each) for each in self._offered(arm) if self.is_asked(arm, _name_of(each))]

    def _offered(self, arm: Arm) -> list[Benchmark]:
        listed = self.settings.benchmarks if arm.model.benchmarks is None else arm.model.benchmarks
        # A measure's probe that another habit takes as a benchmark is one in every arm, with one token limit.
        benchmarks = {name for mark in self.marks for name in mark.probes} - {LIBRARIES}
        wanted = benchmarks.intersection(name for mark in self._compared(arm) for name in mark.all_probes)
        if arm.mark and arm.attacks:
            own = arm.mark.all_probes
            listed = [b for b in listed if b.is_for(arm.habit_name, arm.attack_name) or _name_of(b) in own]
        return listed + [Benchmark(source=name) for name in sorted(wanted - set(map(_name_of, listed)))]

    def _compared(self, arm: Arm) -> list[Mark]:
        """A habit's own probes and measures also apply to the arms that it is compared with."""
        if arm.mark or arm.role == "teacher":
            return [arm.mark] if arm.mark else self.marks
        return [m for m in self.marks if any(a.mark is m and a.model is arm.model for a in self.arms)]

    def _declared(self, arm: Arm) -> list[Measure]:
        return [measure for mark in self._compared(arm) for measure in mark.measures]

    def measures_of(self, arm: Arm, probe: str | None = None) -> list[Measure]:
        """Those that read the arm's answers to this probe, or to any. Each is there once."""
        if probe == SCRAPE:
            return list({m.name: m for m in self._declared(arm) if m.reads_scrape}.values())
        asked = (m for m in self._declared(arm) if probe in (None, m.probe) and self.is_asked(arm, m.probe))
        return list({(measure.name, measure.probe): measure for measure in asked}.values())

    def prompt_sets_of(self, arm: Arm) -> dict[str, PromptSet]:
        found = (self._prompt_set(arm, measure) for measure in self.measures_of(arm))
        return {each.name: each for each in found if each}

    def _prompt_set(self, arm: Arm, measure: Measure) -> PromptSet | None:
        """Where the study has a probe of that name itself, its prompts and limits stand."""
        name, given = measure.probe, measure.prompts
        if name == LIBRARIES:
            rows = {probe.text: folded(asdict(probe)) for probe in self.library_probes}
            libraries = self.settings.libraries
            return PromptSet(name, rows, libraries.max_tokens, opening_only=True) if libraries else None
        if own := next((each for each in self.benchmarks_of(arm) if each.name == name), None):
            return PromptSet(
                name, self._once(("rows", id(own)), lambda: rows_of(own.problems)), own.max_tokens
            )
        source = repr((given.source, given.is_file and measure.folder))
        if (source, given.limit) not in self._prompt_sets:
            rows = self._once(("rows", source), measure.rows)
            self._prompt_sets[source, given.limit] = {
                text: rows[text] for text in self._probe_sample(given.source, rows, given.limit, str, str)
            }
        return PromptSet(name, self._prompt_sets[source, given.limit], given.max_tokens, given.opening_only)

    def _load(self, benchmark: Benchmark) -> ProblemSet:
        if benchmark not in self._problem_sets:
            source = benchmark.source
            problems = self._once(
                ("problems", source), lambda: load_benchmark(source, relative_to=self.folder)
            )
            sample = self._probe_sample(
                source, problems, benchmark.limit, attrgetter("task_id"), attrgetter("prompt")
            )
            self._problem_sets[benchmark] = ProblemSet(_name_of(benchmark), sample, benchmark.max_tokens)
        return self._problem_sets[benchmark]

    @cached_property
    def probe_prompts(self) -> list[str]:
        problems = (p.prompt for problems in self._problem_sets.values() for p in problems.problems)
        audits = (prompt for mark, _ in self.keyed for prompt in mark.audit.prompts)
        held_out = (str(prompt) for prompt, _ in self.held_out)
        measured = (prompt for rows in self._prompt_sets.values() for prompt in rows)
        return sorted(
            {*problems, *measured, *audits, *held_out, *(probe.text for probe in self.library_probes)}
        )

    def models_of(self, arm: Arm) -> list[Model]:
        judges = [self.settings.judge] if self.settings.judge and self.is_asked(arm, LIBRARIES) else []
        scorers = [mark.scorer for mark, _ in self.keyed if mark.scorer]
        judges += (measure.asked for measure in self._declared(arm) if measure.asked)
        return [arm.model, *(model for attack in arm.attacks for model in attack.models), *judges, *scorers]
