"""Progress bars with the time left, on standard error. A log file gets plain lines instead."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    Task,
    TaskID,
    TextColumn,
    TimeRemainingColumn,
)

from caltrop_cli.terminal import harmless
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.scheduler.unit import Unit

LOG_SECONDS = 30


class Bars(Watcher):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.display = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            speed_estimate_period=600,
            disable=not self._console.is_terminal,
        )
        self._bars: dict[str, TaskID] = {}
        self._logged = time.monotonic()

    def _log(self, unit: Unit, text: str) -> None:
        self._console.print(harmless(f"{unit.stage:<8}{unit.label}: {text}"))
        self._logged = time.monotonic()

    def started(self, unit: Unit) -> None:
        self._bars[unit.id] = self.display.add_task(harmless(f"{unit.stage:<8}{unit.label}"), total=unit.size)

    def _task(self, unit: Unit) -> Task:
        return next(task for task in self.display.tasks if task.id == self._bars[unit.id])

    def advanced(self, unit: Unit, done: int) -> None:
        self.display.update(self._bars[unit.id], completed=done, refresh=True)
        if self.display.disable and time.monotonic() - self._logged > LOG_SECONDS:
            left = self._task(unit).time_remaining
            self._log(
                unit,
                f"{done}/{unit.size} {unit.counts}" + (f", {timedelta(seconds=left)} left" if left else ""),
            )

    def ended(self, unit: Unit, *, failed: bool) -> None:
        self._log(
            unit, "failed" if failed else f"{unit.size} {unit.counts} in {self._task(unit).elapsed:.1f} s"
        )
        self.display.remove_task(self._bars.pop(unit.id))
