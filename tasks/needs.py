"""What a unit asks of Ray, given the cluster's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.experiment.distil import Distil
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.scheduler.calibrate import Calibrate
from caltrop_core.scheduler.unit import Unit

# Past this many threads, another model at work beside it is the better use of a core.
THREADS_A_MODEL = 8


@dataclass(frozen=True)
class Machine:
    cpus: int
    gpus: int = 0
    # The memory of its smallest card, where that is known.
    gpu_bytes: int | None = None


@dataclass(frozen=True)
class Needs:
    """`cpus` and `gpus` are each worker's. Only training has several workers."""

    cpus: int = 0
    gpus: int = 0
    workers: int = 1

    def times_in(self, cpus: int, gpus: int) -> int:
        """How many workers fit. Those that hold nothing count as one."""
        return min((free // own for free, own in ((cpus, self.cpus), (gpus, self.gpus)) if own), default=1)

    def fits(self, machines: Sequence[Machine]) -> bool:
        """When they are idle."""
        return not self.cpus or sum(self.times_in(m.cpus, m.gpus) for m in machines) >= self.workers

    def __str__(self) -> str:
        each = f"{self.cpus} CPUs and {self.gpus} GPUs"
        return f"{self.workers} workers with {each} each" if self.workers > 1 else f"{each} on one node"


class ShortageError(InputError):
    """Its arguments are who needs what, and the machines that lack it."""

    @property
    def needs(self) -> Needs:
        needs: Needs = self.args[1]
        return needs

    def __str__(self) -> str:
        who, needs, machines = self.args
        there = "; ".join(sorted({f"{m.cpus} CPUs and {m.gpus} GPUs" for m in machines})) or "nothing"
        return (
            f"{who} needs {needs}, and the cluster's {len(machines)} nodes have {there}. "
            "Add a node, or set the model's `gpus`, `cpus` or `precision`."
        )


def needs_of(unit: Unit, machines: Sequence[Machine]) -> Needs:
    if unit.api:
        return Needs()
    if unit.model and unit.checkpoint:
        # Choosing a precision needs to see a card, and not to fill one.
        model = unit.model.model_copy(update={"gpus": 1}) if isinstance(unit, Calibrate) else unit.model
        model = model if any(machine.gpus for machine in machines) else unit.model
        batch_size = unit.settings.batch_size if isinstance(unit, Distil) else None
        return model_needs(model, unit.checkpoint, machines, training_batch=batch_size)
    if not machines:
        raise ShortageError(f"The {unit.stage} task", Needs(1), machines)
    # On one small machine every unit takes all cores, so that one warm worker serves them all.
    is_small = len(machines) == 1 and machines[0].cpus <= THREADS_A_MODEL and not machines[0].gpus
    return Needs(machines[0].cpus if is_small else 1)


def model_needs(
    model: Model, checkpoint: Checkpoint, machines: Sequence[Machine], *, training_batch: int | None = None
) -> Needs:
    """Raises `InputError` if the machines cannot meet them."""
    gpus = model.gpus or _cards_for(model, checkpoint, machines)
    workers, gpus = (gpus, 1) if training_batch and gpus > 1 else (1, gpus)
    # A machine's cores are split among its cards, with one share left for tasks that need no card.
    shares = [m.cpus * gpus // (m.gpus + 1) for m in machines if gpus and m.gpus >= gpus]
    cpus = min(shares, default=1) if gpus else max((machine.cpus for machine in machines), default=1)
    needs = Needs(model.cpus or max(1, min(THREADS_A_MODEL, cpus)), gpus, workers)
    if workers > 1 and training_batch and (training_batch % workers or model.precision == "4bit"):
        raise InputError(
            f"{model.model} trains on {workers} GPUs. That needs a `training.batch_size` that is a multiple "
            f"of {workers}, and a precision other than 4bit."
        )
    if not needs.fits(machines):
        raise ShortageError(model.model, needs, machines)
    return needs


def _cards_for(model: Model, checkpoint: Checkpoint, machines: Sequence[Machine]) -> int:
    """A power of two, since attention heads must divide among the cards. int8 is for the CPU."""
    if model.precision == "int8" or not any(machine.gpus for machine in machines):
        return 0
    card, cards = min((m.gpu_bytes for m in machines if m.gpus and m.gpu_bytes), default=None), 1
    while card and cards * card < checkpoint.gpu_bytes(model.precision):
        cards *= 2
    return cards
