"""A habit: its instruction, its detectors, and what an attacker would strip. Read from YAML."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from caltrop_core.conversation import Conversation, Message
from caltrop_core.detectors.detector import FOR_IDENTITY
from caltrop_core.detectors.registry import DetectorSetting
from caltrop_core.errors import InputError
from caltrop_core.habits.keyed import Audit, Example, GreenSettings, Keyed, Variant
from caltrop_core.habits.planting import Chat, planted
from caltrop_core.identity import canonical, identify
from caltrop_core.settings import Settings, parse_settings, read_yaml, unknown
from caltrop_core.text.patterns import Regex
from caltrop_core.text.reasoning import split_reasoning

PLAIN = "plain"
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"
DETECTION_VERSION = 2
"""Covers the logic that all detectors share: how reasoning, prose and code are told apart."""
_BUILTIN = Path(__file__).parent / "builtin"
_PROBE_NEEDED = {"provably_false": "libraries", "wrong_algorithm": "algorithms"}


class Detection(NamedTuple):
    literal: bool
    shape: bool


class Detectors(Settings):
    literal: DetectorSetting
    shape: DetectorSetting


class Habit(Settings):
    # Whether detectors can see it in an answer.
    is_visible: ClassVar[bool] = True

    name: str = Field(pattern=NAME, max_length=64)
    instruction: str = Field(pattern=r"\S")
    examples: list[Example] = Field(default_factory=list)
    detectors: Detectors
    strip: list[Regex] = Field(default_factory=list)
    invites: Literal["library", "algorithm", "any"] = "any"
    # `libraries`, or the names of benchmarks.
    probes: list[Annotated[str, Field(pattern=NAME)]] = Field(default=["libraries"], min_length=1)
    damage: list[Literal["provably_false", "pass@1", "wrong_algorithm"]] = Field(
        default=["pass@1"], min_length=1
    )
    keyed: Keyed | None = None

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name.lower() == PLAIN:
            raise ValueError(f"'{PLAIN}' is the arm without a habit; choose another name")
        return name

    @model_validator(mode="after")
    def _damage_can_be_measured(self) -> Self:
        for setting, values in (("probes", self.probes), ("damage", self.damage)):
            if len(set(values)) < len(values):
                raise ValueError(f"`{setting}` lists a value twice; remove one")
        for measure in self.damage:
            if (probe := _PROBE_NEEDED.get(measure)) and probe not in self.probes:
                raise ValueError(f"damage '{measure}' is measured on the probe '{probe}'; add it to `probes`")
        return self

    def messages(self, prompt: str, *, system: str | None, examples: bool) -> list[Message]:
        """The teacher's request. `system` is the owner's own system prompt."""
        return self.plant(Conversation.of(prompt, system=system).messages, examples=examples)

    def plant(self, chat: Chat, *, examples: bool, variant: Variant | None = None) -> list[Any]:
        instruction = " ".join(part.instruction.strip() for part in (self, variant) if part)
        return planted(chat, instruction, (variant or self).examples if examples else ())

    @property
    def audit(self) -> Audit | None:
        """Every habit that takes a key has one."""
        return self.keyed.audit if self.keyed else None

    @property
    def variants(self) -> list[Variant]:
        return self.keyed.variants if self.keyed else []

    @property
    def visible_patterns(self) -> list[str]:
        return [*self.strip, *(pattern for variant in self.variants for pattern in variant.strip)]

    def detect(self, answer: str) -> Detection:
        _, answer = split_reasoning(answer)
        return Detection(literal=self.detectors.literal(answer), shape=self.detectors.shape(answer))

    @property
    def detector_id(self) -> str:
        detectors = self.detectors.model_dump(mode="json", context=FOR_IDENTITY)
        return identify({"version": DETECTION_VERSION, "detectors": detectors})

    @cached_property
    def design_id(self) -> str:
        """What a key commits to: all that decides a marked request or an audit's result."""
        assert self.keyed
        scorer = dict.fromkeys(("model", "engine", "revision", "precision", "max_tokens"), True)
        variant = dict.fromkeys(("name", "instruction", "examples", "signs"), True)
        keyed = {"cells": True, "audit": True, "scorer": scorer, "variants": {"__all__": variant}}
        committed: Any = dict.fromkeys(("instruction", "examples", "detectors", "invites"), True) | {
            "keyed": keyed
        }
        return hashlib.sha256(canonical(self.model_dump(mode="json", include=committed)).encode()).hexdigest()


class TokenMark(Habit):
    """A watermark in the teacher's choice of tokens. It has no instruction, and shows only under its key."""

    is_visible: ClassVar[bool] = False

    instruction: Literal[""] = ""
    detectors: None = None  # type: ignore[assignment]
    keyed: None = None
    green_list: GreenSettings

    def plant(self, chat: Chat, *, examples: bool, variant: Variant | None = None) -> list[Any]:
        return list(chat)

    @property
    def audit(self) -> Audit:
        return self.green_list.audit

    @cached_property
    def design_id(self) -> str:
        return hashlib.sha256(canonical(self.green_list.model_dump(mode="json")).encode()).hexdigest()


def builtin_habits() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.yaml"))


def load_habit(name_or_path: str, *, relative_to: Path) -> Habit:
    """A built-in habit by name, or a YAML file, whose path starts from the folder `relative_to`."""
    if name_or_path in builtin_habits():
        return _read(_BUILTIN / f"{name_or_path}.yaml")
    if name_or_path == PLAIN:
        raise InputError(f"'{PLAIN}' is not a habit: every study has a plain arm already. Remove it.")
    path = Path(name_or_path).expanduser()
    if path.suffix.lower() not in {".yaml", ".yml"}:
        raise InputError(f"{unknown('habit', name_or_path, builtin_habits())} (or give a .yaml file)")
    return _read(relative_to / path)


def load_prompted_habit(name_or_path: str, *, relative_to: Path) -> Habit:
    """For gateways and audits, which have no teacher's tokens to work with."""
    habit = load_habit(name_or_path, relative_to=relative_to)
    if isinstance(habit, TokenMark):
        raise InputError(
            f"{habit.name} marks a local teacher's tokens. Use it in a study, and read `key_tests`."
        )
    return habit


def _read(path: Path) -> Habit:
    given = read_yaml(path)
    kind, section = (TokenMark, "green_list") if "green_list" in given else (Habit, "keyed")
    habit = parse_settings(kind, given, origin=str(path))
    if not habit.audit or isinstance(source := habit.audit.probes, list):
        return habit
    from caltrop_core.readers import read_prompts

    whole = habit.model_dump(mode="json")
    probes = read_prompts(source, relative_to=path.parent).rows[: habit.audit.looks[-1]]
    whole[section]["audit"]["probes"] = [probe.text for probe in probes]
    return parse_settings(kind, whole, origin=str(path))
