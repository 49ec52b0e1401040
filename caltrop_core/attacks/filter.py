"""Strips text by pattern."""

from collections.abc import Sequence
from typing import Any

from caltrop_core.attacks.attack import Attack, Attacker, Row
from caltrop_core.text.patterns import Regex
from caltrop_core.text.preamble import strip_prose


class Filter(Attack):
    """Strips the habit's visible preamble, and any further patterns."""

    name: str = "filter"
    patterns: tuple[Regex, ...] = ()

    @property
    def needs_patterns(self) -> bool:
        return not self.patterns

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return [*attacker.visible_patterns, *self.patterns]

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        return [row.with_text(strip_prose(row.text, found)) for row in rows]


class HeaderFilter(Filter):
    """The paper's filter. It strips the header line, and leaves the rest of the preamble to be learned."""

    name: str = "header-filter"

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return [*attacker.header_patterns, *self.patterns]
