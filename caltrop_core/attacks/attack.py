"""An attack, and all that it may see: scraped text, its own models and its own students."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

from pydantic import Field

from caltrop_core.conversation import Message, ToolCall, Turn, place_of
from caltrop_core.engines.chat import Answer, Sampling, Surprisals
from caltrop_core.engines.config import Model
from caltrop_core.marks.choice import Choice
from caltrop_core.readers.columns import Columns
from caltrop_core.settings import Settings

NOT_SAMPLED = "not sampled"
"""Why a usable row is left out on purpose, which no data check holds against it."""


@dataclass(frozen=True, slots=True)
class Row:
    """One of the assistant's turns."""

    # In a conversation, its first request.
    prompt: str
    text: str
    # The replies of the attacker's models that went into the text.
    rewrite_ids: tuple[str, ...] = ()
    dropped: str | None = None
    turn: Turn | None = None

    @property
    def place(self) -> str:
        return place_of(self.prompt, self.turn)

    @property
    def conversation(self) -> str:
        return self.turn.conversation if self.turn else self.prompt

    @property
    def tool_calls(self) -> Sequence[ToolCall]:
        return self.turn.tool_calls if self.turn else ()

    def with_text(self, text: str, *, rewrite_ids: Sequence[str] = ()) -> "Row":
        return replace(self, text=text, rewrite_ids=(*self.rewrite_ids, *rewrite_ids))


@dataclass(frozen=True, slots=True)
class FurtherTraining:
    rows: Sequence[Row]
    epochs: int = 1
    # By default, the study's.
    learning_rate: float | None = None


class Attacker(Protocol):
    """Each call is cached. One whose result is not there yet ends `gather`, which is called again later."""

    @property
    def visible_patterns(self) -> list[str]:
        """The habit's preamble, as anyone who reads the scrape would describe it."""

    @property
    def header_patterns(self) -> list[str]:
        """Of those, the one for its header line, if it has any."""

    @property
    def choices(self) -> Sequence[Choice]:
        """The design's choices with all their variants, and nothing of the key."""

    def ask(self, model: Model, chats: Sequence[Sequence[Message]], sampling: Sampling) -> list[Answer]:
        """A reply to each chat, in order."""

    def ask_student(
        self, prompts: Sequence[str], sampling: Sampling, *, after: "Attack | None"
    ) -> list[Answer]:
        """Asks a trial student, trained on the rows after that attack. With None, asks its base model."""

    def surprisals(self, model: Model, texts: Sequence[str]) -> list[Surprisals]:
        """Each text's tokens under a local model, with no prompt."""

    def unmarked(self, rows: Sequence[Row], *, most: int) -> list[Row]:
        """The plain teacher's usable replies to the first of these rows' prompts."""

    def read(self, source: str, columns: Columns) -> list[Row]:
        """Prompts and answers from a file of the attacker's own."""


class Attack(Settings):
    """Raise `version` whenever the same input would give another result."""

    version: ClassVar[int] = 1
    # How often it asks its model about each row, for `plan`'s estimate.
    calls_a_row: ClassVar[int] = 1
    # Whether it can only attack a mark that has choices.
    needs_choices: ClassVar[bool] = False
    name: str
    # Tells two settings of one attack apart in results.
    label: str | None = Field(default=None, min_length=1)

    @property
    def models(self) -> list[Model]:
        return [value for _, value in self if isinstance(value, Model)]

    @property
    def writers(self) -> list[Model]:
        """Those of its models that it asks about each row."""
        return self.models

    @property
    def needs_patterns(self) -> bool:
        """Whether it does nothing unless the habit has `strip` patterns."""
        return False

    @property
    def identity(self) -> dict[str, Any]:
        """Models are left out: what they wrote is part of the key, and their settings hold secrets' names."""
        models = {name for name, value in self if isinstance(value, Model)}
        return self.model_dump(mode="json", exclude={"label", *models}) | {"version": self.version}

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        """Whatever `rewrite` needs from models or students, as JSON. It is stored with the result."""
        return None

    def survey(self, rows: Sequence[Row], found: Any) -> Any:
        """What it learns from the rows alone. This runs once, on a worker, and takes the place of `found`."""
        return found

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        """One row for each row, in order. To leave one out, set its `dropped` to the reason."""
        return rows

    def added(self, found: Any) -> Sequence[Row]:
        """Rows with new prompts, which join the others before `rewrite`."""
        return ()

    def afterwards(self, rows: Sequence[Row], attacker: Attacker) -> FurtherTraining | None:
        """What the distilled student goes on to learn."""
        return None

    @property
    def system_prompt(self) -> str | None:
        """What the student is served behind."""
        return None
