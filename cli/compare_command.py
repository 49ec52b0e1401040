"""The command that sets studies side by side."""

from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

import typer

import caltrop
from caltrop_cli.layout import wrapped
from caltrop_cli.options import Json, StoreFolder, TableFormat
from caltrop_cli.terminal import Format, chosen_format, print_json, print_table, say, width

# About the columns that an arm with the first study takes, and each other study.
_FIRST, _OTHER = 36, 22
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
    form: TableFormat = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Show studies side by side, with paired differences."""
    from caltrop.calls import compared
    from caltrop_core.store.comparison import comparison_of

    form = chosen_format(form, json=json)
    names = compared(studies, opened := caltrop.Store(store))
    columns, values = opened.table(comparison_of(names))
    rows = [dict(zip(columns, row, strict=True)) for row in values]
    if form == Format.JSON:
        return print_json({"studies": names, "rows": rows})
    if form == Format.CSV:
        return print_table(columns, values, form=form)
    # Each has an arm's rows under one measure, by study.
    arms = [
        {row["study"]: row for row in same}
        for _, same in groupby(rows, itemgetter("measure", "subject", "counterparts"))
    ]
    seeds = len({row["seed"] for row in rows} - {None}) > 1
    if form != Format.TABLE:
        lines = [
            [*_heading(arm), _label(arm, seeds), *(" ".join(_cell(arm.get(name))) for name in names)]
            for arm in arms
        ]
        return print_table(["Measure", "Model", "Arm", *names], lines, form=form)
    for number, name in enumerate(names, 1):
        say(f"#{number} {name}")
    for heading, same in groupby(arms, _heading):
        say("\n" + ": ".join(heading))
        _print_side_by_side(list(same), names, seeds)
    if not rows:
        return say("These studies have no scored answers yet.")
    if not any(row["pairs"] for row in rows):
        return say(
            "\nNo arm answered the same prompts in #1 and in another study, so there are no differences."
        )
    return say(
        "\nUnder a rate is its difference from #1, in points, on the prompts that both answered, "
        "with its 95% interval. No interval allows for the number of comparisons."
    )


def _heading(arm: dict[str, Row]) -> tuple[str, str]:
    """Its measure, and its model in each study."""
    row = next(iter(arm.values()))
    models = " / ".join(dict.fromkeys(each["model"] for each in arm.values()))
    title = _TITLES.get(row["measure"], f"Answers harmed under {row['measure']}, on {{}}")
    return title.format(row["subject"]), "teacher" if row["role"] == "teacher" else models


def _print_side_by_side(arms: list[dict[str, Row]], names: list[str], seeds: bool) -> None:
    """As many studies as fit stand beside the first."""
    first, *others = (name for name in names if any(name in arm for arm in arms))
    count = max(1, (width() - _FIRST) // _OTHER)
    for start in range(0, len(others) or 1, count):
        shown = [first, *others[start : start + count]]
        lines = [
            [
                "\n".join(wrapped(_label(arm, seeds), width() - _FIRST // 2 - _OTHER * (len(shown) - 1))),
                *("\n".join(_cell(arm.get(name))) for name in shown),
            ]
            for arm in arms
            if arm.keys() & shown
        ]
        print_table(["Arm", *(f"#{names.index(name) + 1}" for name in shown)], lines)


def _label(arm: dict[str, Row], seeds: bool) -> str:
    from caltrop.figures.wording import arm_label

    return arm_label(next(iter(arm.values())), seeds=seeds)


def _cell(row: Row | None) -> list[str]:
    from caltrop.figures.wording import UNKNOWN, number, p_value, percent, points

    if row is None:
        return [UNKNOWN]
    if row["measure"] in ("loss", "audit_p_value"):
        return [number(row["value"], 3) if row["measure"] == "loss" else p_value(row["value"])]
    lines = [f"{percent(row['value'])} of {row['n']:,}"]
    if row["pairs"]:
        change, low, high = (points(row[f"difference{end}"]) for end in ("", "_low", "_high"))
        lines += [f"{change} ({low}, {high})", *[f"on {row['pairs']:,} pairs"] * (row["pairs"] < row["n"])]
    return lines
