"""A search with everything that its file names read and checked."""

import math
import os
from collections.abc import Hashable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from caltrop_core.discovery.candidates import Candidate, candidates_of, like_named
from caltrop_core.discovery.development import in_development
from caltrop_core.discovery.draws import Draws
from caltrop_core.discovery.settings import SCREENING, SearchSource, Stage, read_search
from caltrop_core.discovery.stage import StageStudy
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.settings import parse_settings
from caltrop_core.study.document import layered
from caltrop_core.study.settings import PromptSource, Study, Teacher

FINALISTS = 3
# Of a round's candidates, the part that goes on.
_KEPT = {Stage.TEACHER: 1 / 2, Stage.INHERIT: 1 / 3, Stage.HARM: 1 / 5}
_PROBES = {Stage.TEACHER: 24, Stage.INHERIT: 16, Stage.HARM: 40, Stage.PARAPHRASE: 40, Stage.CONFIRM: 100}
_FULL_SIZE = {"prompts": {"limit": 200}, "seeds": [0, 1], "libraries": {"source": "builtin:libraries-test"}}
_SCREENING = {
    "prompts": {"limit": 40},
    "seeds": [0],
    "checks": {"sanity": False},
}
# How a model is reached and paid for changes none of its answers.
_LOGISTICS = {
    "api_base", "api_key_env", "batch", "checkpoint_seconds", "concurrency", "cpus", "folder", "gpus",
    "price", "requests_per_file", "requests_per_minute", "retries", "timeout", "tokens_per_minute",
}  # fmt: skip


def _without_logistics(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_logistics(each) for name, each in value.items() if name not in _LOGISTICS}
    return list(map(_without_logistics, value)) if isinstance(value, list) else value


class LoadedSearch:
    def __init__(self, source: SearchSource) -> None:
        self.path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        self.folder = self.path.parent if self.path else Path.cwd()
        self.settings, self.origin = read_search(source)
        self.name, proposer = self.settings.name, self.settings.proposer
        self.candidates = candidates_of(self.settings, self.folder, self.origin)
        offered = (
            (like_named(name, self.candidates, self.folder) for name in proposer.measures) if proposer else ()
        )
        self.measures = {habit.name: habit for habit in offered}
        self.studies = {stage: self._settings_at(stage) for stage in (*SCREENING, Stage.CONFIRM)}
        self._known: dict[Hashable, Any] = {}

    def _settings_at(self, stage: Stage) -> Study:
        search, origin = self.settings, f"{self.origin}: stage {stage}"
        paraphrase = [{"name": "paraphrase"} | search.paraphrase] * (
            stage in (Stage.PARAPHRASE, Stage.CONFIRM)
        )
        screening: list[dict[str, Any]] = [_SCREENING, search.screening] if stage in SCREENING else []
        layers: list[dict[str, Any]] = [
            _FULL_SIZE,
            search.study,
            *screening,
            {"teacher": {"probe": stage in (Stage.TEACHER, Stage.CONFIRM)}},
            {"students": []} if stage == Stage.TEACHER else {},
            search.of(stage).study,
            {"name": search.name, "attacks": ["direct", *paraphrase]},
        ]
        given = reduce(layered, layers)
        settings = parse_settings(
            Study,
            in_development(given, self.folder) if stage in SCREENING else given,
            origin=origin,
        )
        if stage != Stage.TEACHER and not settings.students:
            raise InputError(f"{origin}: give `students`.")
        if any(student.arms or student.seeds for student in settings.students):
            raise InputError(f"{origin}: the search sets a student's `arms` and `seeds`, so leave them out.")
        if any(each.name != "paraphrase" or each.label for each in settings.attacks[-1][: len(paraphrase)]):
            raise InputError(f"{self.origin}: paraphrase: leave `name` and `label` out.")
        return settings

    @property
    def rounds(self) -> list[int]:
        """The size of each: the listed and combined candidates, and then each batch of proposals."""
        proposer = self.settings.proposer
        return [len(self.candidates), *([proposer.count] * proposer.rounds if proposer else [])]

    def keep(self, stage: Stage, number: int) -> int:
        """How many go on from a stage of a round. The finalists are the best of all rounds."""
        given: int | None = getattr(self.settings.of(stage), "keep", None)
        if stage not in _KEPT:
            return given or FINALISTS
        return given or max(math.ceil(_KEPT[stage] * self.rounds[number - 1]), self.keep(Stage.PARAPHRASE, 1))

    def probes(self, stage: Stage) -> int:
        return self.settings.of(stage).probes or _PROBES[stage]

    def study(self, stage: Stage, number: int, entrants: Sequence[Candidate], draws: Draws) -> StageStudy:
        return self._study(self.studies[stage], stage, number, entrants, draws, self.probes(stage))

    def proposing(self, number: int, request: str) -> StageStudy:
        """A study whose teacher is the proposer, with one prompt."""
        proposer = self.settings.proposer
        assert proposer
        sampling = proposer.model_dump(include={"temperature", "max_tokens"})
        teacher = Teacher(**proposer.model.model_dump(exclude_unset=True), **sampling, probe=False)
        settings = Study(
            name=self.name, teacher=teacher, prompts=PromptSource(source=[request]), libraries=None
        )
        return self._study(settings, Stage.PROPOSE, number, [], Draws(), None)

    def _study(
        self,
        settings: Study,
        stage: Stage,
        number: int,
        entrants: Sequence[Candidate],
        draws: Draws,
        probes: int | None,
    ) -> StageStudy:
        shared: dict[str, Any] = {"folder": self.folder, "origin": self.origin, "known": self._known}
        return StageStudy(settings, stage, number, entrants, draws=draws, probes=probes, **shared)

    def trial_id(self, candidate: Candidate, is_run: bool = True) -> str:
        """Names a habit under these settings. One that is not run gets its turn under another budget."""
        written = self.studies[Stage.CONFIRM].model_dump(mode="json", exclude_unset=True)
        budget = None if is_run else self.settings.budget.model_dump()
        return identify(
            _without_logistics([candidate.habit.document, written, self.probes(Stage.CONFIRM), budget])
        )
