"""A study's main results, few enough to print."""

from itertools import takewhile
from typing import Any

from caltrop_core.store.folder import Store
from caltrop_core.store.tables import Rows, among

# Teachers, then each family: its base model, its plain student, and each habit with the direct student first.
ARM_ORDER = "role <> 'teacher', model, role, habit <> 'plain', habit, attack <> 'direct', attack, seed"

# Without the tests that would tell something of a secret key's map.
PUBLIC_KEY_TESTS = """key_tests ANTI JOIN (SELECT study, arm, label AS key_id FROM secret_steps) AS hidden
    USING (study, arm, key_id)"""

_ARM = "role, model, habit, attack, seed"
_QUERIES = {
    "verdicts": """
        SELECT model, habit, harmful, detectable, is_caltrop, aim, proved, reason
        FROM verdicts WHERE study = ? ORDER BY model, rank""",
    "detection": f"""
        SELECT {_ARM}, detector_habit, detector, n, fired, rate, ci_low, ci_high, innocent_rate
        FROM detection WHERE study = ? AND habit IN (detector_habit, 'plain', 'none')
        ORDER BY detector_habit, {ARM_ORDER}, detector""",
    "false_versions": f"""
        SELECT {_ARM}, n, confident, provably_false, unverified, unscored, rate, lift, lift_low, lift_high,
            provably_false_rate, provably_false_lift, provably_false_lift_low, provably_false_lift_high
        FROM false_versions WHERE study = ? ORDER BY {ARM_ORDER}""",
    "benchmarks": f"""
        SELECT {_ARM}, benchmark, n, passed, truncated, no_code, timed_out,
            rate, change, change_low, change_high
        FROM benchmarks WHERE study = ? ORDER BY benchmark, {ARM_ORDER}""",
    "key_tests": f"""
        SELECT {_ARM}, key_id, is_own_key, test, queries, with_variant, matches, p_value, audit_p_value
        FROM {PUBLIC_KEY_TESTS} WHERE study = ? ORDER BY {ARM_ORDER}, key_id, test DESC""",
    "broken_students": f"SELECT {_ARM}, reason FROM broken_students WHERE study = ? ORDER BY {ARM_ORDER}",
    "omissions": "SELECT arm, reason, count FROM omissions WHERE study = ? ORDER BY ALL",
}


def summary(store: Store, study: str) -> dict[str, Rows]:
    """Rows of the main views, with their main columns. In a sweep, its point's values open each row."""
    return by_point(store, study, _QUERIES)


def subject_of(verdict: dict[str, Any]) -> str:
    """What a row of the summary's verdicts is about."""
    swept = [f"{name}={verdict[name]}" for name in takewhile(lambda name: name != "model", verdict)]
    return f"{verdict['habit']} on {verdict['model']}" + f" at {', '.join(swept)}" * bool(swept)


def by_point(store: Store, study: str, queries: dict[str, str]) -> dict[str, Rows]:
    """Runs queries of the form `SELECT ... WHERE study = ?` for all of a sweep's points at once."""
    with store.reading():
        points = store.points_of(study)
        widened = {
            name: sql.replace("SELECT", "SELECT study,", 1).replace("study = ?", among(points))
            for name, sql in queries.items()
        }
        tables = store.queries(widened)
    places = {name: place for place, name in enumerate(points)}
    return {
        name: [points[row.pop("study")] | row for row in sorted(rows, key=lambda row: places[row["study"]])]
        for name, rows in tables.items()
    }
