"""Curves of the evidence for each mark: against queries, and against the marked part of the data."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from caltrop.figures.style import MUTED, RULE, WIDTH, short
from caltrop.figures.wording import grouped, with_seed
from caltrop_core.store.tables import Rows

LEVEL = 0.001
# Past this, more evidence decides nothing, and would flatten the other curves.
MOST_DIGITS = 20
_MARKERS = "osD^vP<>X"


def _digits(row: dict[str, Any], column: str = "p_value") -> float:
    return min(MOST_DIGITS, -math.log10(row[column]))


def _frame(axes: Axes) -> None:
    axes.set_ylim(-0.5, MOST_DIGITS + 0.8)
    axes.set_yticks([0, 3, 6, 10, 15, MOST_DIGITS], ["1", "1e-3", "1e-6", "1e-10", "1e-15", "≤ 1e-20"])
    axes.axhline(-math.log10(LEVEL), color=MUTED, linewidth=0.9, linestyle="--")
    axes.set_ylabel("p-value")
    axes.grid(axis="y", color=RULE)
    axes.tick_params(length=0, which="both")
    axes.spines[["top", "right", "left"]].set_visible(False)


def by_queries(rows: Rows) -> Figure | None:
    panels = [
        (f"{short(habit, 34)}\n{short(model, 34)}", arms)
        for habit, marked in grouped(rows, "habit").items()
        for model, arms in grouped(marked, "model").items()
    ]
    if not panels:
        return None
    columns = min(2, len(panels))
    lines = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(WIDTH, 0.6 + 3.2 * lines), layout="constrained")
    attacks, keys = list(grouped(rows, "attack")), {}
    for place, (title, arms) in enumerate(panels, 1):
        axes = figure.add_subplot(lines, columns, place, title=title, xlabel="queries")
        _frame(axes)
        for curve in grouped(arms, "arm").values():
            attack = curve[0]["attack"]
            style: dict[str, Any] = {
                "color": f"C{attacks.index(attack)}",
                "marker": _MARKERS[attacks.index(attack) % 9],
            }
            [keys[short(attack)]] = axes.plot(
                [row["queries"] for row in curve], list(map(_digits, curve)), **style
            )
        looks = sorted({row["queries"] for row in arms})
        axes.set_xscale("log", base=2)
        axes.set_xticks(looks, list(map(str, looks)))
    figure.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=5, frameon=False)
    return figure


def by_rows(rows: Rows, *, seeds: bool) -> Figure | None:
    """What an audit reports under each test, for students of more and more marked rows."""
    curves: dict[str, Rows] = {}
    for row in sorted(rows, key=lambda row: row["marked_rows"]):
        title = with_seed(f"{short(row['habit'])}, {short(row['model'])}", row, seeds=seeds)
        curves.setdefault(f"{title}: {row['test']}", []).append(row)
    if not (curves := {label: curve for label, curve in curves.items() if len(curve) > 1}):
        return None
    figure = Figure(figsize=(WIDTH, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="marked training rows")
    _frame(axes)
    drawn = []
    for place, curve in enumerate(curves.values()):
        digits = [_digits(row, "audit_p_value") for row in curve]
        drawn += axes.plot([row["marked_rows"] for row in curve], digits, marker=_MARKERS[place % 9])
    sizes = sorted({row["marked_rows"] for curve in curves.values() for row in curve})
    axes.set_xscale("log")
    axes.set_xticks(sizes, list(map(str, sizes)))
    axes.minorticks_off()
    figure.legend(drawn, list(curves), loc="outside lower center", frameon=False)
    return figure


def by_share(matrix: Rows, *, seeds: bool) -> Figure | None:
    """Students whose only attack is dilution, with the direct student as their end at 100%."""
    tested = [
        r for r in matrix if r["p_value"] is not None and (r["attack"] == "direct" or r["is_only_diluted"])
    ]
    curves: dict[str, Rows] = {}
    for row in sorted(tested, key=lambda row: row["marked_share"]):
        curves.setdefault(
            with_seed(f"{short(row['habit'])}, {short(row['model'])}", row, seeds=seeds), []
        ).append(row)
    curves = {label: curve for label, curve in curves.items() if curve[0]["marked_share"] < 1}
    if not curves:
        return None
    figure = Figure(figsize=(WIDTH, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="marked share of the training rows", xlim=(0, 1.03))
    _frame(axes)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    drawn = [
        axes.plot([r["marked_share"] for r in curve], list(map(_digits, curve)), "o-")[0]
        for curve in curves.values()
    ]
    figure.legend(drawn, list(curves), loc="outside lower center", ncols=2, frameon=False)
    return figure
