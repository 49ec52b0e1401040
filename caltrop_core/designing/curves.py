"""What was measured on one teacher and its students, from which other traffic is forecast."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from caltrop_core.marks.choice import Choice
from caltrop_core.settings import Settings

FILE = Path(__file__).parents[1] / "data" / "quiet-curves.json"


class Learning(Settings):
    """How evidence grows. A choice gives a part of the digits that its variants hold. That part rises
    towards `most` with the training rows that show it, and with the queries that ask for it.
    """

    most: float
    half_way: float
    rows_power: float
    queries_power: float

    def digits(self, choice: Choice, rows: float, queries: float) -> float:
        exposure = float(rows**self.rows_power * queries**self.queries_power)
        return self.most * math.log10(len(choice.variants)) * exposure / (exposure + self.half_way)

    def total(self, choices: Sequence[Choice], reach: Mapping[str, float], rows: int, queries: int) -> float:
        """Minus the logarithm of one look's p-value. The choices share the queries evenly."""
        return sum(self.digits(c, rows * reach[c.name], queries / len(choices)) for c in choices)


class Curves(Settings):
    # For each choice and each sign of it in an exchange, the share of marked replies that follow it.
    reach: dict[str, dict[str, float]]
    # The same for a choice that was never measured.
    usual_reach: dict[str, float]
    sampled: Learning
    # Marked replies' tokens over plain ones', and the style's characters for each token.
    reply_growth: float
    characters_a_token: float
    # The least and the most marked rows behind `sampled`.
    measured_rows: tuple[int, int]


@cache
def curves() -> Curves:
    return Curves.model_validate_json(FILE.read_bytes())
