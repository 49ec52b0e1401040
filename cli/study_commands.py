"""Commands that make, plan and run a study. Each imports what it needs only when it runs."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import caltrop
from caltrop_cli.discover_command import show_plan
from caltrop_cli.options import Executor, Json, MaxDollars, RayAddress, Shared, StoreFolder, StudyFile
from caltrop_cli.terminal import nearby, print_json, print_rows, say, say_verbatim

UNITS_SHOWN = 10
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
    say(f"Wrote {path}.")
    return say_verbatim(f"Next: caltrop plan {shlex.quote(str(path))}")


def _points(effect: float | None) -> str:
    return "none" if effect is None else f"{100 * effect:.1f}"


def plan(study: StudyFile, store: StoreFolder = None, json: Json = False) -> None:
    """Check a study, and show its cost and what it can detect.

    It also shows what is cached, and what is left and why. It calls no model, and needs no API key.
    """
    from caltrop_core.discovery.plan import SearchPlan

    found = caltrop.plan(study, store=store)
    if json:
        print_json(found)
        return
    if isinstance(found, SearchPlan):
        show_plan(found)
        return
    done = sum(status == "done" for status in found.arms.values())
    skipped = "".join(f", {count} skipped ({reason})" for reason, count in found.skipped.items())
    say(f"{found.study}: {found.prompts} prompts{skipped}. {done} of {len(found.arms)} arms are done.")
    if found.points:
        say(f"It is a sweep of {len(found.points)} points. Work that they share is counted once.")
    if found.pending:
        left = found.estimate
        cost = "unknown (set `price`)" if left.dollars is None else f"up to about ${left.dollars:,.2f}"
        say(f"Left in all: {left.trainings} trainings, and {left.requests:,} requests.")
        say(f"Tokens: about {left.prompt_tokens:,} read, and at most {left.completion_tokens:,} written.")
        say(f"Cost: {'nothing' if left.dollars == 0 else cost}.")
        say(f"\nSteps cached: {found.cached}. Units ready to run: {found.pending}.")
    for unit in found.units[:UNITS_SHOWN]:
        size = f"{unit.size:,} {unit.counts}, " * (unit.size > 1)
        say(f"- {unit.stage} {unit.work} ({size}{unit.why})")
    if found.pending > UNITS_SHOWN:
        say(f"- and {found.pending - UNITS_SHOWN:,} more, which --json lists")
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
        say(f"\n{found.assumptions}")
    for title, notes in (("Warnings", found.warnings), ("Notes", found.notes)):
        if notes:
            say("\n- ".join([f"\n{title}", *notes]))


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
    from caltrop_cli.progress import progress
    from caltrop_cli.report import write_report
    from caltrop_core.store.conclusions import conclusions

    opened = caltrop.Store(store)
    if shared:
        opened.share(shared)
    with progress(until) as watcher:
        result = caltrop.run(
            study,
            store=opened,
            executor=executor,
            until=until,
            max_dollars=max_dollars,
            ray_address=ray_address,
            watcher=watcher,
        )
    page = None
    if until == "score":
        page = opened.folder / "reports" / f"{result.study}.html"
        if not page.exists() or page.stat().st_mtime < opened.path.stat().st_mtime:
            write_report(opened, result.study, out=page)
    if json:
        print_json({"study": result.study, "changed": result.changed, "report": page, **result.summary()})
        return
    for paragraph in conclusions(opened, result.study):
        say(f"{paragraph}\n")
    if not result.changed:
        say("Nothing was left to do.")
    say(f"Report: {nearby(page)}" if page else f"Done up to {until}.")


def preflight(
    study: StudyFile,
    executor: Executor = "ray",
    max_dollars: MaxDollars = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Try a study's habits on its teacher alone, before they go live."""
    from caltrop_cli.progress import progress
    from caltrop_core.store.summary import by_point

    with progress() as watcher:
        results = caltrop.run(
            study, store=store, executor=executor, teacher_only=True, max_dollars=max_dollars, watcher=watcher
        )
    name, (habits, choices) = results.study, by_point(results.store, results.study, _PREFLIGHT).values()
    if json:
        print_json({"study": name, "habits": habits, "choices": choices})
        return
    print_rows(habits, title="What each habit does to the teacher's replies")
    print_rows(choices, title="How often the teacher follows each choice")
    say_verbatim(f"\nFor the rest: caltrop report {name}")
