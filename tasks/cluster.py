"""The nodes of the Ray cluster, each checked once before any costly work."""

import hashlib
import pickle
import shutil
import subprocess
import uuid
from pathlib import Path
from typing import Any

import ray
from prefect.context import serialize_context
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import caltrop_core
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.store.files import Files
from caltrop_tasks.needs import Machine

_CHECK_SECONDS = 300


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
    context: dict[str, Any], files_url: str, token: str, needs_vllm: bool, needs_sandbox: bool
) -> str | None:
    """What is wrong with this node, if anything."""
    from prefect import get_client
    from prefect.context import SettingsContext

    from caltrop_core.engines.vllm.process import vllm_python
    from caltrop_core.extras import require_extra
    from caltrop_core.sandbox import require_sandbox

    try:
        require_extra("study", needed_for="A worker")
        if needs_vllm:
            vllm_python()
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


class Cluster:
    def __init__(self) -> None:
        self._gpu_bytes: dict[str, int | None] = {}

    def _alive(self) -> list[dict[str, Any]]:
        return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]

    def machines(self) -> list[Machine]:
        """Those that can run a task now. A node that joined later is taken to have the usual cards."""
        usual = min(filter(None, self._gpu_bytes.values()), default=None)
        return [
            Machine(int(own["CPU"]), int(own.get("GPU", 0)), self._gpu_bytes.get(node["NodeID"], usual))
            for node in self._alive()
            if (own := node["Resources"]).get("CPU", 0) >= 1
        ]

    def look_around(self) -> None:
        """For a Ray that this process started, there is nothing to check."""
        self._gpu_bytes = {node["NodeID"]: gpu_bytes() for node in self._alive()}

    def check(self, files: Files, *, needs_vllm: bool, needs_sandbox: bool) -> None:
        ours, token, context = code_id(), uuid.uuid4().hex, serialize_context()
        context = {"settings_context": context["settings_context"]}

        # A local function travels whole, so it runs on a node that lacks the package.
        def visit(url: str, packed: bytes, *needs: bool) -> tuple[str | None, int | None]:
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

        nodes = self._alive()
        has_gpus = any(node["Resources"].get("GPU") for node in nodes)
        files.note_progress(token, 1)
        try:
            task: Any = ray.remote(num_cpus=0, max_retries=0)(visit)
            visits = [
                task.options(scheduling_strategy=on_node(node["NodeID"], soft=False)).remote(
                    files.url,
                    pickle.dumps(context),
                    needs_vllm and bool(node["Resources"].get("GPU" if has_gpus else "CPU")),
                    needs_sandbox and bool(node["Resources"].get("CPU")),
                )
                for node in nodes
            ]
            found = ray.get(visits, timeout=_CHECK_SECONDS)
        except ray.exceptions.RayError as error:
            raise CaltropError(f"A Ray node did not answer a first, small task: {error}") from None
        finally:
            files.clear_progress(token)
        for node, (fault, memory) in zip(nodes, found, strict=True):
            if fault:
                raise InputError(f"The Ray node {node['NodeName']} cannot run this study. {fault}")
            self._gpu_bytes[node["NodeID"]] = memory


def on_node(node_id: str, *, soft: bool) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node_id, soft=soft)
