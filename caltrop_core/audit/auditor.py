"""An audit: gather the answers, reach the findings, and keep the evidence."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from caltrop_core.audit import bundle, datasets
from caltrop_core.audit.bundle import Evidence
from caltrop_core.audit.design import Design
from caltrop_core.audit.examination import Examination
from caltrop_core.audit.findings import Finding, findings
from caltrop_core.audit.request import AuditRequest
from caltrop_core.audit.shares import Compliance
from caltrop_core.audit.sources import Source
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
    keys_tested: int


def audit(request: AuditRequest, *, store: Store | None = None) -> AuditResult:
    request = parse_settings(AuditRequest, request, origin="The audit")
    store, design, now = store or Store(), Design(request), datetime.now(UTC).replace(tzinfo=None)
    name, audit_id = design.mark.name, f"{now:%Y%m%d-%H%M%S}-{identify([now.isoformat(), request.habit])[:6]}"
    if request.models:
        design.refuse_hopeless()
    with store.writing():
        pass
    folder = (
        Path(request.bundle).expanduser().absolute() if request.bundle else store.folder / "audits" / audit_id
    )
    with bundle.reserved(folder):
        evidence = _of_dataset(design) if request.dataset else _of_suspects(design, store)
        earlier = [row for row in store.query(_EARLIER) if row["suspect"] in evidence.answers]
        about = {"id": audit_id, "audited_at": now, "habit": name, "bundle": str(folder)}
        store.files.post({"audits": [about | row for found in evidence.findings for row in _rows(found)]})
        store.commit_inbox()
        bundle.write(folder, design, evidence, earlier=earlier, at=now)
    return AuditResult(
        name, evidence.findings, evidence.dollars, evidence.skipped, earlier, folder, len(design.keys)
    )


def _of_suspects(design: Design, store: Store) -> Evidence:
    job = Examination(name="The audit", cache=Cache(store), max_failed=_MAX_FAILED, design=design)
    tokenizer = tokenizer_of(checkpoint_of(job.teacher, job.cache)) if job.teacher else None
    scheduler = Scheduler(job.cache, [job], Examination.examine)
    with store.turn():
        store.commit_inbox()
        try:
            with inline_executor(store.files, max_dollars=design.request.max_dollars) as executor:
                scheduler.run(executor, changes=job.cache.take_unsaved)
        finally:
            store.commit_inbox()
    scheduler.raise_failures()
    answers, sources = job.with_receipts()
    paid = [cost for reply_id, cost in job.costs.items() if reply_id in job.cache.attempted]
    return Evidence(
        findings(design.mark, design.keys, answers, job.trials, tests=design.tests_for(len(answers))),
        answers,
        sources,
        job.skipped,
        dollars=None if None in paid else sum(filter(None, paid), 0.0),
        trials=job.trials,
        tokenizer=tokenizer,
    )


def _of_dataset(design: Design) -> Evidence:
    request, mark = design.request, design.keyed
    assert mark
    assert request.dataset
    compliance = Compliance(request.compliance) if request.compliance else None
    if request.marked_sample:
        compliance = datasets.compliance_in(request.marked_sample, mark, design.keys)
    with datasets.scanned(request.dataset, request.columns, mark) as scan:
        tally = replace(scan.tally, compliance=compliance)
        found = datasets.finding_of(mark, design.keys, tally, scan, tests=design.tests_for(1))
    name = tally.name
    return Evidence([found], {name: scan.examples}, {name: Source(file=name)}, tally.skipped, tally=tally)


def _rows(found: Finding) -> list[dict[str, Any]]:
    about = {"suspect": found.model, "verdict": found.verdict, "queries": found.queries}
    columns = ("key_id", "p_value", "matched", "customer")
    return [about | {name: getattr(key, name) for name in columns} for key in found.keys] or [about]
