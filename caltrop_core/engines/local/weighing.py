"""The likelihood of each ending of some openings."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from transformers import DynamicCache

from caltrop_core.engines.local.int8 import exactly, is_quantised
from caltrop_core.engines.local.likelihood import log_probabilities
from caltrop_core.engines.local.slots import ATTENTION
from caltrop_core.engines.replies import Weighing

# Tokens that a row takes on beyond its first opening. Attention's cost grows with the square of a row.
ROW_TOKENS = 384


class _Tree:
    """Openings and their endings in one row, with every common prefix once."""

    def __init__(self) -> None:
        # From a parent's place and a token, to that token's place.
        self.places: dict[tuple[int, int], int] = {}
        # For each ending: its weighing, its number there, and each token with the place that predicts it.
        self.endings: list[tuple[Weighing, int, list[tuple[int, int]]]] = []

    def add(self, weighing: Weighing) -> None:
        fork = self._path(-1, weighing.stem)[-1]
        for number, branch in enumerate(weighing.branches):
            places = [fork, *self._path(fork, branch[:-1])]
            self.endings.append((weighing, number, list(zip(places, branch, strict=False))))

    def _path(self, place: int, tokens: list[int]) -> list[int]:
        return [place := self.places.setdefault((place, token), len(self.places)) for token in tokens]

    def weigh(self, model: Any) -> None:
        sees = torch.eye(len(self.places), dtype=torch.bool)
        for (parent, _), place in self.places.items():
            if parent >= 0:
                sees[place] |= sees[parent]
        sees = sees.to(model.device)
        tokens = torch.tensor([[token for _, token in self.places]], device=model.device)
        steps = [step for _, _, own in self.endings for step in own]
        places, following = torch.tensor(steps, dtype=torch.long, device=model.device).view(-1, 2).T
        needed, rows = places.unique(return_inverse=True)
        cached, start = {"use_cache": False}, int(is_quantised(model))
        if start:
            # As everywhere in int8, the first token is computed exactly.
            cached = {"cache": DynamicCache(config=model.config), "use_cache": True}  # type: ignore[dict-item]
            with exactly(model):
                model.base_model(tokens[:, :1], **cached)
        logits = model(
            input_ids=tokens[:, start:],
            attention_mask=sees[None, None, start:],
            position_ids=sees.sum(-1)[None, start:] - 1,
            logits_to_keep=needed - start,
            **cached,
        ).logits[0]
        found = iter(logits.float().log_softmax(-1)[rows, following].tolist())
        for weighing, number, own in self.endings:
            weighing.logprobs[number] = sum((next(found) for _ in own), 0.0)


def _one_by_one(model: Any, weighing: Weighing) -> None:
    # The last token is only predicted, so endings that differ in nothing else share a pass.
    after = cache(lambda tokens: log_probabilities(model, weighing.stem, [*tokens, 0]))
    for number, branch in enumerate(weighing.branches):
        if branch:
            weighing.logprobs[number] = float(after(tuple(branch[:-1]))[range(len(branch)), branch].sum())


@torch.inference_mode()
def weigh(model: Any, weighings: list[Weighing]) -> Iterator[Weighing]:
    if model.config._attn_implementation != ATTENTION:
        for weighing in weighings:
            _one_by_one(model, weighing)
            yield weighing
        return
    left = sorted(weighings, key=lambda weighing: weighing.stem)
    while left:
        tree, row = _Tree(), [left.pop()]
        tree.add(row[0])
        most = len(tree.places) + ROW_TOKENS
        while left and len(tree.places) < most and left[-1].stem[0] == row[0].stem[0]:
            row.append(left.pop())
            tree.add(row[-1])
        tree.weigh(model)
        yield from row
