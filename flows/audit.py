"""The audit as a flow. Its parameters name keys, and never hold one."""

from dataclasses import asdict
from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run

from caltrop_core.audit import AuditRequest, AuditResult, audit, wording
from caltrop_core.store import Store
from caltrop_flows import artifacts


def _run_name() -> str:
    request = AuditRequest.model_validate(flow_run.parameters["request"])
    return Path(request.responses).name if request.responses else ", ".join(m.model for m in request.models)


@flow(name="audit", flow_run_name=_run_name, persist_result=False)
def audit_flow(request: AuditRequest, store: str | None = None) -> AuditResult:
    """Tests suspects for a habit, and against keys.

    Args:
        request: The habit; either models to ask or a file of saved responses; and the keys' files.
        store: The store's folder.
    """
    result = audit(request, store=Store(store))
    found = [(s.model, [wording.on_habit(s), *map(wording.on_key, s.keys)]) for s in result.suspects]
    meaning = [wording.HABIT_IS_NO_PROOF, wording.MATCH_MEANS, f"Evidence: {result.bundle}"]
    artifacts.page("audit", "verdict", [*found, ("What this means", meaning)])
    suspects = [{name: value for name, value in asdict(s).items() if name != "keys"} for s in result.suspects]
    artifacts.table("audit", "suspects", suspects)
    artifacts.table(
        "audit", "keys", [{"model": s.model} | asdict(k) for s in result.suspects for k in s.keys]
    )
    return result
