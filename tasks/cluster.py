"""The nodes of the Ray cluster, each checked once before any costly work."""

import hashlib
import logging
import pickle
import shutil
import subprocess
import uuid
from concurrent.futures import wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from prefect.context import serialize_context
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import caltrop_core
from caltrop_core.engines.config import Model
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.scheduler.unit import Unit
from caltrop_core.store.files import Files
from caltrop_tasks import autoscaler
from caltrop_tasks.autoscaler import WAIT_MINUTES, Reservation
from caltrop_tasks.needs import Machine, Needs, ShortageError, model_needs, needs_of

_CHECK_SECONDS, _POLL_SECONDS = 300, 1


def code_id() -> str:
    """Units travel as pickles, so the version's number is not enough: the source must be the same."""
    folders = (Path(caltrop_core.__file__).parent, Path(__file__).parent)
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def gpu_bytes() -> int | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    sizes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return min((int(size) * 2**20 for size in sizes if size.isdigit()), default=None)


def inspect(
    context: dict[str, Any], files_url: str, token: str, engines: list[str], needs_sandbox: bool
) -> str | None:
    """What is wrong with this node, if anything."""
    from prefect import get_client
    from prefect.context import SettingsContext

    from caltrop_core.engines.registry import engine_named
    from caltrop_core.extras import require_extra
    from caltrop_core.sandbox import require_sandbox

    try:
        require_extra("study", needed_for="A worker")
        for name in engines:
            engine_named(name).check_machine()
        if needs_sandbox:
            require_sandbox()
        with SettingsContext(**context["settings_context"]), get_client(sync_client=True) as client:
            if client.api_healthcheck():
                return f"It cannot reach Prefect at {client.api_url}. Set PREFECT_API_URL to one it can."
        if not Files(files_url).progress(token):
            return (
                f"It does not see the store's files in {files_url}. Name a mount or a bucket with --shared."
            )
    except Exception as error:
        return str(error)
    return None


@dataclass(frozen=True)
class _Checklist:
    files: Files
    # The names of those that the study uses.
    engines: list[str]
    needs_sandbox: bool


class Cluster:
    def __init__(self) -> None:
        self.can_grow = self._may_get_gpus = False
        self._checklist: _Checklist | None = None
        # Every node that has passed, by its id, whether or not it is still there.
        self._passed: dict[str, Machine] = {}

    def _alive(self) -> list[dict[str, Any]]:
        return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]

    def check(self, files: Files, *, engines: list[str], needs_sandbox: bool) -> None:
        """Checks the nodes that are there, and from now on each that joins. A private Ray needs no check."""
        self.can_grow = self._may_get_gpus = autoscaler.is_there()
        self._checklist = _Checklist(files, engines, needs_sandbox)
        self.machines()

    def machines(self) -> list[Machine]:
        """Those that can run a task now. Raises `InputError` if a new node cannot run the study."""
        nodes = self._alive()
        if new := [node for node in nodes if node["NodeID"] not in self._passed]:
            memory = (
                self._visit(new, self._checklist)
                if self._checklist
                else {n["NodeID"]: gpu_bytes() for n in new}
            )
            for node in new:
                if (name := node["NodeID"]) in memory:
                    own = node["Resources"]
                    self._passed[name] = Machine(int(own.get("CPU", 0)), int(own.get("GPU", 0)), memory[name])
        return [machine for node in nodes if (machine := self._passed.get(node["NodeID"])) and machine.cpus]

    @property
    def card_sizes(self) -> list[int]:
        return sorted({machine.gpu_bytes or 0 for machine in self._passed.values() if machine.gpus})

    def _known(self, machines: list[Machine]) -> list[Machine]:
        """What a unit asks for must not change when an idle pool shrinks."""
        return [machine for machine in self._passed.values() if machine.cpus] if self.can_grow else machines

    def needs_of(self, unit: Unit, machines: list[Machine]) -> Needs:
        """Raises `InputError` if no node can take the unit, and none may come."""
        try:
            return needs_of(unit, self._known(machines))
        except ShortageError as shortage:
            if not self.can_grow:
                raise
            return shortage.needs

    def provide(self, model: Model, checkpoint: Checkpoint, *, training_batch: int | None = None) -> Needs:
        """Waits until nodes that can take the model have been seen. Raises `InputError` if none will come."""
        # Only a node that is up shows its cores and the size of its cards.
        if (
            self._may_get_gpus
            and model.precision != "int8"
            and not any(m.gpus for m in self._passed.values())
        ):
            self._may_get_gpus = self._await(Needs(1, 1))
        while True:
            try:
                return model_needs(
                    model, checkpoint, self._known(self.machines()), training_batch=training_batch
                )
            except ShortageError as shortage:
                if not (self.can_grow and self._await(shortage.needs)):
                    raise

    def _await(self, needs: Needs) -> bool:
        """Whether the autoscaler provided them."""
        logging.getLogger("caltrop").warning("Asking the cluster's autoscaler for %s.", needs)
        reservation = Reservation(needs)
        try:
            while not wait([reservation.granted], _POLL_SECONDS).done:
                if needs.fits(self.machines()):
                    break
                if reservation.is_declined(autoscaler.report()):
                    return False
                if reservation.is_overdue:
                    raise CaltropError(f"The autoscaler did not provide {needs} in {WAIT_MINUTES} minutes.")
            self.machines()
            return True
        finally:
            reservation.release()

    def _visit(self, nodes: list[dict[str, Any]], checklist: _Checklist) -> dict[str, int | None]:
        """The size of each node's cards. A node that left meanwhile is left out."""
        ours, token, context = code_id(), uuid.uuid4().hex, serialize_context()
        context = {"settings_context": context["settings_context"]}

        # A local function travels whole, so it runs on a node that lacks the package.
        def visit(url: str, packed: bytes, *needs: Any) -> tuple[str | None, int | None]:
            try:
                from caltrop_tasks import cluster
            except ImportError as error:
                return f"It lacks Caltrop with the `study` extra ({error}). Install that there.", None
            if (theirs := cluster.code_id()) != ours:
                return (
                    f"It has another version of Caltrop ({theirs}, not {ours}). Install this one there.",
                    None,
                )
            return cluster.inspect(pickle.loads(packed), url, token, *needs), cluster.gpu_bytes()

        # Where there are cards, or may be, only their nodes run vLLM.
        has_gpus = any(node["Resources"].get("GPU") for node in self._alive()) or self._may_get_gpus
        files, memory = checklist.files, {}
        files.note_progress(token, 1)
        try:
            task: Any = ray.remote(num_cpus=0, max_retries=0)(visit)
            visits = [
                task.options(
                    scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
                ).remote(
                    files.url,
                    pickle.dumps(context),
                    checklist.engines if node["Resources"].get("GPU" if has_gpus else "CPU") else [],
                    checklist.needs_sandbox and bool(node["Resources"].get("CPU")),
                )
                for node in nodes
            ]
            for node, answer in zip(nodes, visits, strict=True):
                try:
                    fault, memory[node["NodeID"]] = ray.get(answer, timeout=_CHECK_SECONDS)
                except ray.exceptions.RayError as error:
                    if node["NodeID"] not in [other["NodeID"] for other in self._alive()]:
                        continue
                    raise CaltropError(f"A Ray node did not answer a first, small task: {error}") from None
                if fault:
                    raise InputError(f"The Ray node {node['NodeName']} cannot run this study. {fault}")
        finally:
            files.clear_progress(token)
        return memory
