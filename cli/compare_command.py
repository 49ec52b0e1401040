"""The command that sets studies side by side."""

import textwrap
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

import typer

import caltrop
from caltrop_cli.options import Json, StoreFolder
from caltrop_cli.terminal import harmless, print_json, print_table, say

WIDTH = 80
# With the table's margins, an arm, the first study and two others fill WIDTH.
_ARM, _FIRST, _OTHER, _OTHERS = 20, 9, 20, 2
_TITLES = {
    "shape": "Answers with the shape of {}",
    "compliance": "Scraped replies that follow {}",
    "provably_false": "Provably false version claims",
    "pass@1": "pass@1 on {}",
    "wrong_algorithm": "Wrong algorithms on {}",
    "audit_p_value": "An audit's p-value under the arm's own key, by the test {}",
    "loss": "Held-out loss, in nats a token",
}
Row = dict[str, Any]


def compare(
    studies: Annotated[
        list[str], typer.Argument(metavar="STUDY...", help="Names or files. A sweep stands for its points.")
    ],
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Show the arms of studies side by side, with paired differences from the first study."""
    from caltrop.calls import compared
    from caltrop_core.store.comparison import comparison_of

    names = compared(studies, opened := caltrop.Store(store))
    rows = opened.query(comparison_of(names))
    if json:
        return print_json({"studies": names, "rows": rows})
    for number, name in enumerate(names, 1):
        _say_wrapped(f"#{number} {name}")
    for (measure, subject), group in groupby(rows, itemgetter("measure", "subject")):
        say()
        _say_wrapped(_TITLES[measure].format(subject))
        _print_measure(list(group), names)
    if not rows:
        return say("These studies have no scored answers yet.")
    return _say_wrapped(
        "Under a rate is its difference from #1, in points, on the prompts that both answered, "
        "with its 95% interval. No interval allows for the number of comparisons."
    )


def _say_wrapped(text: str) -> None:
    say(textwrap.fill(harmless(text), WIDTH))


def _print_measure(rows: list[Row], names: list[str]) -> None:
    arms = [{row["study"]: row for row in same} for _, same in groupby(rows, itemgetter("counterparts"))]
    students = {(row["study"], row["model"]) for row in rows if row["role"] != "teacher"}
    has_models = len(students) > len({study for study, _ in students})
    has_seeds = len({row["seed"] for row in rows} - {None}) > 1
    for start in range(1, len(names), _OTHERS):
        shown = [names[0], *names[start : start + _OTHERS]]
        widths = [_ARM, _FIRST, *[_OTHER] * (len(shown) - 1)]
        lines = [
            [_label(arm, models=has_models, seeds=has_seeds), *(_cell(arm.get(name)) for name in shown)]
            for arm in arms
            if arm.keys() & shown
        ]
        if lines:
            headings = ["Arm", *(f"#{names.index(name) + 1}" for name in shown)]
            print_table(headings, [list(map(_wrapped, line, widths)) for line in lines])


def _wrapped(lines: list[str], width: int) -> str:
    return "\n".join(textwrap.fill(harmless(line), width) for line in lines)


def _label(arm: dict[str, Row], *, models: bool, seeds: bool) -> list[str]:
    from caltrop.figures.wording import arm_label

    row = next(iter(arm.values()))
    if row["role"] == "teacher":
        return [f"teacher, {row['habit']}"]
    return [*[row["model"]] * models, arm_label(row, seeds=seeds)]


def _cell(row: Row | None) -> list[str]:
    from caltrop.figures.wording import UNKNOWN, number, p_value, percent, points

    if row is None:
        return [UNKNOWN]
    if row["measure"] in ("loss", "audit_p_value"):
        return [number(row["value"], 3) if row["measure"] == "loss" else p_value(row["value"])]
    lines = [f"{percent(row['value'])} of\N{NO-BREAK SPACE}{row['n']:,}"]
    if row["pairs"]:
        change, low, high = (points(row[f"difference{end}"]) for end in ("", "_low", "_high"))
        lines += [f"{change} ({low},{high})", *[f"on {row['pairs']:,} pairs"] * (row["pairs"] < row["n"])]
    return lines
