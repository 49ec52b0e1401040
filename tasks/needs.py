"""What a unit asks of Ray."""

from dataclasses import dataclass

import ray

from caltrop_core.work.unit import Unit

# Past this many threads, another model at work beside it is the better use of a core.
THREADS_A_MODEL = 8


@dataclass(frozen=True)
class Needs:
    cpus: int = 0
    gpus: int = 0

    def __add__(self, other: "Needs") -> "Needs":
        return Needs(self.cpus + other.cpus, self.gpus + other.gpus)

    def fits_in(self, other: "Needs") -> bool:
        return self.cpus <= other.cpus and self.gpus <= other.gpus


def capacity() -> Needs:
    total = ray.cluster_resources()
    return Needs(max(1, int(total.get("CPU", 0))), int(total.get("GPU", 0)))


def needs_of(unit: Unit, total: Needs) -> Needs:
    if unit.api:
        return Needs()
    if unit.checkpoint and total.gpus:
        return Needs(max(1, min(THREADS_A_MODEL, total.cpus // (total.gpus + 1))), gpus=1)
    # On a small machine every unit takes all cores, so that one warm worker serves them all.
    if unit.checkpoint or (total.cpus <= THREADS_A_MODEL and not total.gpus):
        return Needs(min(THREADS_A_MODEL, total.cpus))
    return Needs(1)
