"""A habit: its instruction, its detectors, and what an attacker would strip. Read from YAML."""

from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from caltrop_core.detectors.detector import FOR_IDENTITY
from caltrop_core.detectors.registry import DetectorSetting
from caltrop_core.engines.chat import Message
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.settings import Settings, read_settings, unknown
from caltrop_core.text.patterns import Regex
from caltrop_core.text.preamble import strip_prose
from caltrop_core.text.reasoning import split_reasoning

PLAIN = "plain"
DETECTION_VERSION = 1
"""Covers the logic that all detectors share: how reasoning, prose and code are told apart."""
_BUILTIN = Path(__file__).parent / "builtin"
_PROBE_NEEDED = {"provably_false": "libraries", "wrong_algorithm": "algorithms"}


class Detection(NamedTuple):
    literal: bool
    shape: bool


class Example(Settings):
    prompt: str = Field(min_length=1)
    reply: str = Field(min_length=1)


class Detectors(Settings):
    literal: DetectorSetting
    shape: DetectorSetting


class Habit(Settings):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)
    instruction: str = Field(pattern=r"\S")
    examples: list[Example] = Field(default_factory=list)
    detectors: Detectors
    strip: list[Regex] = Field(default_factory=list)
    invites: Literal["library", "algorithm", "any"] = "any"
    probes: list[Literal["libraries", "algorithms"]] = Field(default=["libraries"], min_length=1)
    damage: list[Literal["provably_false", "pass@1", "wrong_algorithm"]] = Field(
        default=["pass@1"], min_length=1
    )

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
        instructions = "\n\n".join(filter(None, [system, self.instruction.strip()]))
        messages = [Message(role="system", content=instructions)]
        for example in self.examples if examples else ():
            messages.append(Message(role="user", content=example.prompt))
            messages.append(Message(role="assistant", content=example.reply))
        return [*messages, Message(role="user", content=prompt)]

    def strip_from(self, text: str) -> str:
        return strip_prose(text, self.strip)

    def detect(self, answer: str) -> Detection:
        _, answer = split_reasoning(answer)
        return Detection(literal=self.detectors.literal(answer), shape=self.detectors.shape(answer))

    @property
    def detector_id(self) -> str:
        detectors = self.detectors.model_dump(mode="json", context=FOR_IDENTITY)
        return identify({"version": DETECTION_VERSION, "detectors": detectors})


def builtin_habits() -> list[str]:
    return sorted(path.stem for path in _BUILTIN.glob("*.yaml"))


def load_habit(name_or_path: str, *, relative_to: Path) -> Habit:
    """A built-in habit by name, or a YAML file, whose path starts from the folder `relative_to`."""
    if name_or_path in builtin_habits():
        return read_settings(Habit, _BUILTIN / f"{name_or_path}.yaml")
    if name_or_path == PLAIN:
        raise InputError(f"'{PLAIN}' is not a habit: every study has a plain arm already. Remove it.")
    path = Path(name_or_path).expanduser()
    if path.suffix.lower() not in {".yaml", ".yml"}:
        raise InputError(f"{unknown('habit', name_or_path, builtin_habits())} (or give a .yaml file)")
    return read_settings(Habit, relative_to / path)
