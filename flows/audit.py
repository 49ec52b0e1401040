"""The audit as a flow. Its parameters name keys, and never hold one."""

from prefect import flow

from caltrop_core.audit import AuditRequest, AuditResult, audit
from caltrop_core.store import Store


@flow(name="audit", persist_result=False)
def audit_flow(request: AuditRequest, store: str | None = None) -> AuditResult:
    return audit(request, store=Store(store))
