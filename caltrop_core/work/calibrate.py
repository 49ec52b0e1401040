"""Chooses a model's precision, on the hardware that will run it."""

from dataclasses import asdict, dataclass
from typing import Literal

from caltrop_core.engines import warm
from caltrop_core.engines.engine import Worker
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.store.tables import Tables
from caltrop_core.work.unit import Node

VERSION = 1
Wanted = Literal["fastest", "native", "int8", "4bit"]


@dataclass(frozen=True, kw_only=True)
class Calibrate(Node):
    counts = "model"

    checkpoint: Checkpoint
    # `native` is the processor's own floating point. On a CPU, `fastest` tries int8 first.
    wanted: Wanted

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.engines.local.model import DisagreementError
        from caltrop_core.models.loading import device, native_precision

        trials: list[Precision] = []
        settled = native_precision()
        if self.wanted in ("int8", "4bit"):
            trials = [self.wanted]
        elif device() == "cpu":
            trials += ["int8"] if self.wanted == "fastest" else []
            trials += ["bfloat16"] if settled == "bfloat16" else []
            settled = "float32"
        measured = None
        for trial in trials:
            try:
                engine = warm.local_model(self.checkpoint, trial)
                settled, measured = trial, engine.agreement or engine.check()
                break
            except DisagreementError as error:
                if trial == self.wanted:
                    raise
                measured = error.measured
        row = {"model": self.checkpoint.location, "precision": settled}
        return {"precisions": [row | (asdict(measured) if measured else {})]}
