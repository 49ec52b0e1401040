"""The audit as a flow. Its parameters name keys, and never hold one."""

from pathlib import Path
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from caltrop_core.audit import AuditRequest, AuditResult, audit, wording
from caltrop_core.store import Store
from caltrop_flows import artifacts


def _run_name() -> str:
    request = AuditRequest.model_validate(flow_run.parameters["request"])
    file = request.responses or request.dataset
    return Path(file).name if file else ", ".join(m.model for m in request.models)


def _flat(found: object) -> dict[str, Any]:
    """The verdict's page has the rest in words."""
    return {name: value for name, value in vars(found).items() if name not in ("keys", "service", "share")}


@flow(name="audit", flow_run_name=_run_name, persist_result=False)
def audit_flow(request: AuditRequest, store: str | None = None) -> AuditResult:
    """Tests suspects for a habit, and against keys.

    Args:
        request: The habit; models to ask, a file of saved responses or a data set; and the keys' files.
        store: The store's folder.
    """
    result = audit(request, store=Store(store))
    found = [(s.model, wording.on_suspect(s, result.keys_tested)) for s in result.suspects]
    meaning = [*wording.meaning(result.suspects), f"Evidence: {result.bundle}"]
    artifacts.page("audit", "verdict", [*found, ("What this means", meaning)])
    artifacts.table("audit", "suspects", [_flat(s) for s in result.suspects if s.verdict])
    artifacts.table("audit", "keys", [{"model": s.model} | _flat(k) for s in result.suspects for k in s.keys])
    return result
