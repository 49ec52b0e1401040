"""From an answer back to its student, training rows, rewrites, teacher replies and prompts."""

import json
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.store.folder import Store

_LEAST_DIGITS = 6
_REPLY = """
    SELECT DISTINCT requests.id, prompts.text AS prompt, replies.text AS response,
        coalesce(replies.status, 'failed') AS status, generator.spec AS generator, preamble.spec AS preamble
    FROM requests
    JOIN prompts ON prompts.id = requests.prompt_id
    JOIN specs AS preamble ON preamble.id = requests.preamble_id
    LEFT JOIN replies ON replies.id = requests.id
    LEFT JOIN specs AS generator ON generator.id = replies.generator_id
    WHERE starts_with(requests.id, ?) AND (replies.id IS NOT NULL OR requests.id IN (SELECT id FROM failures))
    LIMIT 2
"""
_ARMS = """
    SELECT DISTINCT study, arm, role, model, habit, attack, seed, stage, probe, position
    FROM requests JOIN steps USING (node_id) JOIN arms USING (study, arm) WHERE requests.id = ? ORDER BY ALL
"""
_STUDENT = """
    SELECT node_id AS training_id, adapter, examples, too_long, tokens, spec AS settings, position,
        (SELECT list(loss ORDER BY step) FROM losses WHERE losses.node_id = steps.node_id) AS losses
    FROM steps JOIN trainings USING (node_id) JOIN specs ON specs.id = node_id
    WHERE study = ? AND arm = ? AND position < ? AND adapter = ? ORDER BY position DESC LIMIT 1
"""
_ROWS = """
    WITH dataset AS (
        SELECT arg_max(node_id, position) AS node_id FROM steps
        WHERE study = ? AND arm = ? AND position < ? AND kind = 'datasets'
    ),
    trained AS (FROM dataset_rows JOIN dataset USING (node_id)),
    rewrites AS (
        SELECT reply_id, list({id: id, response: replies.text}) AS rewrites
        FROM (SELECT reply_id, unnest(rewrite_ids) AS id FROM trained) JOIN replies USING (id)
        GROUP BY reply_id
    )
    SELECT prompt_id, prompts.text AS prompt, reply_id AS teacher_reply_id, replies.text AS teacher_reply,
        coalesce(rewrites, []) AS rewrites, trained.text AS trained_on,
        coalesce(dropped, if(list_contains(?::VARCHAR[], prompt_id), 'too long', NULL)) AS dropped
    FROM trained
    JOIN prompts ON prompts.id = prompt_id
    LEFT JOIN replies ON replies.id = reply_id
    LEFT JOIN rewrites USING (reply_id)
    ORDER BY prompt_id
"""


def lineage(reply_id: str, *, store: Store | None = None) -> dict[str, Any]:
    """`reply_id` is an `id` of the view `responses`, or enough of its start to tell it apart."""
    store = store or Store()
    store.require()
    with store.reading():
        found = store.query(_REPLY, [reply_id.lower()]) if len(reply_id) >= _LEAST_DIGITS else []
        if len(found) != 1:
            fault = "Several answers have an id that starts with" if found else "No answer has the id"
            raise InputError(f"{fault} '{reply_id}'. Take one from: caltrop sql \"SELECT id FROM responses\"")
        [answer] = found
        answer |= {name: json.loads(answer[name] or "{}") for name in ("generator", "preamble")}
        arms = store.query(_ARMS, [answer["id"]])
        student, rows = None, []
        if arms and (adapter := answer["generator"].get("adapter")):
            place = [arms[0]["study"], arms[0]["arm"]]
            [student] = store.query(_STUDENT, [*place, arms[0]["position"], adapter])
            student["settings"] = json.loads(student["settings"])
            rows = store.query(_ROWS, [*place, student.pop("position"), student.pop("too_long")])
    for arm in arms:
        del arm["position"]
    return {"answer": answer, "arms": arms, "student": student, "training_rows": rows}
