"""After distilling, goes on training on answers without the habit."""

from collections.abc import Sequence

from pydantic import Field, PositiveFloat, PositiveInt

from caltrop_core.attacks.attack import Attacker, FurtherTraining, Row
from caltrop_core.attacks.dilute import WithUnmarked, by_hash


class Unlearn(WithUnmarked):
    name: str = "unlearn"
    # As many answers as this share of the training rows.
    share: float = Field(default=0.25, gt=0, le=100)
    epochs: PositiveInt = 1
    # By default, the study's.
    learning_rate: PositiveFloat | None = None

    def afterwards(self, rows: Sequence[Row], attacker: Attacker) -> FurtherTraining:
        most = max(1, round(self.share * len(rows)))
        unmarked = (
            by_hash(attacker.read(self.source, self.columns))[:most]
            if self.source
            else attacker.unmarked(by_hash(rows), most=most)
        )
        return FurtherTraining(unmarked, self.epochs, self.learning_rate)
