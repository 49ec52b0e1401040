"""The `ray` executor: submits units as Ray has room for them, and collects those that have ended."""

import logging
from collections.abc import Hashable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

import ray
from prefect.task_runners import TaskRunner
from prefect_ray.context import remote_options

from caltrop_core.engines.api.background import DRAIN_SECONDS
from caltrop_core.errors import CaltropError, InputError, LostError, cause_of
from caltrop_core.scheduler.executor import Ended
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.unit import Stage, Unit
from caltrop_core.store.files import Files
from caltrop_tasks.autoscaler import Reservation
from caltrop_tasks.cluster import Cluster
from caltrop_tasks.needs import Machine, Needs
from caltrop_tasks.shared_limits import SharedBudget, SharedGate
from caltrop_tasks.stages import TASKS, Parcel, UnitsFailedError
from caltrop_tasks.waitlist import Waitlist

# Prefect kills a run 30 seconds after it was cancelled.
_CANCEL_SECONDS, _POLL_SECONDS = DRAIN_SECONDS + 5, 1.0


@dataclass(frozen=True)
class _Running:
    parcel: Parcel
    task: Any
    reservation: Reservation | None


def _shared_load(unit: Unit, needs: Needs) -> Hashable | None:
    """A task on a GPU or on vLLM loads its model afresh, so one task serves all that need that model."""
    if isinstance(unit, Generate) and (needs.gpus or not unit.engine.stays_loaded):
        return unit.checkpoint, unit.engine.precision, type(unit.engine), needs
    return None


class RayExecutor:
    def __init__(
        self, runner: TaskRunner[Any], cluster: Cluster, files: Files, *, max_dollars: float | None
    ) -> None:
        self._runner, self._cluster, self._files = runner, cluster, files
        self._budget = SharedBudget(max_dollars) if max_dollars else None
        self._running: dict[Future[Any], _Running] = {}
        self._refused: list[Ended] = []
        self._waitlist = Waitlist(cluster)
        self._gates: dict[Hashable, SharedGate] = {}
        self._last: Unit | None = None

    @property
    def running(self) -> list[Unit]:
        started = [unit for running in self._running.values() for unit in running.parcel.units]
        return started + self._waitlist.units + [unit for unit, _ in self._refused]

    def submit(self, units: list[Unit]) -> list[Unit]:
        """Starts those that fit, and returns them. One that can never fit is returned too, and has failed."""
        machines, running = self._cluster.machines(), self.running
        busy = {unit.id for unit in running}
        groups = self._grouped([unit for unit in units if unit.id not in busy], machines)
        started, free = [unit for unit, _ in self._refused], self._free(machines)
        for needs, group in groups:
            if group[0].api and any(map(group[0].clashes_with, self.running)):
                continue
            tasks = min(len(group), needs.times_in(*free) // needs.workers) if needs.fits(machines) else 0
            for first in range(tasks):
                self._start(group[first::tasks], needs)
            if tasks > 0 or self._waitlist.add(group, needs, machines):
                started, free = started + group, self._free(machines)
        return started

    def _free(self, machines: list[Machine]) -> tuple[int, int]:
        held = [running.parcel.needs for running in self._running.values()] + self._waitlist.claims(machines)
        return (
            sum(machine.cpus for machine in machines) - sum(needs.cpus * needs.workers for needs in held),
            sum(machine.gpus for machine in machines) - sum(needs.gpus * needs.workers for needs in held),
        )

    def _grouped(self, units: list[Unit], machines: list[Machine]) -> list[tuple[Needs, list[Unit]]]:
        groups: dict[Hashable, tuple[Needs, list[Unit]]] = {}
        for unit in units:
            try:
                needs = self._cluster.needs_of(unit, machines)
            except InputError as error:
                self._refused.append((unit, CaltropError(str(error))))
                continue
            groups.setdefault(_shared_load(unit, needs) or unit.id, (needs, []))[1].append(unit)
        return sorted(groups.values(), key=lambda group: self._priority(group[1][0], group[0]))

    def _priority(self, unit: Unit, needs: Needs) -> tuple[int, ...]:
        loads, *rest = unit.priority(after=self._last)
        # Probes that share a load wait for the students that are ready to train.
        can_wait = unit.stage == Stage.PROBE and _shared_load(unit, needs) is not None
        return loads, can_wait, *rest

    def _start(self, units: list[Unit], needs: Needs, reservation: Reservation | None = None) -> None:
        # An engine that was loaded for adapters serves their base model too.
        units = sorted(units, key=lambda unit: not (unit.engine and unit.engine.adapter))
        first = units[0]
        for unit in units:
            self._files.clear_progress(unit.id)
        parcel = Parcel(
            units,
            needs,
            files_url=self._files.url,
            gate=self._gate(first),
            budget=self._budget,
        )
        name = first.label + f" and {len(units) - 1} more" * (len(units) > 1)
        task = TASKS[first.stage].with_options(task_run_name=name.replace("{", "{{").replace("}", "}}"))
        # Ray Train asks for its workers' resources itself. Ray's retries would repeat paid calls.
        own = needs if needs.workers == 1 else Needs()
        if reservation and needs.workers > 1:
            reservation.release()
            reservation = None
        place = reservation.placement if reservation else None
        with remote_options(num_cpus=own.cpus, num_gpus=own.gpus, max_retries=0, scheduling_strategy=place):
            submitted = self._runner.submit(task, {"parcel": parcel})
        self._running[submitted.wrapped_future.future()] = _Running(parcel, submitted, reservation)
        self._last = first if first.checkpoint else self._last

    def _gate(self, unit: Unit) -> SharedGate | None:
        model = unit.api
        if (
            model
            and unit.endpoint not in self._gates
            and (model.requests_per_minute or model.tokens_per_minute)
        ):
            self._gates[unit.endpoint] = SharedGate(model)
        return self._gates.get(unit.endpoint) if model else None

    def collect(self) -> list[Ended]:
        ended, self._refused = self._refused, []
        while True:
            wait([*self._running, *self._waitlist.futures], 0 if ended else _POLL_SECONDS, FIRST_COMPLETED)
            for units, reservation in self._waitlist.granted():
                self._start(units, reservation.needs, reservation)
            if (done := [future for future in self._running if future.done()]) or ended:
                return ended + [end for future in done for end in self._end(self._running.pop(future))]
            self._cancel_stranded()
            ended += self._waitlist.given_up(is_busy=bool(self._running))

    def _cancel_stranded(self) -> None:
        """Ray would keep a task queued for ever once the only nodes that fit it are gone."""
        machines = self._cluster.machines()
        for running in self._running.values():
            if not running.parcel.needs.fits(machines):
                ray.cancel(running.task.wrapped_future, force=True)

    def _end(self, running: _Running) -> list[Ended]:
        units = running.parcel.units
        if running.reservation:
            running.reservation.release()
        try:
            running.task.result()
        except UnitsFailedError as failed:
            return [(unit, failed.args[0].get(unit.id)) for unit in units]
        except Exception as error:
            cause = cause_of(error)
            kind = LostError if isinstance(error, ray.exceptions.RayError) else CaltropError
            return [(unit, kind(f"The worker of a {unit.stage} task failed ({cause}).")) for unit in units]
        return [(unit, None) for unit in units]

    def cancel(self) -> None:
        """Interrupts what is running, and gives it time to save the replies that are on their way."""
        for running in self._running.values():
            ray.cancel(running.task.wrapped_future)
        if any(unit.api for unit in self.running):
            logging.getLogger("caltrop").warning("Waiting up to %d s for requests under way.", DRAIN_SECONDS)
        wait(self._running, timeout=_CANCEL_SECONDS)
        self._waitlist.clear()
        for running in self._running.values():
            if running.reservation:
                running.reservation.release()
