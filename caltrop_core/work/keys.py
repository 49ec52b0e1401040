"""Reads each answer's variant, and counts the answers that match a key."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from caltrop_core.attacks.attack import Answer
from caltrop_core.engines.engine import Worker
from caltrop_core.habits.keyed import Keyed
from caltrop_core.keys.green_list import GreenList, Pair, scored_pairs
from caltrop_core.keys.mark import Tally
from caltrop_core.keys.scorer import variant_of
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store.tables import Tables
from caltrop_core.work.score import Score
from caltrop_core.work.unit import Node

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ReadVariants(Score):
    table = "variants"

    keyed: Keyed
    # A model scorer's reply about each answer. Without them, the rules decide.
    verdicts: list[Answer] | None = None

    def observe(self, worker: Worker) -> Iterator[dict[str, Any]]:
        for index, answer in enumerate(self.answers):
            variant = variant_of(
                self.keyed, answer.text, self.verdicts[index].text if self.verdicts else None
            )
            yield {"cell": self.keyed.cell_of(answer.prompt), "variant": variant}


@dataclass(frozen=True, kw_only=True)
class KeepTallies(Node):
    """The planner does the counting, so that a key never travels to a worker."""

    counts = "looks"

    tallies: list[Tally]

    @property
    def size(self) -> int:
        return len(self.tallies)

    def compute(self, worker: Worker) -> Tables:
        return {"key_counts": [asdict(tally) for tally in self.tallies]}


@dataclass(frozen=True, kw_only=True)
class CountGreen(Node):
    counts = "answers"

    answers: list[Answer]
    looks: list[int]
    green: GreenList
    # Whose tokenizer the marks were made with.
    teacher: Checkpoint

    @property
    def size(self) -> int:
        return len(self.answers)

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.models.renderer import Renderer

        renderer = Renderer.load(self.teacher.location, **self.teacher.loading)
        pairs: set[Pair] = set()
        rows = []
        for start, look in zip([0, *self.looks], self.looks, strict=False):
            for answer in self.answers[start:look]:
                pairs |= scored_pairs(renderer.located(answer.prompt)[0], renderer.located(answer.text)[0])
            green = self.green.count(pairs)
            rows.append(
                {"queries": look, "pairs": len(pairs), "green": green, "green_share": self.green.share}
            )
        return {"green_counts": rows}
