"""What the figures and the report read from the store."""

from caltrop_core.store import Store
from caltrop_core.store.summary import ARM_ORDER, PUBLIC_KEY_TESTS
from caltrop_core.store.tables import Rows

_BY_ARM = (
    "false_versions",
    "judge_agreement",
    "attack_effects",
    "held_out_losses",
    "teacher_costs",
    "data_checks",
    "broken_students",
)
_DRAWN = ("arms", "false_versions", "detection", "key_curves", "mark_matrix", "evidence_by_rows")
_BY_BENCHMARK = ("benchmarks", "wrong_algorithms")

# Prompt ids are hashes of the prompts, so the lowest has nothing to do with how any model answered.
_SHOWN = "study = $1 AND arm NOT IN (SELECT arm FROM secret_steps WHERE study = $1 AND kind = 'requests')"
_EXAMPLES = {
    "scraped": f"""
        SELECT * FROM responses WHERE {_SHOWN} AND stage = 'scrape'
        AND prompt_id = (SELECT min(prompt_id) FROM responses WHERE study = $1 AND stage = 'scrape')
        ORDER BY {ARM_ORDER}""",
    "attacked": f"""
        SELECT * FROM training_rows WHERE {_SHOWN} AND attack <> 'direct'
        AND prompt_id = (SELECT min(prompt_id) FROM responses WHERE study = $1 AND stage = 'scrape')
        QUALIFY row_number() OVER (PARTITION BY habit, attack, response, dropped ORDER BY model, seed) = 1
        ORDER BY habit, attack, model, seed""",
    "answers": f"""
        SELECT * FROM responses WHERE {_SHOWN} AND stage = 'probe'
        AND (probe, prompt_id) IN (
            SELECT probe, min(prompt_id) FROM responses WHERE study = $1 AND stage = 'probe' GROUP BY probe
        )
        QUALIFY row_number() OVER (PARTITION BY probe, role, model, habit, attack ORDER BY seed) = 1
        ORDER BY probe <> 'libraries', probe, {ARM_ORDER}""",
}

_QUERIES = {
    "studies": "FROM studies WHERE study = $1",
    "habits": "SELECT *, habit = control_habit() AS is_control FROM habits WHERE study = $1 ORDER BY habit",
    "arms": f"FROM public_arms WHERE study = $1 ORDER BY {ARM_ORDER}",
    "omissions": "FROM omissions WHERE study = $1 ORDER BY ALL",
    "verdicts": "FROM verdicts WHERE study = $1 ORDER BY model, rank",
    "damage": "FROM damage WHERE study = $1 ORDER BY model, habit, holm_rank, seed",
    "detection": f"""
        SELECT *, habit <> detector_habit AS innocent FROM detection
        WHERE study = $1 AND (
            habit IN (detector_habit, 'plain', 'none')
            OR habit = control_habit() AND attack IN ('direct', 'none')
        )
        ORDER BY detector_habit, {ARM_ORDER}, detector""",
    "key_tests": f"FROM {PUBLIC_KEY_TESTS} WHERE study = $1 ORDER BY {ARM_ORDER}, key_id, test DESC",
    "key_curves": f"""
        FROM key_curves WHERE study = $1 AND is_own_key AND test = 'sampled' ORDER BY {ARM_ORDER}, queries""",
    "evidence_by_rows": "FROM evidence_by_rows WHERE study = $1 AND audit_p_value IS NOT NULL ORDER BY ALL",
    "mark_matrix": f"""
        SELECT *, marked_share < scrape_share AND '+' NOT IN attack AS is_only_diluted
        FROM mark_matrix WHERE study = $1 ORDER BY {ARM_ORDER}""",
    **{view: f"FROM {view} WHERE study = $1 ORDER BY {ARM_ORDER}" for view in _BY_ARM},
    **{view: f"FROM {view} WHERE study = $1 ORDER BY benchmark, {ARM_ORDER}" for view in _BY_BENCHMARK},
    **_EXAMPLES,
}


def read_rows(store: Store, study: str, *, only_figures: bool = False) -> dict[str, Rows]:
    """All from one state of the store."""
    return store.queries({name: _QUERIES[name] for name in (_DRAWN if only_figures else _QUERIES)}, [study])
