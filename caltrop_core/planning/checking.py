"""Stops a study whose data fails a check."""

import textwrap
from collections.abc import Iterable
from functools import partial
from typing import Any

from caltrop_core.attacks.attack import Answer, Row
from caltrop_core.identity import identify
from caltrop_core.planning.trail import BadDataError, Trail
from caltrop_core.work import check
from caltrop_core.work.unit import Stage

_ROWS_SHOWN = 5


def check_prompts(trail: Trail) -> None:
    study = trail.study
    inputs: dict[str, Any] = trail.ledger.once(
        "prompt check",
        lambda: {
            "prompts": [prompt.text for prompt in study.prompts],
            "probes": study.probe_prompts,
            "probe_libraries": [probe.library for probe in study.library_probes],
        },
    )
    spec = trail.ledger.once(
        "prompt check spec", lambda: {name: identify(given) for name, given in inputs.items()}
    )
    make = partial(check.CheckPrompts, **inputs)
    node_id = trail.need(make, spec | {"version": check.VERSION}, Stage.SCRAPE, "checks")
    _enforce(trail, node_id, "The prompts", inputs["prompts"])


def check_rows(
    trail: Trail, dataset_id: str, rows: list[Row], scraped: list[Answer], *, is_marked: bool = True
) -> None:
    study, limits = trail.study, trail.study.settings.checks
    habit = trail.arm.habit if is_marked and trail.arm.habit and trail.arm.habit.is_visible else None
    inviting = {
        p.text for p in study.prompts if habit and (habit.invites == "any" or p.kind in (None, habit.invites))
    }
    spec = {
        "rows": dataset_id,
        "probes": identify(study.probe_prompts),
        "habit": habit and identify([habit.model_dump(mode="json"), habit.detector_id, sorted(inviting)]),
        "version": check.VERSION,
    }
    make = partial(
        check.CheckRows,
        rows=rows,
        scraped=scraped,
        probes=study.probe_prompts,
        habit=habit,
        inviting=inviting,
        limits=limits,
    )
    node_id = trail.need(make, spec | limits.model_dump(), Stage.CHECK, "checks")
    subject = f"The training rows of {trail.arm.habit_name} ({trail.arm.attack_name})"
    _enforce(trail, node_id, subject, (row.prompt for row in rows))


def _enforce(trail: Trail, node_id: str, subject: str, prompts: Iterable[str]) -> None:
    lines: list[str] = []
    texts: dict[str, str] = {}
    for result in trail.ledger.rows("checks", node_id):
        if not result["passed"]:
            texts, ids = texts or {identify(prompt): prompt for prompt in prompts}, result["prompt_ids"]
            lines.append(
                f"{result['name']}: {len(ids)} of {result['checked']} {check.ADVICE[result['name']]}."
            )
            lines += [f"  {id_}  {textwrap.shorten(texts[id_], 70)}" for id_ in ids[:_ROWS_SHOWN]]
            lines += ["  The table `checks` lists the rest."] * (len(ids) > _ROWS_SHOWN)
    if lines:
        raise BadDataError("\n".join([f"{subject} failed a data check.", *lines]))
