"""One arm on its way through the experiment."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from caltrop_core.conversation import Conversation
from caltrop_core.engines.engine import Engine
from caltrop_core.marks.mark import Marker
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.pinning import engine_of
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.arms import Arm
from caltrop_core.study.settings import Student
from caltrop_core.study.study import LoadedStudy
from caltrop_core.training.config import Training


def _name(study: LoadedStudy, arm: Arm) -> str:
    return f"{arm.name} at {study.point.label}" if study.point.values else arm.name


@dataclass(kw_only=True)
class ArmRun(Job):
    study: LoadedStudy
    arm: Arm
    # What its scrape could not ask for, by reason.
    omitted: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, study: LoadedStudy, arm: Arm, cache: Cache) -> "ArmRun":
        limit = study.settings.checks.max_failed
        return cls(name=_name(study, arm), cache=cache, max_failed=limit, study=study, arm=arm)

    def aside(self, arm: Arm) -> "ArmRun":
        """For work that this arm needs, but that is listed under another or not at all."""
        return replace(self, arm=arm, name=_name(self.study, arm), steps=[])

    @property
    def marker(self) -> Marker | None:
        """Only a teacher that is really asked has anything planted in it."""
        is_asked = self.arm.role == "teacher" and self.arm.model.is_asked
        return self.study.markers[self.arm.mark.name] if is_asked and self.arm.mark else None

    def engine(self, stage: Stage) -> Engine:
        """The arm's own model, untrained."""
        engine = engine_of(self, self.arm.model, stage, is_measured=self.arm.role != "teacher")
        processor = self.marker and self.marker.mark.processor(self.marker.key)
        return replace(engine, processor=processor) if processor else engine

    @property
    def training(self) -> Training:
        model, shared = self.arm.model, self.study.settings.training
        rate = model.learning_rate if isinstance(model, Student) else None
        return shared.model_copy(update={"learning_rate": rate}) if rate else shared

    @property
    def served_behind(self) -> str | None:
        """The system prompt that an attacker gives its student."""
        return "\n\n".join(filter(None, (attack.system_prompt for attack in self.arm.attacks))) or None

    def as_sent(self, conversations: Iterable[Conversation]) -> list[Conversation]:
        """A student never sees the habit, or the owner's system prompt. An attacker may set its own."""
        teacher, marker = self.study.settings.teacher, self.marker
        system = teacher.system if self.arm.role == "teacher" else self.served_behind
        plain = [conversation.behind(system) for conversation in conversations]
        examples = teacher.has_weights if teacher.examples is None else teacher.examples
        return [marker.plant(conversation, examples=examples) for conversation in plain] if marker else plain
