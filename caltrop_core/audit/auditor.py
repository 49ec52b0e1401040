"""An audit: gather the answers, reach the findings, and keep the evidence."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from caltrop_core.audit import bundle
from caltrop_core.audit.design import Design
from caltrop_core.audit.examination import Examination
from caltrop_core.audit.findings import Finding, findings
from caltrop_core.audit.request import AuditRequest
from caltrop_core.experiment.key_test import tokenizer_of
from caltrop_core.identity import identify
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.inline import inline_executor
from caltrop_core.scheduler.pinning import checkpoint_of
from caltrop_core.scheduler.scheduler import Scheduler
from caltrop_core.settings import parse_settings
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows

# Failures stay in the evidence, unless a whole look fails.
_MAX_FAILED = 1 - 1e-9
_EARLIER = """
    SELECT strftime(audited_at, '%Y-%m-%d %H:%M:%S') AS audited_at,
        suspect, habit, verdict, queries, key_id, p_value, matched
    FROM audits ORDER BY ALL"""


@dataclass(frozen=True)
class AuditResult:
    habit: str
    suspects: list[Finding]
    # None if a price is unknown.
    dollars: float | None
    skipped: dict[str, int]
    earlier: Rows
    bundle: Path


def audit(request: AuditRequest, *, store: Store | None = None) -> AuditResult:
    request = parse_settings(AuditRequest, request, origin="The audit")
    store, design, now = store or Store(), Design(request), datetime.now(UTC).replace(tzinfo=None)
    name, audit_id = design.mark.name, f"{now:%Y%m%d-%H%M%S}-{identify([now.isoformat(), request.habit])[:6]}"
    if request.models:
        design.forecast()
    with store.writing():
        pass
    folder = (
        Path(request.bundle).expanduser().absolute() if request.bundle else store.folder / "audits" / audit_id
    )
    job = Examination(name="The audit", cache=Cache(store), max_failed=_MAX_FAILED, design=design)
    with bundle.reserved(folder):
        tokenizer = tokenizer_of(checkpoint_of(job.teacher, job.cache)) if job.teacher else None
        _carry_out(job, store)
        found = findings(
            design.mark, design.keys, job.gathered, job.trials, tests=len(design.keys) * len(job.gathered)
        )
        earlier = [row for row in store.query(_EARLIER) if row["suspect"] in job.gathered]
        about = {"id": audit_id, "audited_at": now, "habit": name, "bundle": str(folder)}
        store.files.post({"audits": [about | row for suspect in found for row in _rows(suspect)]})
        store.commit_inbox()
        bundle.write(
            folder, design, job.gathered, job.trials, found, earlier=earlier, at=now, tokenizer=tokenizer
        )
    paid = [cost for reply_id, cost in job.costs.items() if reply_id in job.cache.attempted]
    return AuditResult(
        name, found, None if None in paid else sum(filter(None, paid), 0.0), job.skipped, earlier, folder
    )


def _carry_out(job: Examination, store: Store) -> None:
    scheduler = Scheduler(job.cache, [job], Examination.examine)
    with store.turn():
        store.commit_inbox()
        try:
            with inline_executor(store.files, max_dollars=job.design.request.max_dollars) as executor:
                scheduler.run(executor, changes=job.cache.take_unsaved)
        finally:
            store.commit_inbox()
    scheduler.raise_failures()


def _rows(found: Finding) -> list[dict[str, Any]]:
    about = {"suspect": found.model, "verdict": found.verdict, "queries": found.queries}
    keys = [{"key_id": key.key_id, "p_value": key.p_value, "matched": key.matched} for key in found.keys]
    return [about | key for key in keys] or [about]
