"""The green-list watermark (Kirchenbauer et al., 2023), with one token of context."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from pydantic import Field, PositiveFloat, model_validator

from caltrop_core.engines.engine import Ability
from caltrop_core.marks.counts import BinomialCounts
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import AUDIT_IN_FORMAT_1, Audit, KeyedMark, Reading, Sample
from caltrop_core.settings import Settings

_LISTS_KEPT = 1024


@dataclass(frozen=True)
class GreenLists:
    """One key's lists. Workers get this, and not the key."""

    seed: bytes = field(repr=False)
    identity: dict[str, Any]
    share: float
    bias: float

    def members(self, context: int, size: int) -> bytes:
        """A byte for each of the first `size` tokens: 1 if it is green after `context`.

        Marking and testing both come through here. Each pair has a keyed byte of its own, so under a key
        drawn blind the green pairs among distinct ones are exactly binomial.
        """
        green = round(256 * self.share)
        stream = hashlib.shake_128(self.seed + context.to_bytes(8)).digest(size)
        return stream.translate(b"\1" * green + b"\0" * (256 - green))

    def count(self, pairs: Iterable[tuple[int, int]]) -> int:
        following = defaultdict(list)
        for context, token in pairs:
            following[context].append(token)
        lists = ((self.members(context, max(tokens) + 1), tokens) for context, tokens in following.items())
        return sum(members[token] for members, tokens in lists for token in tokens)

    def build(self) -> Callable[[Any, Any], Any]:
        """The bias is added before the temperature divides the scores."""
        import torch

        @lru_cache(_LISTS_KEPT)
        def members(context: int, size: int, device: torch.device) -> torch.Tensor:
            return torch.frombuffer(bytearray(self.members(context, size)), dtype=torch.uint8).to(device)

        def favour(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            lists = [members(context, scores.shape[1], scores.device) for context in tokens[:, -1].tolist()]
            return scores + self.bias * torch.stack(lists)

        return favour


class GreenSettings(Settings):
    # The share of tokens that are green after any token, and what is added to their scores.
    share: float = Field(default=0.25, gt=0, lt=1, multiple_of=1 / 256)
    bias: PositiveFloat = 2.0
    audit: Audit


class GreenList(KeyedMark):
    needs = frozenset({Ability.LOGITS})

    kind: str = "green-list"
    format: Literal[1, 2] = 1
    green_list: GreenSettings

    @model_validator(mode="before")
    @classmethod
    def _without_a_habits_settings(cls, given: Any) -> Any:
        """The copy beside a key may list them, and they mean nothing here."""
        unused = ("instruction", "examples", "detectors", "invites")
        return {k: v for k, v in given.items() if k not in unused} if isinstance(given, dict) else given

    def committed(self) -> dict[str, Any]:
        fields: Any = {"share": True, "bias": True, "audit": AUDIT_IN_FORMAT_1}
        return (
            self.green_list.model_dump(mode="json", include=fields)
            if self.format == 1
            else super().committed()
        )

    @property
    def audit(self) -> Audit:
        return self.green_list.audit

    def processor(self, key: Key | None) -> GreenLists:
        assert key
        settings = self.green_list
        return GreenLists(key.derive("green list"), {"green_list": key.names}, settings.share, settings.bias)

    def read(self, sample: Sample) -> Reading:
        """A context from the prompt is skipped: a model may only be copying there (Sander et al., 2024)."""
        assert sample.encode
        given = set(sample.encode(sample.prompt))
        pairs = {pair for pair in pairwise(sample.encode(sample.text)) if pair[0] not in given}
        return {"pairs": sorted(map(list, pairs))}

    def count(self, readings: Sequence[Reading], key: Key) -> BinomialCounts:
        pairs = {(context, token) for reading in readings for context, token in reading["pairs"]}
        return BinomialCounts(
            len(readings), len(pairs), self.processor(key).count(pairs), self.green_list.share
        )
