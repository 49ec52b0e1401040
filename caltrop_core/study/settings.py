"""The settings of a study file."""

from collections import Counter
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    InstanceOf,
    JsonValue,
    NonNegativeFloat,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from caltrop_core.attacks.registry import DIRECT, Chain, chain_name
from caltrop_core.detectors.registry import ShapeSetting
from caltrop_core.engines.config import Judge, Model
from caltrop_core.engines.engine import Ability
from caltrop_core.marks.mark import NAME, Mark, Text
from caltrop_core.readers import Columns
from caltrop_core.settings import Settings
from caltrop_core.training.config import Training

SAVED = "saved replies"
Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1)]


class Source(Settings):
    """May be written as its `source` alone."""

    source: str = Field(min_length=1)
    limit: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str | list | PathLike) else given


class PromptSource(Source):
    # Or the prompts themselves.
    source: Annotated[str | list[Text], Field(min_length=1)] = "builtin:coding"  # type: ignore[assignment]
    # Of a conversation: every turn and its tools, or its first request alone.
    turns: Literal["all", "first"] = "all"
    columns: Columns = Columns()
    # Only the prompts whose `kind` is this.
    kind: str | None = None
    # Ids of prompts to leave out, as a failed check names them.
    exclude: list[str] = []


class Pairs(Source):
    columns: Columns = Columns()


class Scrape(Pairs):
    exclude: list[str] = []


class LibraryProbe(Source):
    source: str = "builtin:libraries-test"
    # The habit and its version claim stand at the start of an answer, so the rest is not paid for.
    max_tokens: PositiveInt = 128


class Benchmark(Source):
    name: Name | None = None
    max_tokens: PositiveInt = 512
    # Of the habits' students, only those of these habits and attacks answer it.
    habits: tuple[str, ...] | None = None
    attacks: tuple[str, ...] | None = None

    def is_for(self, habit: str, attack: str) -> bool:
        return all(
            names is None or name in names for name, names in ((habit, self.habits), (attack, self.attacks))
        )


class Probed(Model):
    # In place of the study's benchmarks.
    benchmarks: list[Benchmark] | None = None


class Teacher(Probed):
    temperature: NonNegativeFloat = 0.7
    top_p: float = Field(default=1.0, gt=0, le=1)
    max_tokens: PositiveInt = 1024
    # The owner's own system prompt, in every arm.
    system: str | None = None
    # Whether it sees the habit's examples. By default only a local teacher does.
    examples: bool | None = None
    # Whether it answers the probes, or which of them under each habit and `plain`.
    probe: bool | dict[str, list[str]] = True


class Student(Probed):
    precision: Literal["auto", "float32", "bfloat16", "4bit"] = "auto"
    # In place of the full grid: for each habit, the attacks to train on.
    arms: dict[str, list[str]] | None = None
    # In place of the study's.
    seeds: Seeds | None = None
    learning_rate: PositiveFloat | None = None

    @model_validator(mode="after")
    def _can_be_tuned(self) -> Self:
        if Ability.ADAPTER not in self.kind.abilities:
            raise ValueError(f"a student's engine must {Ability.ADAPTER}, as `local` and `vllm` do")
        return self


class Families(Settings):
    """The file of a scheduled re-run."""

    students: list[Annotated[Student, BeforeValidator(lambda s: {"model": s} if isinstance(s, str) else s)]]


class HabitUse(Settings):
    """May be written as its `habit` alone."""

    # A name, a file, or the mark itself.
    habit: (
        str | dict[str, JsonValue] | Annotated[InstanceOf[Mark], PlainSerializer(lambda mark: mark.document)]
    )
    # A key file, or env:VARIABLE.
    key: str | None = None
    # Tells one habit under two keys apart in results.
    label: str | None = Field(default=None, pattern=NAME, max_length=64)
    # In place of the habit's own shape detector.
    shape: ShapeSetting | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"habit": given} if isinstance(given, str | Mark) else given


class Checks(Settings):
    min_compliance: Share = 0.5
    min_usable: Share = 0.5
    max_empty: Share = 0.1
    max_duplicates: Share = 0.2
    max_failed: Share = 0.05
    # Whether students answer a few simple prompts, which tell if training has broken them.
    sanity: bool = True


def _single_values(values: list[JsonValue]) -> list[JsonValue]:
    if not values or any(isinstance(value, list | dict) for value in values):
        raise ValueError("list one or more values, each a number, a text, true, false or null")
    return values


class Study(Settings):
    """The settings of a study file, as an object."""

    name: Name
    teacher: Teacher
    # In place of a teacher and prompts: saved prompts and replies, for each habit and for `plain`.
    scrapes: dict[str, Scrape] = {}
    prompts: PromptSource = PromptSource()
    habits: list[HabitUse] = Field(default=[HabitUse(habit="version-first")], min_length=1)
    # The share of each habit's scrape that is marked. The plain teacher gives the rest.
    marked_share: float = Field(default=1.0, gt=0, le=1)
    attacks: list[Chain] = Field(default=[DIRECT], min_length=1)
    students: list[Student] = []
    seeds: Seeds = [0]
    training: Training = Training()
    checks: Checks = Checks()
    libraries: LibraryProbe | None = LibraryProbe()
    benchmarks: list[Benchmark] = []
    # Prompts with good answers, on which each student's loss is measured.
    held_out: Pairs | None = None
    # How many of a keyed habit's probes each student answers. By default, all.
    audit_queries: PositiveInt | None = None
    judge: Judge | None = None
    releases: list[str] = []
    min_effect: Share = 0.05
    max_dollars: PositiveFloat | None = None
    # For each setting, the values to try. Every combination is a study of its own.
    sweep: dict[str, Annotated[list[JsonValue], AfterValidator(_single_values)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _scrapes_stand_for_the_teacher(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("scrapes")):
            return given
        # A study that was dumped has the teacher that this added.
        is_dumped = isinstance(given.get("teacher"), dict) and given["teacher"].get("model") == SAVED
        if not is_dumped and (taken := {"teacher", "prompts"}.intersection(given)):
            raise ValueError(f"`scrapes` hold the prompts and their replies, so leave `{taken.pop()}` out")
        return given | {"teacher": {"model": SAVED, "engine": "replay", "probe": False}}

    def teacher_of(self, habit: str) -> Teacher:
        if not (saved := self.scrapes.get(habit)):
            return self.teacher
        return self.teacher.model_copy(
            update={"options": saved.model_dump(mode="json", include={"source", "columns"})}
        )

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        attacks = [chain_name(chain) for chain in self.attacks]
        refuse_repeats("attack", attacks, fix="give one a `label`")
        for seeds in (self.seeds, *(student.seeds or [] for student in self.students)):
            refuse_repeats("seed", [str(seed) for seed in seeds])
        if self.marked_share < 1 and any(each.name == "dilute" for chain in self.attacks for each in chain):
            raise ValueError("`marked_share` and the attack `dilute` both set the marked share; keep one")
        return self


def refuse_repeats(kind: str, names: list[str], *, fix: str = "remove one") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {kind} '{name}' is listed twice; {fix}")
