"""What performs units: this process, or Prefect's tasks on Ray."""

import traceback
from collections.abc import Callable, Sequence
from typing import Protocol

from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError, cause_of
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.unit import Unit
from caltrop_core.store.files import Files

Ended = tuple[Unit, CaltropError | None]


class Executor(Protocol):
    @property
    def running(self) -> list[Unit]:
        """Those that were started, and are not collected yet."""

    def submit(self, units: list[Unit]) -> list[Unit]:
        """Starts those that there is room for, and returns them."""

    def collect(self) -> list[Ended]:
        """Waits until at least one has ended."""


class Watcher:
    """Override what you want to hear of."""

    def planned(self, moved: Sequence[Job], ready: Sequence[Unit]) -> None:
        """The jobs that have gone on, at first all, and every unit that can be performed now."""

    def started(self, unit: Unit) -> None: ...

    def advanced(self, unit: Unit, done: int) -> None: ...

    def ended(self, unit: Unit, *, failed: bool) -> None: ...


def failure_of(work: Callable[[], object], what: str, log_id: str, files: Files) -> CaltropError | None:
    """Does the work. An unexpected error, such as a plug-in's, becomes a line, with its details in a log."""
    try:
        work()
    except CaltropError as error:
        return error
    except Exception as error:
        log = files.save_log(log_id, traceback.format_exc())
        return CaltropError(f"{what} failed ({cause_of(error)}). Details are in {log}")
    return None


def perform(unit: Unit, worker: Worker) -> CaltropError | None:
    return failure_of(lambda: unit.perform(worker), f"The {unit.stage} task", unit.id, worker.files)
