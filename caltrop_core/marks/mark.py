"""What a mark is. One that takes a key can be audited with an exact p-value."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, ValidationInfo, field_validator, model_validator

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Opening, Sampling
from caltrop_core.engines.config import Judge
from caltrop_core.engines.engine import Ability, LogitsProcessor
from caltrop_core.errors import InputError
from caltrop_core.identity import canonical
from caltrop_core.marks.counts import Counts, Following
from caltrop_core.marks.draws import Draws
from caltrop_core.marks.key import Key
from caltrop_core.marks.trials import Reference, Test, Trial
from caltrop_core.measures.measure import Measure
from caltrop_core.measures.registry import OF_EVERY_STUDY, Damage
from caltrop_core.settings import Settings, without_addresses
from caltrop_core.text.patterns import Regex

PLAIN = "plain"
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"
Text = Annotated[str, Field(pattern=r"\S")]
Reading = dict[str, Any]
"""What one answer shows, as JSON. Its `cell` and `variant`, if it has them, get columns of their own."""
AUDIT_IN_FORMAT_1 = dict.fromkeys(("probes", "looks", "level", "max_tokens", "temperature"), True)
"""A design of format 1 is hashed by a fixed list of settings, with their defaults filled in."""


class Mark(Settings):
    """Its fields are its settings in YAML."""

    # What the teacher's engine must be able to do.
    needs: ClassVar[frozenset[Ability]] = frozenset()

    kind: str
    name: str = Field(pattern=NAME, max_length=64)
    # What an attacker who reads the scrape would take out of it.
    strip: list[Regex] = []
    # Where damage is measured: `libraries`, or the names of benchmarks.
    probes: list[Annotated[str, Field(pattern=NAME)]] = Field(default=["libraries"], min_length=1)
    damage: list[Damage] = Field(default=["pass@1"], min_length=1)

    def plant(self, conversation: Conversation, key: Key | None, *, examples: bool) -> Conversation:
        """The teacher's request."""
        return conversation

    def style(self, key: Key | None) -> str | None:
        """The text that it adds to every system prompt alike, if it has one."""
        return None

    def processor(self, key: Key | None) -> LogitsProcessor | None:
        return None

    def misses(self, conversation: Conversation) -> bool:
        """Whether this request can carry nothing of the key."""
        return False

    @property
    def measures(self) -> list[Measure]:
        """Those of its damage measures that bring their own prompts."""
        return [each for each in self.damage if isinstance(each, Measure)]

    @property
    def declared(self) -> list[tuple[str, str | None]]:
        """The name and probe of each damage measure. One without a probe is taken on every benchmark."""
        return [(m, OF_EVERY_STUDY[m]) if isinstance(m, str) else (m.name, m.probe) for m in self.damage]

    @property
    def all_probes(self) -> list[str]:
        """Where it is looked for. Its own measures' probes replace the default."""
        is_replaced = "probes" not in self.model_fields_set and self.measures == self.damage
        return list(dict.fromkeys([*([] if is_replaced else self.probes), *(m.probe for m in self.measures)]))

    @property
    def visible_patterns(self) -> list[str]:
        return self.strip

    @property
    def secret_instructions(self) -> list[str]:
        """Texts of which the key picks some, so that a log must quote none."""
        return []

    @property
    def document(self) -> dict[str, Any]:
        """The settings as they were written, with probes in place of their file."""
        return self.model_dump(mode="json", exclude_unset=True) | {"kind": self.kind}

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name.lower() == PLAIN:
            raise ValueError(f"'{PLAIN}' is the arm without a habit; choose another name")
        return name

    @model_validator(mode="after")
    def _damage_can_be_measured(self) -> Self:
        for setting, values in (("probes", self.probes), ("damage", self.declared)):
            if len(set(values)) < len(values):
                raise ValueError(f"`{setting}` lists a value twice; remove one")
        for measure in self.damage:
            if isinstance(measure, str) and (probe := OF_EVERY_STUDY[measure]) and probe not in self.probes:
                raise ValueError(f"damage '{measure}' is measured on the probe '{probe}'; add it to `probes`")
        return self


class Audit(Settings):
    """The test of a suspect, fixed before any key exists."""

    # May be written as a source of prompts.
    probes: list[Text]
    looks: list[PositiveInt] = Field(default=[32, 64, 128, 256, 512], min_length=1, max_length=20)
    level: float = Field(default=0.001, gt=0, le=0.05)
    max_tokens: PositiveInt = 256
    temperature: NonNegativeFloat = 0.0

    @field_validator("probes", mode="before")
    @classmethod
    def _read_source(cls, given: Any, info: ValidationInfo) -> Any:
        folder = (info.context or {}).get("relative_to", Path())
        if not isinstance(given, str) or folder is None:
            return given
        from caltrop_core.readers import read_prompts

        return [probe.text for probe in read_prompts(given, relative_to=folder).rows]

    @model_validator(mode="wrap")
    @classmethod
    def _looks_fit(cls, given: Any, build: Callable[[Any], Self]) -> Self:
        audit = build(given)
        if any(first >= second for first, second in pairwise(audit.looks)):
            raise ValueError("`looks` must rise")
        if len(set(audit.prompts)) < audit.looks[-1]:
            raise ValueError(
                f"the last look needs {audit.looks[-1]} distinct `probes`; add some, or lower it"
            )
        # Of a file, a design holds only the probes that it asks.
        is_read = isinstance(given, dict) and isinstance(given["probes"], str)
        return audit.model_copy(update={"probes": audit.prompts}) if is_read else audit

    @property
    def prompts(self) -> list[str]:
        return self.probes[: self.looks[-1]]

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.max_tokens, self.temperature)


@dataclass(frozen=True, slots=True)
class Sample:
    """All that a mark may know of an answer."""

    # The conversation's first request.
    prompt: str
    text: str
    reasoning: str | None = None
    # What the mark's `scorer` said of it.
    scorer_reply: str | None = None
    # The teacher's tokenizer, for a mark that needs `Ability.LOGITS`.
    encode: Callable[[str], list[int]] | None = None


class KeyedMark(Mark):
    """A subclass has a field `audit`."""

    # Every version of `read` that it has had. Keys outlive releases, so none is ever changed or dropped.
    scorer_versions: ClassVar[tuple[int, ...]] = (1,)

    scorer_version: int = 1

    if TYPE_CHECKING:

        @property
        def audit(self) -> Audit: ...

    @abstractmethod
    def read(self, sample: Sample) -> Reading:
        """It never sees a key, which is what makes the test exact."""

    @abstractmethod
    def count(self, readings: Sequence[Reading], key: Key) -> Counts: ...

    def counter(self, readings: Sequence[Reading]) -> Callable[[Key], Counts]:
        """`count`, with the work that all keys share done once."""
        return partial(self.count, readings)

    @cached_property
    def draws(self) -> Draws | None:
        """If its key draws variants, which `variants_in` finds. Only then can it audit a data set."""
        return None

    def variants_in(self, reading: Reading) -> list[tuple[str, int]]:
        """Each variant that an answer shows, as its cell or choice and its place there."""
        raise NotImplementedError

    def following(self, readings: Sequence[Reading], key: Key) -> tuple[Counts, list[Following]]:
        """How far a teacher's replies, or training rows, follow the key: in all, and choice by choice."""
        return self.count(readings, key), []

    @property
    def openings(self) -> list[Opening]:
        """With these, it also has the tests `continued` and `likelihood`, which `trial_counter` scores."""
        return []

    @property
    def references(self) -> list[Reference]:
        return []

    def trial_counter(self, trial: Trial) -> Callable[[Key], Counts]:
        raise NotImplementedError

    @property
    def tests(self) -> tuple[Test, ...]:
        """The strongest first."""
        return ("likelihood", "continued", "sampled") if self.openings else ("sampled",)

    def splits(self, test: Test) -> int:
        """Each test has an equal part of the level, taken or not. `likelihood` shares its with references."""
        return len(self.tests) * (1 + len(self.references) * (test == "likelihood"))

    @property
    def scorer(self) -> Judge | None:
        """A model that reads answers before `read` does."""
        return None

    def scorer_request(self, sample: Sample) -> Conversation | None:
        return None

    def least_p_value(self, prompts: Sequence[str]) -> float | None:
        """What one look at the answers to these prompts can reach, if that is known beforehand."""
        return None

    def committed(self) -> dict[str, Any]:
        """All that decides a marked request or an audit's result. A setting added later is not in it."""
        free = ("name", "strip", "probes", "damage")
        written = {
            name: value for name, value in without_addresses(self.document).items() if name not in free
        }
        return written | {"scorer_version": self.scorer_version}

    @cached_property
    def design_id(self) -> str:
        return hashlib.sha256(canonical(self.committed()).encode()).hexdigest()

    @field_validator("scorer_version")
    @classmethod
    def _has_scorer(cls, version: int) -> int:
        if version not in cls.scorer_versions:
            raise ValueError(f"this release has the versions {list(cls.scorer_versions)}; upgrade Caltrop")
        return version


@dataclass(frozen=True)
class Marker:
    """A mark together with its key, if it takes one."""

    mark: Mark
    key: Key | None = None

    def __post_init__(self) -> None:
        design = self.mark.design_id if isinstance(self.mark, KeyedMark) else None
        if design and not self.key:
            raise InputError(f"The habit {self.mark.name} needs a key. Make one with `caltrop key new`.")
        if self.key and self.key.design != design:
            raise InputError(
                f"The key {self.key.id} was drawn for another design of {self.key.habit} than the habit "
                "given. Use the copy of the habit that was written beside the key, or draw a new key."
            )

    @cached_property
    def style(self) -> str | None:
        return self.mark.style(self.key)

    def plant(self, conversation: Conversation, *, examples: bool = False) -> Conversation:
        return self.mark.plant(conversation, self.key, examples=examples)
