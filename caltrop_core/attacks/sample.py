"""The attacker has only some of the scraped rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from pydantic import PositiveInt

from caltrop_core.attacks.attack import NOT_SAMPLED, Attack, Row
from caltrop_core.attacks.dilute import by_hash
from caltrop_core.errors import InputError


class Sample(Attack):
    name: str = "sample"
    # At most so many: no conversation is cut.
    rows: PositiveInt

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        turns = Counter(row.conversation for row in by_hash(rows))
        totals = zip(turns, accumulate(turns.values()), strict=True)
        taken = {conversation for conversation, total in totals if total <= self.rows}
        if rows and not taken:
            raise InputError(f"The sample's first conversation has over {self.rows} turns. Raise `rows`.")
        return [row if row.conversation in taken else replace(row, dropped=NOT_SAMPLED) for row in rows]
