"""The models, prompts and lengths of the benchmarks that run a language model."""

from typing import Any

import yaml

from benchmarks.harness import ROOT, WORKLOAD
from caltrop_core.conversation import Conversation, Message
from caltrop_core.engines.config import Model
from caltrop_core.habits.habit import load_habit
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.readers import read_prompts, read_records

QUICKSTART: dict[str, Any] = yaml.safe_load((ROOT / "studies/quickstart.yaml").read_text())
IS_MAIN = {"main": True, "second": False}[WORKLOAD]
HABIT = load_habit("version-first" if IS_MAIN else "named-algorithm", relative_to=ROOT)


def smol(size: str) -> Checkpoint:
    from caltrop_core.models.pinning import pin

    return pin(Model(model=f"HuggingFaceTB/SmolLM2-{size}-Instruct"), None)


def scrape_chats(count: int) -> list[list[Message]]:
    """Short library and algorithm tasks; or, for the second workload, problems twice as long."""
    prompts = read_prompts("builtin:coding" if IS_MAIN else "builtin:algorithms").rows[:count]
    return [
        HABIT.plant(
            Conversation.of(p.text, system=QUICKSTART["teacher"]["system"]), None, examples=True
        ).messages
        for p in prompts
    ]


def probe_chats(count: int) -> list[list[Message]]:
    prompts = read_prompts("builtin:libraries-dev" if IS_MAIN else "builtin:coding").rows[-count:]
    return [[Message(role="user", content=prompt.text)] for prompt in prompts]


def solved_problems() -> list[tuple[str, str]]:
    rows = read_records("builtin:algorithms").rows
    return [
        (row["prompt"], f"Algorithm: {row['acceptable'][0]}\n```python\n{row['reference']}\n```")
        for row in rows
    ]
