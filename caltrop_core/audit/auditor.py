"""An audit: gather the answers, reach the findings, and keep the evidence."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from caltrop_core.audit import bundle
from caltrop_core.audit.findings import Exchange, Finding, Scores, findings, key_findings, scores_of
from caltrop_core.audit.questioner import Questioner
from caltrop_core.audit.request import AuditRequest
from caltrop_core.audit.schedule import Forecast, Schedule
from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Sampling
from caltrop_core.errors import InputError
from caltrop_core.identity import identify
from caltrop_core.keys.scorer import scorer_messages
from caltrop_core.readers import read_answers
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows

Gathered = dict[str, list[tuple[Exchange, Scores]]]


@dataclass(frozen=True)
class AuditResult:
    habit: str
    suspects: list[Finding]
    # None if a price is unknown.
    dollars: float | None
    skipped: dict[str, int]
    earlier: Rows
    bundle: Path


def forecast(request: AuditRequest) -> Forecast:
    """How many queries the budget pays for, and how small a p-value they can reach. Calls no model."""
    return Schedule(request).forecast()


def audit(request: AuditRequest, *, store: Store | None = None) -> AuditResult:
    store, schedule, now = store or Store(), Schedule(request), datetime.now(UTC).replace(tzinfo=None)
    audit_id = f"{now:%Y%m%d-%H%M%S}-{identify([now.isoformat(), request.habit])[:6]}"
    folder = (
        Path(request.bundle).expanduser().absolute() if request.bundle else store.folder / "audits" / audit_id
    )
    bundle.require_free(folder)
    with store.writing():
        pass
    store.commit_inbox()
    questioner, skipped = Questioner(store), dict[str, int]()
    gathered = _ask(schedule, questioner) if request.models else _read(schedule, questioner, skipped)
    found = findings(schedule.marks, gathered, keys=len(schedule.marks))

    listed = store.query("""
        SELECT strftime(audited_at, '%Y-%m-%d %H:%M:%S') AS audited_at,
            suspect, habit, verdict, queries, key_id, p_value, matched
        FROM audits ORDER BY ALL""")
    earlier = [row for row in listed if row["suspect"] in gathered]
    about = {"id": audit_id, "audited_at": now, "habit": schedule.habit.name, "bundle": str(folder)}
    store.files.post({"audits": [about | row for suspect in found for row in _rows(suspect)]})
    store.commit_inbox()
    bundle.write(folder, schedule.habit, schedule.marks, gathered, found, earlier=earlier, at=now)
    return AuditResult(schedule.habit.name, found, questioner.dollars, skipped, earlier, folder)


def _rows(found: Finding) -> list[dict[str, Any]]:
    about = {"suspect": found.model, "verdict": found.verdict, "queries": found.queries}
    keys = [{"key_id": key.key_id, "p_value": key.p_value, "matched": key.matched} for key in found.keys]
    return [about | key for key in keys] or [about]


def _ask(schedule: Schedule, questioner: Questioner) -> Gathered:
    """All suspects take each look before any takes the next, so that they share the budget evenly."""
    schedule.forecast()
    request, speakers = schedule.request, {}
    for speaker in map(questioner.speaker, request.models):
        speakers[" + ".join(filter(None, [speaker.model.model, speaker.adapter]))] = speaker
    if len(speakers) < len(request.models):
        raise InputError(
            "Two suspects have one name. Audit them apart, or save their answers under two names."
        )
    if schedule.scorer:
        questioner.speaker(schedule.scorer)
    gathered: Gathered = {name: [] for name in speakers}
    for start, end in zip([0, *schedule.looks], schedule.looks, strict=False):
        cost = schedule.look_costs(start, end, [speaker.model for speaker in speakers.values()])
        if not schedule.within_budget(None if cost is None else cost + (questioner.dollars or 0)):
            break
        for name, speaker in list(speakers.items()):
            chats = [Conversation.of(prompt).messages for prompt in schedule.prompts[start:end]]
            answers = questioner.ask(speaker, chats, schedule.sampling)
            exchanges = [Exchange(a.prompt, a.text, a.status, is_probe=True) for a in answers]
            gathered[name] += _scored(schedule, questioner, exchanges)
            so_far = key_findings(schedule.marks, gathered[name], tests=len(schedule.marks) * len(gathered))
            if request.stop_early and any(key.matched for key in so_far):
                del speakers[name]
    return gathered


def _read(schedule: Schedule, questioner: Questioner, skipped: dict[str, int]) -> Gathered:
    source = str(schedule.request.responses)
    saved = read_answers(source, columns=schedule.request.columns, needs=["prompt"] if schedule.marks else [])
    skipped.update(saved.skipped)
    if not schedule.within_budget(schedule.most_for_scoring([answer.response for answer in saved.rows])):
        raise InputError("Scoring these responses may cost more than the limit on dollars. Raise it.")
    probes = set(schedule.prompts)
    exchanges = [Exchange(a.prompt or "", a.response, a.status, a.prompt in probes) for a in saved.rows]
    gathered: Gathered = {}
    for answer, scored in zip(saved.rows, _scored(schedule, questioner, exchanges), strict=True):
        gathered.setdefault(answer.model or Path(source).name, []).append(scored)
    return gathered


def _scored(
    schedule: Schedule, questioner: Questioner, exchanges: list[Exchange]
) -> list[tuple[Exchange, Scores]]:
    if (keyed := schedule.keyed) and (scorer := schedule.scorer):
        places = [i for i, e in enumerate(exchanges) if e.response.strip() and keyed.cell_of(e.prompt)]
        cases = [scorer_messages(keyed, exchanges[place].response) for place in places]
        replies = questioner.ask(questioner.speaker(scorer), cases, Sampling(scorer.max_tokens))
        for place, reply in zip(places, replies, strict=True):
            exchanges[place] = replace(exchanges[place], scorer_reply=reply.text)
    return [(e, scores_of(schedule.habit, e, keyed=bool(schedule.marks))) for e in exchanges]
