"""What a scheduled re-run should draw attention to."""

from caltrop_core.store.folder import Store
from caltrop_core.store.tables import Rows

_VERDICTS = ("harmful", "detectable", "is_caltrop", "proved", "proved_after", "lost_after")


def verdicts_of(store: Store, study: str) -> Rows:
    return store.query("FROM verdicts WHERE sweep = ? ORDER BY study, model, habit", [study])


def _in_words(verdict: str | list[str] | None) -> str:
    return (", ".join(verdict) if isinstance(verdict, list) else verdict) or "none"


def flags_since(before: Rows, store: Store, study: str) -> Rows:
    """Each verdict that differs from `before`, each habit that fails on a family, each broken student."""
    old = {(row["study"], row["model"], row["habit"]): row for row in before}
    changed = [
        {
            "flag": "verdict changed",
            "study": row["study"],
            "model": row["model"],
            "habit": row["habit"],
            "reason": f"{verdict} was {_in_words(was[verdict])}, and is {_in_words(row[verdict])}.",
        }
        for row in verdicts_of(store, study)
        if (was := old.get((row["study"], row["model"], row["habit"])))
        for verdict in _VERDICTS
        if was[verdict] != row[verdict]
    ]
    failing = "SELECT 'habit fails' AS flag, study, model, habit, reason FROM habit_failures WHERE sweep = $1"
    broken = "SELECT 'broken student', study, model, habit, reason FROM broken_students WHERE sweep = $1"
    flags, points = (
        changed + store.query(f"{failing} UNION {broken} ORDER BY ALL", [study]),
        store.points_of(study),
    )
    return [points[flag.pop("study")] | flag for flag in flags]
