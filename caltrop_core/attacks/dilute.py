"""Makes marked replies only a share of the training set."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import Field

from caltrop_core.attacks.attack import Attack, Attacker, Row
from caltrop_core.conversation import Turn
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.readers import Columns


def by_hash(rows: Sequence[Row]) -> list[Row]:
    """An order that ignores the replies, and makes a smaller share part of every larger one.

    The turns of a conversation stay together, so any start of it is made of starts of conversations.
    """
    return sorted(rows, key=lambda row: identify(["dilute", row.conversation]))


def _turn(row: Row) -> list[dict[str, Any]]:
    return [asdict(row.turn)] if row.turn else []


def _as_turn(found: list[dict[str, Any]]) -> Turn | None:
    return Turn(**found[0]) if found else None


class WithUnmarked(Attack):
    """An attack that needs answers without the mark: those of a `source`, or else the plain teacher's."""

    source: str | None = None
    columns: Columns = Columns()

    @property
    def identity(self) -> dict[str, Any]:
        """The rows that were read are part of the key, and their path is not."""
        return {name: value for name, value in super().identity.items() if name not in ("source", "columns")}


class Dilute(WithUnmarked):
    """A source's rows join the marked ones. The plain teacher's replies replace some."""

    name: str = "dilute"
    share: float = Field(default=0.25, gt=0, lt=1)

    def gather(self, rows: Sequence[Row], attacker: Attacker) -> Any:
        return self._joined(rows, attacker, self.source) if self.source else self._replaced(rows, attacker)

    def _joined(self, rows: Sequence[Row], attacker: Attacker, source: str) -> dict[str, Any]:
        asked, wanted = {row.prompt for row in rows}, round(len(rows) * (1 - self.share) / self.share)
        others = by_hash([row for row in attacker.read(source, self.columns) if row.prompt not in asked])
        if len(others) < wanted:
            raise InputError(
                f"Diluting {len(rows)} rows to {self.share:.0%} takes {wanted} others, and {source} has "
                f"{len(others)}. Use a larger file, a larger `share` or fewer prompts."
            )
        added = [[row.prompt, row.text, *_turn(row)] for row in others[:wanted]]
        return {"marked": len(rows), "unmarked": wanted, "replaced": {}, "surplus": [], "added": added}

    def _replaced(self, rows: Sequence[Row], attacker: Attacker) -> dict[str, Any]:
        """If the plain teacher gave too few usable replies, marked rows go until the share holds."""
        wanted = len(rows) - round(self.share * len(rows))
        unmarked = attacker.unmarked(by_hash(rows), most=wanted)
        replaced = {row.place: [row.text, row.rewrite_ids, *_turn(row)] for row in unmarked}
        # A marked turn cannot follow the plain teacher's.
        taken = {row.conversation for row in unmarked}
        left = [row.place for row in by_hash(rows) if row.conversation not in taken]
        is_whole = len(left) + wanted == len(rows) == len(left) + len(replaced)
        marked = (
            len(left) if is_whole else min(len(left), round(len(replaced) * self.share / (1 - self.share)))
        )
        return {
            "marked": marked,
            "unmarked": len(replaced),
            "replaced": replaced,
            "surplus": sorted({row.place for row in rows} - {*replaced, *left[:marked]}),
            "added": [],
        }

    def added(self, found: Any) -> Sequence[Row]:
        return [Row(prompt, text, turn=_as_turn(turn)) for prompt, text, *turn in found["added"]]

    def rewrite(self, rows: Sequence[Row], found: Any) -> Sequence[Row]:
        surplus = set(found["surplus"])
        return [
            replace(row, text=new[0], rewrite_ids=tuple(new[1]), turn=_as_turn(new[2:]))
            if (new := found["replaced"].get(row.place))
            else replace(row, dropped="over the marked share" if row.place in surplus else None)
            for row in rows
        ]
