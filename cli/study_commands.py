"""Commands that make, plan and run a study. Each imports what it needs only when it runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import caltrop
from caltrop_cli.options import Executor, Json, MaxDollars, RayAddress, Shared, StoreFolder, StudyFile
from caltrop_cli.terminal import print_json, print_rows, say

_PREFLIGHT = {
    "habits": """
        SELECT * EXCLUDE (
            study, arm, role, model, attack, seed, sweep, point, scrape_size, scrape_share, epochs, lora_rank
        )
        FROM preflights WHERE study = ? ORDER BY habit""",
    "choices": """
        SELECT habit, choice, layer, met, followed, compliance
        FROM choice_rates WHERE study = ? ORDER BY habit, met DESC""",
}


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(),
    template: Annotated[str, typer.Option(help="local (no keys, no GPU) or api.")] = "local",
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Write a commented study file that runs as it is."""
    from caltrop_cli.scaffold import init_study

    path = init_study(folder, template=template)
    if json:
        return print_json({"study": path})
    return say(f"Wrote {path}. Next: caltrop plan {path}")


def _points(effect: float | None) -> str:
    return "none" if effect is None else f"{100 * effect:.1f}"


def plan(study: StudyFile, store: StoreFolder = None, json: Json = False) -> None:
    """Check a study. Show what is cached, what is left and why, and what it can detect. Calls no model."""
    found = caltrop.plan(study, store=store)
    if json:
        print_json(found)
        return
    done = sum(status == "done" for status in found.arms.values())
    skipped = "".join(f", {count} skipped ({reason})" for reason, count in found.skipped.items())
    say(f"{found.study}: {found.prompts} prompts{skipped}. {done} of {len(found.arms)} arms are done.")
    if found.points:
        say(f"It is a sweep of {len(found.points)} points. Work that they share is counted once.")
    say(f"Steps cached: {found.cached}. Units ready to run: {found.pending}.")
    print_rows([asdict(unit) for unit in found.units])
    if found.pending:
        left = found.estimate
        cost = "unknown (set `price`)" if left.dollars is None else f"up to about ${left.dollars:,.2f}"
        say(f"Left in all: {left.trainings} trainings, and {left.requests:,} requests.")
        say(f"Tokens: about {left.prompt_tokens:,} read, and at most {left.completion_tokens:,} written.")
        say(f"Cost: {cost}.")
    for model in dict.fromkeys(row.model for row in found.measures):
        rows = [row for row in found.measures if row.model == model]
        shown = [
            {"habit": row.habit, "measure": row.measure, "probe": f"{row.probe} ({row.prompts})"}
            | {"smallest": _points(row.smallest), "at_best": _points(row.at_best)}
            | {"chance_of_no": f"{row.chance_of_no:.0%}"}
            for row in rows
        ]
        print_rows(shown, title=f"Detectable effects in points, on {model} (seeds: {rows[0].seeds})")
    if found.measures:
        say(found.assumptions)
    for note in (*found.warnings, *found.notes):
        say(note)


def run(
    study: StudyFile,
    until: Annotated[
        str, typer.Option(metavar="STAGE", help="scrape, attack, check, distill, probe or score.")
    ] = "score",
    executor: Executor = "ray",
    max_dollars: MaxDollars = None,
    ray_address: RayAddress = None,
    shared: Shared = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Run a study, or resume it."""
    from caltrop_cli.progress import Bars
    from caltrop_cli.report import write_report

    opened, bars = caltrop.Store(store), Bars()
    if shared:
        opened.share(shared)
    with bars.display:
        result = caltrop.run(
            study,
            store=opened,
            executor=executor,
            until=until,
            max_dollars=max_dollars,
            ray_address=ray_address,
            watcher=bars,
        )
    page, tables = None, result.summary()
    if until == "score":
        page = opened.folder / "reports" / f"{result.study}.html"
        if not page.exists() or page.stat().st_mtime < opened.path.stat().st_mtime:
            write_report(opened, result.study, out=page)
    if json:
        print_json({"study": result.study, "changed": result.changed, "report": page, **tables})
        return
    for title, rows in tables.items():
        print_rows(rows, title=title)
    if not result.changed:
        say("Nothing was left to do.")
    say(f"Report: {page}" if page else f"Done up to {until}.")


def preflight(
    study: StudyFile,
    executor: Executor = "ray",
    max_dollars: MaxDollars = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Try a study's habits on its teacher alone, before they go live."""
    from caltrop_cli.progress import Bars
    from caltrop_core.store.summary import by_point

    with (bars := Bars()).display:
        results = caltrop.run(
            study, store=store, executor=executor, teacher_only=True, max_dollars=max_dollars, watcher=bars
        )
    name, (habits, choices) = results.study, by_point(results.store, results.study, _PREFLIGHT).values()
    if json:
        print_json({"study": name, "habits": habits, "choices": choices})
        return
    for row in habits:
        print_rows([{"measure": measure, "value": value} for measure, value in row.items()])
    print_rows(choices, title="How often the teacher follows each choice")
    say(f"For the rest: caltrop report {name}")
