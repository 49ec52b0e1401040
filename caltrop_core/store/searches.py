"""A search's results, few enough to print."""

from caltrop_core.store.folder import Store
from caltrop_core.store.tables import Rows, quoted

_QUERIES = {
    "candidates": "SELECT * EXCLUDE (search) FROM standings('candidates') WHERE search = ? ORDER BY rank",
    "costs": "SELECT * EXCLUDE (study, search) FROM search_costs WHERE search = ? ORDER BY unit DESC",
    "stages": """
        SELECT study, stage, round, keep, level, count(habit) AS entered,
            if(stage = 'confirm', finalist_level(level, round, entered), NULL) AS own_level
        FROM search_stages LEFT JOIN (FROM search_entries WHERE excuse IS NULL) USING (study)
        WHERE search = ? GROUP BY study, stage, round, keep, level
        ORDER BY stage = 'confirm', round, search_step(stage)""",
}
_NEAREST = 3


def is_search(store: Store, name: str) -> bool:
    return bool(store.query(f"FROM search_stages WHERE search = {quoted(name)} LIMIT 1"))


def search_summary(store: Store, search: str) -> dict[str, Rows]:
    return store.queries({name: sql.replace("?", quoted(search)) for name, sql in _QUERIES.items()})


def search_conclusions(summary: dict[str, Rows]) -> list[str]:
    """Paragraphs of plain text."""
    tried = [row for row in summary["candidates"] if row["stage"] != "propose"]
    if waiting := [row["stage"] for row in tried if row["outcome"] in ("pending", "advanced")]:
        opening, shown = f"The search is not finished. Candidates still in it: {len(waiting)}.", []
    else:
        opening, shown = (
            f"None of {len(tried)} candidates is confirmed. These came nearest.",
            tried[:_NEAREST],
        )
    if confirmed := [row for row in tried if row["is_confirmed"]]:
        shown = [row for row in tried if row["stage"] == "confirm"]
        count = f"Of {len(tried)} candidates, {len(confirmed)} {'is' if len(confirmed) == 1 else 'are'}"
        opening = f"{count} confirmed on fresh prompts and seeds." + f" {opening}" * bool(waiting)
    paragraphs = [opening]
    for row in shown:
        state = "is a caltrop" if row["is_confirmed"] else f"is {row['outcome']} at the stage {row['stage']}"
        paragraphs.append(f"{row['habit']} {state}. {row['reason']}")
    if shares := [f"{c['spent_share']:.0%} of the {c['unit']}" for c in summary["costs"] if c["spent_share"]]:
        paragraphs.append(f"Against running every candidate in full, it took {', '.join(shares)}.")
    return paragraphs
