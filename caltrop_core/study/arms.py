"""The grid of a study, and the arms that always stand beside it."""

from dataclasses import dataclass
from typing import Literal

from caltrop_core.attacks.registry import DIRECT, Chain, chain_name
from caltrop_core.marks.mark import PLAIN, Mark
from caltrop_core.study.settings import Probed, Study

NONE = "none"


@dataclass(frozen=True)
class Arm:
    role: Literal["teacher", "base", "student"]
    model: Probed
    mark: Mark | None = None
    attacks: Chain = ()
    seed: int | None = None

    @property
    def habit_name(self) -> str:
        return self.mark.name if self.mark else NONE if self.role == "base" else PLAIN

    @property
    def attack_name(self) -> str:
        return chain_name(self.attacks) or NONE

    @property
    def name(self) -> str:
        if self.role == "student":
            return f"{self.model.model} {self.habit_name} {self.attack_name} seed {self.seed}"
        return f"teacher {self.habit_name}" if self.role == "teacher" else f"{self.model.model} base"


def arms_of(settings: Study, marks: list[Mark]) -> list[Arm]:
    has_plain = not settings.scrapes or PLAIN in settings.scrapes
    arms = [
        Arm("teacher", settings.teacher_of(m.name if m else PLAIN), m) for m in [*marks, *[None] * has_plain]
    ]
    for student in settings.students:
        grid = [
            (mark, chain)
            for mark in marks
            for chain in settings.attacks
            if student.arms is None or chain_name(chain) in student.arms.get(mark.name, ())
        ]
        arms.append(Arm("base", student))
        arms += [
            Arm("student", student, *cell, seed)
            for seed in student.seeds or settings.seeds
            for cell in [*[(None, DIRECT)] * has_plain, *grid]
        ]
    return arms
