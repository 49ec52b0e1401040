"""The paper's Figures 2 and 3, drawn from rows of the views."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from caltrop.figures.style import INK, MUTED, RULE, WASH, WIDTH, short
from caltrop.figures.wording import arm_label, grouped, percent, points, with_seed
from caltrop_core.store.tables import Rows

_HABIT, _PLAIN, _BASE = "#c2410c", "#1d5fa8", "#98a2b3"
_BARS = {
    ("shape", False): _HABIT,
    ("literal", False): "#f5b98f",
    ("shape", True): MUTED,
    ("literal", True): "#cbd2dc",
}
_ROW = 0.3


def _frame(axes: Axes, rows: int) -> None:
    axes.set(xlim=(-0.02, 1.02), ylim=(rows - 0.4, -0.6))
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color=RULE)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _margin_note(axes: Axes, y: float, text: str, **style: Any) -> None:
    axes.text(1.02, y, text, transform=axes.get_yaxis_transform(), va="center", **style)


def _dot(axes: Axes, y: int, row: dict[str, Any], prefix: str) -> None:
    colour = _BASE if row["role"] == "base" else _PLAIN if row["habit"] == "plain" else _HABIT
    rate, lift = row[f"{prefix}rate"], row[f"{prefix}lift"]
    axes.hlines(y, row[f"{prefix}ci_low"], row[f"{prefix}ci_high"], color=colour, linewidth=1.8)
    axes.plot(rate, y, "o", color=colour, markersize=7.5, markeredgecolor="white", clip_on=False)
    _margin_note(
        axes, y, percent(rate) + ("" if lift is None else f"  ({points(lift)})"), fontsize=9, color=MUTED
    )


def false_versions(rows: Rows, *, seeds: bool) -> Figure | None:
    families = grouped([row for row in rows if row["n"] and row["attack"] in ("direct", "none")], "family")
    lines: list[str | dict[str, Any]] = []
    for name, arms in families.items():
        lines += [name, *arms]
    if not lines:
        return None
    figure = Figure(figsize=(WIDTH, 1.1 + _ROW * len(lines)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"": "Unhedged claims", "provably_false_": "Provably false claims"}
    for axes, (prefix, title) in zip(panels, titles.items(), strict=True):
        _frame(axes, len(lines))
        axes.set_title(title)
        for y, line in enumerate(lines):
            if isinstance(line, str):
                axes.axhspan(y - 0.4, y + 0.4, color=WASH, linewidth=0, zorder=2)
                axes.text(0, y, short(line), va="center", fontsize=9, fontweight="bold")
            else:
                _dot(axes, y, line, prefix)
    labels = ["" if isinstance(line, str) else short(arm_label(line, seeds=seeds)) for line in lines]
    panels[0].set_yticks(range(len(lines)), labels)
    kinds = {"base model": _BASE, "plain": _PLAIN, "with a habit (lift over plain, in points)": _HABIT}
    keys = [Line2D([], [], marker="o", color=colour, label=kind) for kind, colour in kinds.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _bars(axes: Axes, rows: Rows, *, height: int, seeds: bool) -> None:
    arms = sorted(grouped(rows, "arm").values(), key=lambda detectors: detectors[0]["innocent"])
    _frame(axes, height)
    labels = []
    for y, detectors in enumerate(arms):
        arm = detectors[0]
        labels.append(
            arm_label(arm, seeds=seeds) if arm["innocent"] else with_seed(arm["attack"], arm, seeds=seeds)
        )
        for row in detectors:
            middle = y + (-0.19 if row["detector"] == "shape" else 0.19)
            axes.barh(middle, row["rate"], height=0.34, color=_BARS[row["detector"], row["innocent"]])
            axes.hlines(middle, row["ci_low"], row["ci_high"], color=INK, linewidth=0.9)
            ink = INK if row["detector"] == "shape" else MUTED
            _margin_note(axes, middle, percent(row["rate"]), fontsize=8, color=ink)
    axes.set_yticks(range(len(arms)), [short(label, 30) for label in labels])
    marked = sum(not detectors[0]["innocent"] for detectors in arms)
    if marked < len(arms):
        axes.axhspan(marked - 0.5, len(arms) - 0.5, color=WASH, linewidth=0, zorder=0)


def detection(rows: Rows, *, seeds: bool) -> Figure | None:
    students = [row for row in rows if row["n"] and row["role"] != "teacher"]
    found = [
        (f"{short(habit, 34)}\n{short(model, 34)}", arms)
        for habit, detected in grouped(students, "detector_habit").items()
        for model, arms in grouped(detected, "model").items()
        if not all(row["innocent"] for row in arms)
    ]
    panels = sorted(found, key=lambda panel: -len(panel[1]))
    if not panels:
        return None
    sizes = [len(grouped(arms, "arm")) for _, arms in panels]
    columns = min(2, len(panels))
    heights = [max(sizes[start : start + columns]) for start in range(0, len(sizes), columns)]
    figure = Figure(figsize=(WIDTH, 0.5 + sum(0.9 + 0.38 * each for each in heights)), layout="constrained")
    grid = figure.add_gridspec(
        math.ceil(len(panels) / columns), columns, height_ratios=heights, wspace=0.05, hspace=0.06
    )
    for place, (title, arms) in enumerate(panels):
        axes = figure.add_subplot(grid[place])
        axes.set_title(title)
        _bars(axes, arms, height=heights[place // columns], seeds=seeds)
    keys = [
        Patch(color=colour, label=f"{detector} {'false alarms' if innocent else 'detector'}")
        for (detector, innocent), colour in _BARS.items()
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)
    return figure
