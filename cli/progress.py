"""A run's one progress display, on standard error. A log gets a few plain lines in its place."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from caltrop_cli.layout import wrapped
from caltrop_core.experiment.run import ArmRun
from caltrop_core.planning.time_left import TimeLeft
from caltrop_core.scheduler.executor import Watcher
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.unit import Stage, Unit
from caltrop_core.text.escaping import harmless

# The pause between a log's lines doubles, from the first of these to the second.
FIRST_LOG_SECONDS, LAST_LOG_SECONDS = 20, 600
_UNITS_SHOWN = 3


def _in_words(seconds: float, is_whole: bool) -> str:
    minutes = round(seconds / 60)
    if seconds < 60:
        return "under a minute left" if is_whole else "measuring the time left"
    length = f"{minutes} min" if minutes < 90 else f"{seconds / 3600:.1f} h"
    return f"{'about' if is_whole else 'at least'} {length} left"


class Progress(Watcher):
    def __init__(self, console: Console, until: Stage) -> None:
        self._console, self._time, self._arms = console, TimeLeft(until), dict[str, str]()
        # The display is drawn from a thread of its own.
        self._lock = threading.RLock()
        self._began = time.monotonic()
        self._logs_at, self._pause = self._began, FIRST_LOG_SECONDS

    def planned(self, moved: Sequence[Job], ready: Sequence[Unit]) -> None:
        with self._lock:
            self._arms |= {job.name: job.status for job in moved}
            self._time.planned((job for job in moved if isinstance(job, ArmRun)), ready)

    def started(self, unit: Unit) -> None:
        with self._lock:
            self._time.started(unit)
        self._log()

    def advanced(self, unit: Unit, done: int) -> None:
        with self._lock:
            self._time.advanced(unit, done)
        self._log()

    def ended(self, unit: Unit, *, failed: bool) -> None:
        with self._lock:
            self._time.ended(unit, failed=failed)

    def _status(self, *said: str) -> str:
        arms, elapsed = Counter(self._arms.values()), timedelta(seconds=int(time.monotonic() - self._began))
        done = f"{arms['done']} of {arms.total()} arms done" if arms else "starting"
        failed = [f"{arms['failed']} failed"] * bool(arms["failed"])
        return f"{elapsed}  {', '.join([done, *failed, *said])}"

    def _lines(self, *texts: str) -> Text:
        lines = (line for text in texts for line in wrapped(harmless(text), self._console.width))
        return Text("\n".join(lines), no_wrap=True, overflow="ellipsis")

    def _log(self) -> None:
        if not self._console.is_interactive and time.monotonic() >= self._logs_at:
            self._logs_at, self._pause = (
                time.monotonic() + self._pause,
                min(2 * self._pause, LAST_LOG_SECONDS),
            )
            stage = f"at {self._time.running[0][0].stage}"
            self._console.print(self._lines(self._status(stage, _in_words(*self._time.estimate()))))

    def __rich__(self) -> Group:
        with self._lock:
            (left, is_whole), running = self._time.estimate(), self._time.running
            status = self._status(_in_words(left, is_whole)) if self._arms else self._status()
        elapsed = time.monotonic() - self._began
        total = elapsed + left if is_whole and self._arms else None
        units = [
            f"  {unit.stage} {unit.label}" + f": {done:,} of {unit.size:,} {unit.counts}" * (unit.size > 1)
            for unit, done in running[:_UNITS_SHOWN]
        ]
        more = [f"  and {len(running) - _UNITS_SHOWN} more"] * (len(running) > _UNITS_SHOWN)
        return Group(self._lines(status, *units, *more), ProgressBar(total, elapsed))


@contextmanager
def progress(until: str = Stage.SCORE) -> Iterator[Progress]:
    console = Console(stderr=True)
    # The run itself refuses an unknown stage.
    shown = Progress(console, Stage(until) if until in list(Stage) else Stage.SCORE)
    if not console.is_interactive:
        yield shown
        return
    with Live(shown, console=console, transient=True, refresh_per_second=2, redirect_stdout=False):
        yield shown
