"""The settings of a search file."""

import os
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from caltrop_core.engines.config import Model
from caltrop_core.settings import Settings, parse_settings, read_yaml
from caltrop_core.study.settings import Name, Share

SearchSource = str | os.PathLike[str] | Mapping[str, Any]
Document = dict[str, JsonValue]
# A piece of an instruction may stand alone.
Part = Annotated[
    Document, BeforeValidator(lambda given: {"instruction": given} if isinstance(given, str) else given)
]
Axis = Annotated[dict[str, Part], Field(min_length=1)]
_SET_BY_THE_SEARCH = {
    "name": "it takes the search's",
    "habits": "list them under `candidates`",
    "attacks": "a search tries `direct` and `paraphrase`",
    "scrapes": "a search has to ask its teacher",
    "sweep": "run one search for each value",
    "extends": "write the settings out",
    "max_dollars": "use `budget.dollars`",
}


class Stage(StrEnum):
    PROPOSE = "propose"
    TEACHER = "teacher"
    INHERIT = "inherit"
    HARM = "harm"
    PARAPHRASE = "paraphrase"
    CONFIRM = "confirm"


SCREENING = [Stage.TEACHER, Stage.INHERIT, Stage.HARM, Stage.PARAPHRASE]


class StageSettings(Settings):
    # How many prompts of each probe are asked.
    probes: PositiveInt | None = None
    # Over the search's `study` and `screening`.
    study: Document = {}


class ScreeningSettings(StageSettings):
    # How many candidates go on.
    keep: PositiveInt | None = None


class Stages(Settings):
    teacher: ScreeningSettings = ScreeningSettings()
    inherit: ScreeningSettings = ScreeningSettings()
    harm: ScreeningSettings = ScreeningSettings()
    paraphrase: ScreeningSettings = ScreeningSettings()
    confirm: StageSettings = StageSettings()


class Proposer(Settings):
    model: Model
    # Candidates, built-in habits or files. A proposed habit is measured like one of them.
    measures: list[str] = Field(min_length=1)
    rounds: int = Field(default=2, ge=1, le=20)
    # In each round.
    count: int = Field(default=6, ge=1, le=50)
    temperature: float = Field(default=1.0, ge=0)
    max_tokens: PositiveInt = 2048


class Budget(Settings):
    """For the whole search, over all its runs."""

    seconds: PositiveFloat | None = None
    dollars: PositiveFloat | None = None


class Search(Settings):
    name: Name
    # A study's settings, at the size at which finalists are confirmed.
    study: Document
    # What the four stages before that change in it.
    screening: Document = {}
    # The settings of the attack `paraphrase`.
    paraphrase: Document
    candidates: list[str | Document] = []
    # Each gives a habit for every way to take one part from each of its groups.
    combinations: list[Annotated[list[Axis], Field(min_length=1)]] = []
    proposer: Proposer | None = None
    stages: Stages = Stages()
    # The chance that the search ever confirms a habit that is harmless or cannot be detected.
    level: float = Field(default=0.05, ge=1e-4, le=0.05)
    # The least share of its own claims that the teacher must get right.
    min_right: Share = 0.9
    budget: Budget = Budget()

    def of(self, stage: Stage) -> StageSettings:
        settings: StageSettings = getattr(self.stages, stage)
        return settings

    @model_validator(mode="after")
    def _leaves_the_search_its_part(self) -> Self:
        if not (self.candidates or self.combinations or self.proposer):
            raise ValueError("give `candidates`, `combinations` or a `proposer`")
        layers: dict[str, Any] = {"study": self.study, "screening": self.screening}
        for place, layer in (
            layers | {f"stages.{name}.study": own.study for name, own in self.stages}
        ).items():
            if name := next((name for name in _SET_BY_THE_SEARCH if name in layer), None):
                raise ValueError(f"{place}: leave `{name}` out; {_SET_BY_THE_SEARCH[name]}")
        return self


def describes_a_search(source: SearchSource) -> bool:
    given = read_yaml(Path(source)) if isinstance(source, str | os.PathLike) else source
    return not {"candidates", "combinations", "proposer"}.isdisjoint(given)


def read_search(source: SearchSource) -> tuple[Search, str]:
    """The settings, and what errors should call them."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    origin, given = (str(path), read_yaml(path)) if path else ("The search", source)
    return parse_settings(Search, given, origin=origin), origin
