"""Chooses a model's precision, on the hardware that will run it."""

import platform
import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from caltrop_core.engines import warm
from caltrop_core.engines.engine import Worker
from caltrop_core.identity import identify
from caltrop_core.models.checkpoint import Precision
from caltrop_core.scheduler.unit import Node
from caltrop_core.store.tables import Tables

VERSION = 1
Wanted = Literal["fastest", "native", "int8", "4bit"]


@cache
def this_hardware() -> str:
    """A hash of this machine's processors and cards, found without loading PyTorch."""
    files = [*Path("/proc").glob("cpuinfo"), *Path("/proc/driver/nvidia/gpus").glob("*/information")]
    facts = re.compile(r"^(?:model name|flags|Features|Model)\s*:.*", re.MULTILINE)
    return identify(
        [platform.machine(), sorted({line for f in files for line in facts.findall(f.read_text())})]
    )


@dataclass(frozen=True, kw_only=True)
class Calibrate(Node):
    counts = "model"

    # `native` is the processor's own floating point. On a CPU, `fastest` tries int8 first.
    wanted: Wanted
    hardware: str
    # The choice on other hardware. Finished arms used it, so it stands if it passes here too.
    earlier: Precision | None = None

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.engines.local.model import DisagreementError
        from caltrop_core.models.loading import device, native_precision

        assert self.checkpoint
        trials: list[Precision] = []
        settled = native_precision()
        if self.wanted in ("int8", "4bit"):
            trials = [self.wanted]
        elif self.earlier == "float32":
            settled = "float32"
        elif device() == "cpu":
            trials += [self.earlier] if self.earlier else []
            trials += ["int8"] if self.wanted == "fastest" else []
            trials += ["bfloat16"] if settled == "bfloat16" else []
            settled = "float32"
        measured = None
        for trial in dict.fromkeys(trials):
            try:
                model = warm.local_model(self.checkpoint, trial)
                settled, measured = trial, model.agreement or model.check()
                break
            except DisagreementError as error:
                if trial == self.wanted:
                    raise
                measured = error.measured
        row = {"model": self.checkpoint.location, "precision": settled, "hardware": self.hardware}
        return {"precisions": [row | (asdict(measured) if measured else {})]}
