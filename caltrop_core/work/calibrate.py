"""Chooses a model's precision, on the hardware that will run it."""

from dataclasses import asdict, dataclass
from typing import Literal

from caltrop_core.engines.config import Precision
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store.tables import Tables
from caltrop_core.work import warm
from caltrop_core.work.unit import Node, Worker

VERSION = 1
Wanted = Literal["fastest", "exact", "int8", "4bit"]


@dataclass(frozen=True, kw_only=True)
class Calibrate(Node):
    counts = "model"

    checkpoint: Checkpoint
    # `fastest` is int8 on a CPU, if that agrees with the exact model. Otherwise it is the same as `exact`.
    wanted: Wanted

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.engines.local.engine import DisagreementError
        from caltrop_core.models.loading import device, native_precision

        precision, measured = native_precision(), None
        if self.wanted != "exact" and (self.wanted != "fastest" or device() == "cpu"):
            lossy: Precision = "int8" if self.wanted == "fastest" else self.wanted
            try:
                precision, measured = lossy, warm.local_engine(self.checkpoint, lossy).agreement
            except DisagreementError as error:
                if self.wanted != "fastest":
                    raise
                measured = error.measured
        row = {"model": self.checkpoint.location, "precision": precision}
        return {"precisions": [row | (asdict(measured) if measured else {})]}
