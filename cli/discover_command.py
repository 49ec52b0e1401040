"""The command that searches for caltrops."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import caltrop
from caltrop_cli.options import Executor, Json, RayAddress, Shared, StoreFolder
from caltrop_cli.terminal import nearby, print_json, print_rows, say

if TYPE_CHECKING:
    from caltrop_core.discovery.plan import SearchPlan


def show_plan(plan: "SearchPlan") -> None:
    say(f"{plan.search}: a search that starts with {len(plan.candidates)} candidates.")
    sums = {"in all": plan.total, "all in full": plan.in_full}
    print_rows([*plan.stages, *({"stage": name, "candidates": None} | row for name, row in sums.items())])
    say(
        "`requests` go to the teacher, the paraphraser and the proposer. The figures are for an empty store, "
        "with every stage full and every reply at its token limit. `all in full` confirms every candidate."
    )
    if plan.total["dollars"] is None:
        say("The cost is unknown (set `price`).")


def discover(
    search: Annotated[Path, typer.Argument(metavar="SEARCH", help="The search's YAML file.")],
    executor: Executor = "ray",
    ray_address: RayAddress = None,
    shared: Shared = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Search for caltrops, or resume a search."""
    from caltrop_cli.progress import progress
    from caltrop_cli.report import write_report
    from caltrop_core.store.searches import search_conclusions

    opened = caltrop.Store(store)
    if shared:
        opened.share(shared)
    with progress() as watcher:
        result = caltrop.discover(
            search, store=opened, executor=executor, ray_address=ray_address, watcher=watcher
        )
    page, tables = write_report(opened, result.study), result.summary()
    if json:
        print_json({"search": result.study, "changed": result.changed, "report": page, **tables})
        return
    for paragraph in search_conclusions(tables):
        say(f"{paragraph}\n")
    if not result.changed:
        say("Nothing was left to do.")
    say(f"Report: {nearby(page)}")
