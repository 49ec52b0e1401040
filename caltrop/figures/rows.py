"""What the figures and the report read from the store."""

from collections.abc import Iterable

from caltrop_core.store import Store
from caltrop_core.store.summary import PUBLIC_KEY_TESTS
from caltrop_core.store.tables import Rows, among, quoted

_BY_ARM = (
    "false_versions",
    "judge_agreement",
    "attack_effects",
    "held_out_losses",
    "teacher_costs",
    "data_checks",
    "broken_students",
)
_BY_BENCHMARK = ("benchmarks", "wrong_algorithms")
_DRAWN = (
    *("studies", "arms", "survival", "damage", "false_versions", "detection", "proofs"),
    *("measure_rates", "key_curves", "mark_matrix", "evidence_by_rows"),
)

SHOWN = "(study, arm) NOT IN (SELECT study, arm FROM secret_steps WHERE kind = 'requests')"
"""The condition that an arm's text tells nothing of a secret key."""

# Prompt ids are hashes of the prompts, so the lowest has nothing to do with how any model answered.
_EXAMPLE = f"""{{own}} AND {SHOWN} AND prompt_id = (
    SELECT min(prompt_id) FROM requests JOIN steps USING (node_id) WHERE {{own}} AND stage = 'scrape'
)"""

# `{own}` is the condition that a row is of the study. Points come in the sweep's order, models and habits
# with the most arms first, and attacks as in the paper, then by any number that they start with.
_ORDER = """
    role <> 'teacher', list_position({models}, model), role, habit <> 'plain', list_position({habits}, habit),
    list_position(['direct', 'paraphrase', 'header-filter', 'filter', 'adaptive-filter'], attack),
    try_cast(regexp_extract(attack, '^\\d+') AS DOUBLE), attack, {points}, seed"""
_MOST_FIRST = """
    SELECT {column} FROM arms WHERE {own} GROUP BY {column}
    ORDER BY {column} = control_habit(), count(*) FILTER (role = 'student') DESC, {column}"""
_QUERIES = {
    "studies": "FROM studies WHERE {own} ORDER BY {points}",
    "habits": """
        SELECT DISTINCT habit, instruction, habit = control_habit() AS is_control
        FROM habits WHERE {own} AND instruction <> '' ORDER BY ALL""",
    "arms": f"FROM public_arms WHERE {{own}} ORDER BY {_ORDER}",
    "omissions": "FROM omissions WHERE {own} ORDER BY ALL",
    "verdicts": """
        FROM verdicts
        SEMI JOIN (FROM arms WHERE role = 'student' AND status = 'done') USING (study, model, habit)
        WHERE {own} ORDER BY list_position({models}, model), {points}, rank""",
    "declared_measures": "FROM declared_measures WHERE {own} ORDER BY ALL",
    "measure_rates": f"""
        FROM measure_rates SEMI JOIN habit_measures USING (study, measure)
        WHERE {{own}} ORDER BY measure, probe = 'scrape', probe, {_ORDER}""",
    "survival": "FROM survival WHERE {own}",
    "damage": f"""
        FROM damage WHERE {{own}} AND pairs IS NOT NULL
        ORDER BY list_position({{habits}}, habit), {_ORDER}, measure, probe""",
    "detection": f"""
        SELECT *, habit <> detector_habit AS innocent FROM detection
        WHERE {{own}} AND (
            habit IN (detector_habit, 'plain', 'none')
            OR habit = control_habit() AND attack IN ('direct', 'none')
        )
        ORDER BY list_position({{habits}}, detector_habit), {_ORDER}, detector""",
    "key_tests": f"""
        FROM {PUBLIC_KEY_TESTS} WHERE {{own}} ORDER BY {_ORDER}, key_id, test DESC""",
    "proofs": f"FROM proofs WHERE {{own}} ORDER BY {_ORDER}",
    "key_curves": f"""
        FROM key_curves WHERE {{own}} AND is_own_key AND test = 'sampled' ORDER BY {_ORDER}, queries""",
    "evidence_by_rows": "FROM evidence_by_rows WHERE {own} AND audit_p_value IS NOT NULL ORDER BY ALL",
    "mark_matrix": f"""
        SELECT *, marked_share < scrape_share AND '+' NOT IN attack AS is_only_diluted
        FROM mark_matrix LEFT JOIN (SELECT study, arm, mark_kept FROM mark_residues) USING (study, arm)
        WHERE {{own}} ORDER BY {_ORDER}""",
    **{view: f"FROM {view} WHERE {{own}} ORDER BY {_ORDER}" for view in _BY_ARM},
    **{view: f"FROM {view} WHERE {{own}} ORDER BY benchmark, {_ORDER}" for view in _BY_BENCHMARK},
    "scraped": f"""
        FROM responses WHERE {_EXAMPLE} AND stage = 'scrape'
        QUALIFY row_number() OVER (PARTITION BY habit ORDER BY {{points}}, id) = 1 ORDER BY {_ORDER}""",
    "attacked": f"""
        FROM training_rows WHERE {_EXAMPLE} AND attack <> 'direct'
        QUALIFY row_number() OVER (PARTITION BY habit, attack ORDER BY {{points}}, model, seed, reply_id) = 1
        ORDER BY habit, attack""",
}


def _listed(names: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, names))}]::VARCHAR[]"


def read_rows(store: Store, study: str, *, only_figures: bool = False) -> dict[str, Rows]:
    """All from one state of the store. In a sweep, `at` names each row's point."""
    with store.reading():
        points = store.points_of(study)
        scope = {"own": among(points), "points": f"list_position({_listed(points)}, study)"}
        for column in ("model", "habit"):
            found = store.query(_MOST_FIRST.format(column=column, own=scope["own"]))
            scope[f"{column}s"] = _listed(row[column] for row in found)
        tables = store.queries(
            {name: _QUERIES[name].format(**scope) for name in (_DRAWN if only_figures else _QUERIES)}
        )
    names = {name: ", ".join(f"{k}={v}" for k, v in values.items()) for name, values in points.items()}
    at = names if len(points) > 1 else {}
    return {
        name: [row | {"at": at.get(row.get("study", ""))} for row in rows] for name, rows in tables.items()
    }
