"""How a student is trained."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from caltrop_core.settings import Settings

VERSION = 1


class Training(Settings):
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 2e-4
    batch_size: PositiveInt = 8
    rank: PositiveInt = 16
    max_length: PositiveInt = 2048
    # How often its state is saved, for an interrupted training to resume from.
    checkpoint_seconds: NonNegativeFloat = 120.0
    # Whether students learn from the teacher's reasoning block, and from replies cut at the token limit.
    reasoning: Literal["drop", "keep"] = "drop"
    truncated: Literal["drop", "keep"] = "drop"
