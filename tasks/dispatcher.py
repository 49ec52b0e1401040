"""Submits units as Ray has room for them, and collects those that have ended."""

import traceback
from dataclasses import dataclass
from typing import Any

import ray
from prefect_ray.context import remote_options

from caltrop_core.engines.config import Model
from caltrop_core.errors import CaltropError
from caltrop_core.store import Store
from caltrop_core.work.unit import Stage, Unit
from caltrop_tasks.gate import SharedGate
from caltrop_tasks.needs import Needs, capacity, needs_of
from caltrop_tasks.stages import TASKS, Parcel

# Data is gathered and checked before any training. After that, finishing an arm comes before starting one.
_URGENCY = [Stage.SCRAPE, Stage.ATTACK, Stage.CHECK, Stage.SCORE, Stage.PROBE, Stage.DISTILL]
_CANCEL_SECONDS = 5


@dataclass(frozen=True)
class Running:
    unit: Unit
    needs: Needs
    future: Any


def _endpoint(model: Model) -> tuple[str, str | None]:
    return model.model, model.api_base


class Dispatcher:
    def __init__(self, store: Store) -> None:
        self.store, self.total = store, capacity()
        self.running: dict[str, Running] = {}
        self._gates: dict[tuple[str, str | None], SharedGate] = {}
        self._last: Unit | None = None

    def submit(self, units: list[Unit]) -> list[Unit]:
        """Starts those that fit, and returns them."""
        started = []
        used = sum((running.needs for running in self.running.values()), Needs())
        # One unit at a time calls an endpoint, so that `concurrency` holds for the whole run.
        busy = {_endpoint(r.unit.api) for r in self.running.values() if r.unit.api}
        for unit in sorted(units, key=self._priority):
            needs = needs_of(unit, self.total)
            if unit.id in self.running or not (used + needs).fits_in(self.total):
                continue
            if unit.api:
                if _endpoint(unit.api) in busy:
                    continue
                busy.add(_endpoint(unit.api))
            self._start(unit, needs)
            used += needs
            started.append(unit)
        return started

    def _priority(self, unit: Unit) -> tuple[bool, bool, int]:
        is_loaded = self._last is not None and unit.checkpoint == self._last.checkpoint
        return unit.checkpoint is not None, not is_loaded, _URGENCY.index(unit.stage)

    def _start(self, unit: Unit, needs: Needs) -> None:
        self.store.files.clear_progress(unit.id)
        parcel = Parcel(
            unit, store_url=str(self.store.folder), cpus=max(1, needs.cpus), gate=self._gate(unit.api)
        )
        # Ray's own retries would repeat a crashed shard's paid calls.
        with remote_options(num_cpus=needs.cpus, num_gpus=needs.gpus, max_retries=0):
            name = unit.label.replace("{", "{{").replace("}", "}}")
            future = TASKS[unit.stage].with_options(task_run_name=name).submit(parcel)
        self.running[unit.id] = Running(unit, needs, future)
        self._last = unit if unit.checkpoint else self._last

    def _gate(self, model: Model | None) -> SharedGate | None:
        if model is None:
            return None
        if _endpoint(model) not in self._gates and (model.requests_per_minute or model.tokens_per_minute):
            self._gates[_endpoint(model)] = SharedGate(model)
        return self._gates.get(_endpoint(model))

    def collect(self, *, timeout: float) -> list[tuple[Unit, CaltropError | None]]:
        """Waits until a unit ends, or for `timeout`. Returns each that has ended, with its error."""
        by_reference = {running.future.wrapped_future: running for running in self.running.values()}
        ray.wait(list(by_reference), timeout=timeout)
        ready, _ = ray.wait(list(by_reference), num_returns=len(by_reference), timeout=0)
        return [self._end(by_reference[reference]) for reference in ready]

    def _end(self, running: Running) -> tuple[Unit, CaltropError | None]:
        unit = self.running.pop(running.unit.id).unit
        self.store.files.clear_progress(unit.id)
        try:
            running.future.result()
        except CaltropError as error:
            return unit, error
        except Exception as error:
            log = self.store.folder / "logs" / f"{unit.id}.txt"
            log.parent.mkdir(exist_ok=True)
            log.write_text(traceback.format_exc(), encoding="utf-8")
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            return unit, CaltropError(f"The {unit.stage} task failed ({cause}). Details are in {log}")
        return unit, None

    def cancel(self) -> None:
        """Interrupts what is running, and gives it a moment to save its finished requests."""
        if references := [running.future.wrapped_future for running in self.running.values()]:
            for reference in references:
                ray.cancel(reference)
            ray.wait(references, num_returns=len(references), timeout=_CANCEL_SECONDS)
