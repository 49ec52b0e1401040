"""What an audit will ask, what that can cost, and what it can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from caltrop_core.audit.request import AuditRequest
from caltrop_core.benchmarks import load_benchmark
from caltrop_core.conversation import Conversation
from caltrop_core.engines.budget import bytes_of, most_dollars
from caltrop_core.engines.chat import Sampling
from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_prompted_habit
from caltrop_core.keys import Mark, load_key
from caltrop_core.keys.scorer import SCORER_CHARS, scorer_messages
from caltrop_core.readers import read_prompts

_UNKEYED_TOKENS, _UNKEYED_LOOK = 128, 50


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


class Schedule:
    def __init__(self, request: AuditRequest) -> None:
        self.request, self.habit = request, load_prompted_habit(request.habit, relative_to=Path())
        self.marks = [Mark(self.habit, load_key(source)) for source in request.key_files]
        if len({mark.key.id for mark in self.marks if mark.key}) < len(self.marks):
            raise InputError("One key is given twice. Give each once.")
        self.keyed = self.habit.keyed if self.marks else None
        self.scorer = self.keyed.scorer if self.keyed else None
        if self.keyed:
            self.prompts, self.sampling = self.keyed.audit.prompts, self.keyed.audit.sampling
            looks = self.keyed.audit.looks
        else:
            self.prompts = [prompt for name in self.habit.probes for prompt in _prompts_of(name)]
            self.prompts = self.prompts[: request.max_queries]
            self.sampling = Sampling(request.max_tokens or _UNKEYED_TOKENS)
            looks = [*range(_UNKEYED_LOOK, len(self.prompts), _UNKEYED_LOOK), len(self.prompts)]
        self.looks = [look for look in looks if look <= (request.max_queries or look)]
        if not self.looks:
            raise InputError(f"The key's first look takes {looks[0]} queries. Raise the limit on queries.")

    def most_dollars(self, model: Model, prompts: Sequence[str]) -> float | None:
        """For asking one suspect, and for scoring its answers."""
        asking = most_dollars(
            model, bytes_of([Conversation.of(p) for p in prompts]), self.sampling.max_tokens
        )
        scoring = self.most_for_scoring(["x" * SCORER_CHARS] * len(prompts))
        return None if asking is None or scoring is None else asking + scoring

    def most_for_scoring(self, answers: Sequence[str]) -> float | None:
        if not (self.keyed and self.scorer):
            return 0.0
        chats = [Conversation(scorer_messages(self.keyed, answer)) for answer in answers]
        return most_dollars(self.scorer, bytes_of(chats), self.scorer.max_tokens)

    def within_budget(self, dollars: float | None) -> bool:
        if self.request.max_dollars is None:
            return True
        if dollars is None:
            raise InputError(
                "A limit on dollars needs each model's price, and one is unknown. Give its price."
            )
        return dollars <= self.request.max_dollars

    def look_costs(self, start: int, end: int, models: Sequence[Model]) -> float | None:
        costs = [self.most_dollars(model, self.prompts[start:end]) for model in models]
        return None if None in costs else sum(filter(None, costs))

    def forecast(self) -> Forecast:
        """What the budget is sure to pay for. Short replies may leave enough for a further look."""
        models = self.request.models
        if not models:
            raise InputError("A forecast is for models to ask. Saved responses cost no query.")
        paid = [look for look in self.looks if self.within_budget(self.look_costs(0, look, models))]
        if not paid:
            needed = self.look_costs(0, self.looks[0], models)
            raise InputError(f"The first look may cost ${needed:.4f}. Raise the limit on dollars.")
        dollars = self.look_costs(0, paid[-1], models)
        if not self.keyed:
            return Forecast(paid[-1], dollars, None, None)
        cells = set(map(self.keyed.cell_of, self.prompts[: paid[-1]])) - {None}
        least = len(self.keyed.audit.looks) / len(self.keyed.variants) ** len(cells)
        return Forecast(
            paid[-1], dollars, min(1, least), self.keyed.audit.level / (len(self.marks) * len(models))
        )
