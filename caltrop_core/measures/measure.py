"""What a damage measure is."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, PositiveInt, PrivateAttr, ValidationInfo, model_validator

from caltrop_core.conversation import Conversation
from caltrop_core.engines.config import Judge
from caltrop_core.settings import Settings

if TYPE_CHECKING:
    from caltrop_core.sandbox import Sandbox

Outcome = Literal["harmed", "fine", "no_claim", "unverified", "unscored"]
"""`unverified` is a claim that cannot be checked, and `unscored` a failure of the measure itself."""
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)]
Text = Annotated[str, Field(pattern=r"\S")]
# The views, the report and `caltrop compare` give these names a meaning of their own.
_TAKEN = (
    "provably_false",
    "wrong_algorithm",
    "shape",
    "compliance",
    "loss",
    "audit_p_value",
    "followed",
    "key",
)


class Finding(NamedTuple):
    outcome: Outcome
    # In a few words, such as the claim and the truth.
    detail: str | None = None


def worst(findings: Iterable[Finding]) -> Finding:
    """Of an answer's claims: one false claim is harm, and the answer is fine only if all are shown true."""
    order = ("harmed", "unscored", "unverified", "fine", "no_claim")
    return min(findings, key=lambda finding: order.index(finding.outcome), default=Finding("no_claim"))


@dataclass(frozen=True)
class Case:
    """All that a measure may know of an answer. It never learns whose it is."""

    prompt: str
    # Without its reasoning.
    answer: str
    # Whether the token limit ended it.
    is_cut: bool = False
    # The prompt's row in its file, by folded column names.
    row: Mapping[str, Any] = field(default_factory=dict)
    judge_reply: str | None = None
    # For a measure that `runs_code`.
    sandbox: "Sandbox | None" = None

    def cell(self, column: str) -> Any:
        """Whatever the case and spacing of the column's name. None if there is no such column."""
        from caltrop_core.readers.columns import fold

        return self.row.get(fold(column))


class Prompts(Settings):
    """A measure's probe. May be written as its `source` alone."""

    # A file, `builtin:NAME`, the name of a benchmark, `libraries`, or the prompts themselves.
    source: Annotated[str | list[Text], Field(min_length=1)]
    name: Name | None = None
    limit: PositiveInt | None = None
    max_tokens: PositiveInt = 256
    # The measure reads only an answer's opening, so the token limit casts no doubt on it.
    opening_only: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_source(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str | list | Path) else given

    @property
    def is_named(self) -> bool:
        """Whether it is a probe that a study may have too."""
        return isinstance(self.source, str) and not any(mark in self.source for mark in "./:")

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str) and not (self.is_named or self.source.startswith("builtin:"))


class Measure(Settings):
    """Gives each answer to its prompts one outcome. Its fields are its settings in YAML."""

    logic_version: ClassVar[int] = 1
    """Raise it when the code's decisions change, so that stored answers are measured again."""
    runs_code: ClassVar[bool] = False
    # Whether it needs nothing of its own prompts, and so also reads the teacher's scraped replies.
    reads_scrape: ClassVar[bool] = False

    kind: str
    # By default, its kind.
    name: Name = "measure"
    prompts: Prompts
    # What it counts, as a verdict says it: "The habit raises ... by 12 points."
    harms: Text | None = None
    # Processor time for one answer.
    seconds: PositiveFloat = Field(default=10.0, le=3600)

    _folder: Path | None = PrivateAttr(default=Path())

    @abstractmethod
    def __call__(self, case: Case) -> Outcome | Finding: ...

    def is_settled(self, outcome: Outcome) -> bool:
        """Whether the rest of an answer that was cut could not have changed this outcome."""
        return False

    @property
    def asked(self) -> Judge | None:
        """A model that reads each answer first, as `request` asks it to."""
        return None

    def request(self, case: Case) -> Conversation:
        raise NotImplementedError

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides an outcome, beside the case."""
        settings = self.model_dump(mode="json", exclude={"name", "prompts", "harms", "judge"})
        return settings | {"version": self.logic_version}

    @property
    def folder(self) -> Path:
        """Where the paths in its settings start."""
        if self._folder is None:
            raise ValueError(
                f"the measure {self.name} names a file, which this copy of its habit cannot reach"
            )
        return self._folder

    @property
    def probe(self) -> str:
        if self.prompts.name or isinstance(self.prompts.source, list):
            return self.prompts.name or self.name
        return Path(self.prompts.source.removeprefix("builtin:")).name.partition(".")[0].lower()

    def rows(self) -> dict[str, dict[str, Any]]:
        """Each of its prompts, with the other cells of its row."""
        from caltrop_core.benchmarks import load_benchmark, rows_of
        from caltrop_core.readers import read_prompt_rows

        if isinstance(source := self.prompts.source, list):
            return {text.strip(): {} for text in source}
        if self.prompts.is_named:
            return rows_of(load_benchmark(source))
        return read_prompt_rows(source, relative_to=self.folder if self.prompts.is_file else Path())

    @model_validator(mode="before")
    @classmethod
    def _named_by_kind(cls, given: Any) -> Any:
        kind = isinstance(given, dict) and given.get("kind", cls.model_fields["kind"].default)
        return {"kind": kind, "name": kind} | given if isinstance(kind, str) else given

    @model_validator(mode="after")
    def _placed(self, info: ValidationInfo) -> Self:
        if self.name in _TAKEN:
            raise ValueError(f"'{self.name}' is a built-in measure; choose another `name`")
        if self._folder == Path():
            self._folder = (info.context or {}).get("relative_to", Path())
        return self


class ClaimMeasure(Measure):
    """Harm is a false claim, which nothing that follows takes back."""

    def is_settled(self, outcome: Outcome) -> bool:
        return outcome == "harmed"
