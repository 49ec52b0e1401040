"""The audit as a flow. Its parameters name keys, and never hold one."""

from functools import partial
from pathlib import Path
from typing import Any

from caltrop_core.audit import AuditRequest, AuditResult, audit, bundle, wording
from caltrop_core.store import Store
from caltrop_flows.artifacts import Conclusion
from caltrop_flows.deployed import Ending, deployed

_USUAL = AuditRequest(key_files=["owner.key"], responses="answers.jsonl")


def _run_name(request: AuditRequest) -> str:
    file = request.responses or request.dataset
    return Path(file).name if file else ", ".join(m.model for m in request.models)


def _flat(found: object) -> dict[str, Any]:
    """The conclusion has the rest in words."""
    return {name: value for name, value in vars(found).items() if name not in ("keys", "service", "share")}


def _conclusion(result: AuditResult) -> Conclusion:
    suspects = result.suspects
    found = [f"{s.model}: {' '.join(wording.on_suspect(s, result.keys_tested))}" for s in suspects]
    tables = {
        "suspects": [_flat(s) for s in suspects if s.verdict],
        "keys": [{"model": s.model} | _flat(k) for s in suspects for k in s.keys],
    }
    return Conclusion([*found, *wording.meaning(suspects)], tables, result.bundle / bundle.PAGE)


@deployed("audit", run_name=lambda form: _run_name(form.request))
def audit_flow(ending: Ending, request: AuditRequest = _USUAL, store: str | None = None) -> AuditResult:
    """Tests suspects for a habit, and against keys.

    Args:
        request: Name a key or a habit, and one of: models to ask, saved responses, a data set.
        store: The store's folder. By default CALTROP_STORE, or .caltrop.
    """
    result = audit(request, store=Store(store))
    ending.conclusion = partial(_conclusion, result)
    return result
