"""What an audit will ask, what that can cost, and what it can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from caltrop_core.audit.request import AuditRequest
from caltrop_core.benchmarks import load_benchmark
from caltrop_core.benchmarks.catalog import SOURCES
from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Ability
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys.files import habit_copy_of, load_key
from caltrop_core.marks.habit import Habit
from caltrop_core.marks.mark import KeyedMark, Marker, Sample
from caltrop_core.readers import read_prompts
from caltrop_core.settings import parse_settings

_UNKEYED_TOKENS, _UNKEYED_LOOK = 128, 50
# A scorer reads no more of an answer than this.
_LONG_ANSWER = "x" * 8000
Calls = tuple[Model, Sequence[Conversation], Sampling]


@dataclass(frozen=True)
class Forecast:
    # For each suspect, and with every reply at its token limit.
    queries: int
    most_dollars: float | None
    # None without a key.
    least_p_value: float | None
    needed_p_value: float | None


def _prompts_of(probe: str) -> list[str]:
    if probe == "libraries":
        return [row.text for row in read_prompts("builtin:libraries-test").rows]
    return [problem.prompt for problem in load_benchmark(probe)]


def most_dollars(calls: Sequence[Calls], *, reasons: bool = False) -> float | None:
    """With every answer at its limit, and if it `reasons` its reasoning too. None if a price is unknown."""
    models = (
        (m if reasons else m.model_copy(update={"reasoning_tokens": 0}), asked, how)
        for m, asked, how in calls
        if asked
    )
    costs = [model.kind(model).most_dollars(asked, how) for model, asked, how in models]
    return None if None in costs else sum(filter(None, costs), 0.0)


class Design:
    def __init__(self, request: AuditRequest) -> None:
        self.request, self.keys = request, list(map(load_key, request.key_files))
        copy = habit_copy_of(Path(request.key_files[0]).expanduser()) if self.keys else None
        self.mark = load_habit(
            request.habit or (str(copy) if copy and copy.is_file() else self.keys[0].habit)
        )
        if len({Marker(self.mark, key).key and key.id for key in self.keys}) < len(self.keys):
            raise InputError("One key is given twice. Give each once.")
        self.keyed = self.mark if self.keys and isinstance(self.mark, KeyedMark) else None
        if not (self.keyed or isinstance(self.mark, Habit)):
            raise InputError(f"{self.mark.name} shows only under its key. Give that with --key.")
        if (Ability.LOGITS in self.mark.needs) != bool(request.tokenizer):
            raise InputError("Name the teacher with --tokenizer for a mark in its tokens, and for no other.")
        self.sampling = (
            self.keyed.audit.sampling if self.keyed else Sampling(request.max_tokens or _UNKEYED_TOKENS)
        )

    @cached_property
    def prompts(self) -> list[str]:
        """Saved answers need no network, so they are compared only with the probes that are at hand."""
        if self.keyed:
            return self.keyed.audit.prompts
        own = [
            name
            for name in self.mark.probes
            if SOURCES.get(name, "").startswith("builtin:") or name == "libraries"
        ]
        names = self.mark.probes if self.request.models else own
        return [prompt for name in names for prompt in _prompts_of(name)][: self.request.max_queries]

    @cached_property
    def looks(self) -> list[int]:
        size = len(self.prompts)
        looks = self.keyed.audit.looks if self.keyed else [*range(_UNKEYED_LOOK, size, _UNKEYED_LOOK), size]
        if looks[0] > (most := self.request.max_queries or size):
            raise InputError(f"The key's first look takes {looks[0]} queries. Raise the limit on queries.")
        return [look for look in looks if look <= most]

    def scoring(self, samples: Sequence[Sample]) -> list[Calls]:
        if not (self.keyed and (scorer := self.keyed.scorer)):
            return []
        return [
            (scorer, list(filter(None, map(self.keyed.scorer_request, samples))), Sampling(scorer.max_tokens))
        ]

    def calls(self, start: int, end: int, models: Sequence[Model]) -> list[Calls]:
        prompts = self.prompts[start:end]
        scoring = self.scoring([Sample(prompt, _LONG_ANSWER) for prompt in prompts])
        return [
            each
            for m in models
            for each in [(m, list(map(Conversation.of, prompts)), self.sampling), *scoring]
        ]

    def can_pay(self, calls: Sequence[Calls], *, spent: float = 0.0, reasons: bool = False) -> bool:
        if self.request.max_dollars is None:
            return True
        if (dollars := most_dollars(calls, reasons=reasons)) is None:
            raise InputError(
                "A limit on dollars needs each model's price, and one is unknown. Give its price."
            )
        return spent + dollars <= self.request.max_dollars

    def forecast(self) -> Forecast:
        """Short replies may leave enough for a further look, and long reasoning may leave too little."""
        models, keyed = self.request.models, self.keyed
        if not models:
            raise InputError("A forecast is for models to ask. Saved responses cost no query.")
        paid = [look for look in self.looks if self.can_pay(self.calls(0, look, models))]
        if not paid:
            needed = most_dollars(self.calls(0, self.looks[0], models))
            raise InputError(f"The first look may cost ${needed:.4f}. Raise the limit on dollars.")
        worst = most_dollars(self.calls(0, paid[-1], models), reasons=True)
        dollars = worst and min(worst, self.request.max_dollars or worst)
        if not keyed:
            return Forecast(paid[-1], dollars, None, None)
        least = keyed.least_p_value(self.prompts[: paid[-1]])
        needed = keyed.audit.level / (len(self.keys) * len(models))
        return Forecast(paid[-1], dollars, least and min(1, least * len(keyed.audit.looks)), needed)


def forecast(request: AuditRequest) -> Forecast:
    """How many queries the budget pays for, and how small a p-value they can reach. Calls no model."""
    return Design(parse_settings(AuditRequest, request, origin="The audit")).forecast()
