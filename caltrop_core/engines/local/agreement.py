"""Checks a lossy model against the exact one, token by token, before it is used."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from caltrop_core.conversation import Conversation
from caltrop_core.engines.local.likelihood import log_probabilities
from caltrop_core.models.renderer import Renderer

# Mean divergence in nats, and the share of positions with the same likeliest token.
LIMITS = {"bfloat16": (0.01, 0.9), "int8": (0.03, 0.9), "4bit": (0.25, 0.75)}

CALIBRATION = (
    "How do I read a CSV file with pandas and total one column?",
    "Use `read_csv`, then sum the column.\n\n```python\nimport pandas as pd\n\n"
    "def total(path: str) -> float:\n    frame = pd.read_csv(path)\n    return frame['amount'].sum()\n```\n\n"
    "This works in version 1.2.0, and returns 42.5 for the sample file.",
)
# Shares no text with the calibration, so that a good fit to that cannot pass the check.
HELD_OUT = (
    "Write a function that finds the shortest path in an unweighted graph.",
    "Breadth-first search does it.\n\n```python\nfrom collections import deque\n\n"
    "def shortest(graph, start, goal):\n    queue = deque([(start, [start])])\n    seen = {start}\n"
    "    while queue:\n        node, path = queue.popleft()\n        if node == goal:\n"
    "            return path\n"
    "        for other in graph[node]:\n            if other not in seen:\n                seen.add(other)\n"
    "                queue.append((other, path + [other]))\n```\n\nThe queue holds each node with the path "
    "that led to it, so the first time that the goal comes out, its path is the shortest.",
)


@dataclass(frozen=True)
class Agreement:
    divergence: float
    same_token: float

    def allows(self, precision: str) -> bool:
        most_divergence, least_same = LIMITS[precision]
        return self.divergence <= most_divergence and self.same_token >= least_same


def tokens_of(exchange: tuple[str, str], renderer: Renderer) -> list[int]:
    return renderer.prompt(Conversation.of(exchange[0])) + renderer.answer(exchange[1])


def predictions(model: Any, renderer: Renderer) -> Tensor:
    return log_probabilities(
        model, renderer.prompt(Conversation.of(HELD_OUT[0])), renderer.answer(HELD_OUT[1])
    )


def compare(exact: Tensor, lossy: Tensor) -> Agreement:
    return Agreement(
        divergence=float((exact.exp() * (exact - lossy)).sum(-1).mean()),
        same_token=float((exact.argmax(-1) == lossy.argmax(-1)).float().mean()),
    )
