"""Applies one attack to a set of training rows."""

from dataclasses import dataclass
from typing import Any

from caltrop_core.attacks.attack import Answer, Attack, Row
from caltrop_core.attacks.change import code_parses, prose_ngrams
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError
from caltrop_core.identity import canonical, identify
from caltrop_core.store.tables import Tables
from caltrop_core.text.reasoning import split_reasoning
from caltrop_core.work.unit import Node

VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Rewrite(Node):
    attack: Attack
    found: Any
    rows: list[Row]
    # The teacher's reply behind each row.
    scraped: list[Answer]

    @property
    def size(self) -> int:
        return len(self.rows)

    def compute(self, worker: Worker) -> Tables:
        kept = [row for row in self.rows if not row.dropped]
        rewritten = self.attack.rewrite(kept, self.found)
        if [row.prompt for row in rewritten] != [row.prompt for row in kept]:
            raise CaltropError(f"The attack {self.attack.name} must return one row for each row, in order.")
        results = iter(rewritten)
        rows = [row if row.dropped else next(results) for row in self.rows]
        return {
            "datasets": [{"found": canonical(self.found)}],
            "dataset_rows": [_stored(row, reply) for row, reply in zip(rows, self.scraped, strict=True)],
        }


def _stored(row: Row, reply: Answer) -> dict[str, Any]:
    original = split_reasoning(reply.text)[1]
    ngrams = prose_ngrams(original)
    return {
        "prompt_id": identify(row.prompt),
        "reply_id": reply.id,
        "rewrite_ids": list(row.rewrite_ids),
        "text": row.text,
        "dropped": row.dropped or (None if row.text.strip() else "empty after the attack"),
        "ngrams": len(ngrams),
        "ngrams_kept": len(ngrams & prose_ngrams(row.text)),
        "parsed_before": code_parses(original),
        "parses": code_parses(row.text),
    }
