"""Curves of the evidence for each mark: against queries, and against the marked part of the data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from caltrop.figures import wording
from caltrop.figures.charts import MOST_DIGITS, Row, Topic, digits
from caltrop.figures.style import COLOURS, MUTED, RULE, WIDTH, short
from caltrop.figures.wording import grouped
from caltrop_core.store.conclusions import model_namer
from caltrop_core.store.tables import Rows

LEVEL = 0.001
# At this width, in inches, the text can be read on a phone.
_NARROW = 4.2
# The lengths share no factor, so that no two curves look alike even in grey.
_MARKERS, _DASHES = "osD^vPX", ["-", "--", ":"]


@dataclass(frozen=True)
class Curves:
    title: str
    caption: str
    x: str
    y: str
    axis: str
    # The rows of each curve, by the title of its panel and then by its label.
    panels: dict[str, dict[str, Rows]]

    @property
    def topics(self) -> dict[str, dict[str, Topic]]:
        """The arms behind each panel, by their attacks."""
        return {
            title: {r["attack"]: Topic.of(r, "key", r["habit"]) for rows in curves.values() for r in rows}
            for title, curves in self.panels.items()
        }


def _panels(rows: Rows, x: str, label: Callable[[Row], str], *, seeds: bool) -> dict[str, dict[str, Rows]]:
    """A curve needs two points."""
    labelled = [row | {"label": wording.with_seed(label(row), row, seeds=seeds)} for row in rows]
    panels, model = {}, model_namer(row["model"] for row in rows)
    for own in grouped(labelled, "habit", "model", "study").values():
        curves = {name: sorted(each, key=lambda r: r[x]) for name, each in grouped(own, "label").items()}
        if curves := {name: each for name, each in curves.items() if each[0][x] != each[-1][x]}:
            panels[wording.at_point(f"{own[0]['habit']} on {model(own[0]['model'])}", own[0])] = curves
    return panels


def curves(rows: dict[str, Rows], *, seeds: bool) -> Iterator[tuple[str, Curves]]:
    """Each set that there are rows for, with its name."""
    # The direct student is dilution's end at 100%.
    diluted = [
        row
        for row in rows["mark_matrix"]
        if row["p_value"] is not None and (row["attack"] == "direct" or row["is_only_diluted"])
    ]
    one_look = "Each point is one look at sampled answers, before an audit allows for taking several."
    every = {
        "evidence-by-queries": Curves(
            "Evidence against the number of queries",
            one_look,
            *("queries", "p_value", "queries"),
            _panels(rows["key_curves"], "queries", lambda row: row["attack"], seeds=seeds),
        ),
        "evidence-by-rows": Curves(
            "Evidence against the marked rows that a student learned",
            "What an audit reports under each of its tests.",
            *("marked_rows", "audit_p_value", "marked training rows"),
            _panels(rows["evidence_by_rows"], "marked_rows", lambda row: row["test"], seeds=seeds),
        ),
        "evidence-by-share": Curves(
            "Evidence against the marked share of the training data",
            one_look,
            *("marked_share", "p_value", "marked share of the training rows"),
            _panels(diluted, "marked_share", lambda _: "sampled", seeds=seeds),
        ),
    }
    return ((name, each) for name, each in every.items() if each.panels)


def plot(curves: Curves, *, narrow: bool = False) -> Figure:
    labels = list(dict.fromkeys(label for panel in curves.panels.values() for label in panel))
    columns, across = (1, 2) if narrow else (min(2, len(curves.panels)), 5)
    lines = math.ceil(len(curves.panels) / columns)
    height = 0.3 + (2.7 if narrow else 3.4) * lines + 0.2 * math.ceil(len(labels) / across)
    figure, drawn = Figure(figsize=(_NARROW if narrow else WIDTH, height), layout="constrained"), {}
    for place, (title, panel) in enumerate(curves.panels.items(), 1):
        axes = figure.add_subplot(lines, columns, place, xlabel=curves.axis, ylabel="p-value")
        axes.set_title(
            "\non ".join(short(part, 36) for part in title.rsplit(" on ", 1)) if narrow else short(title, 54)
        )
        axes.set_ylim(-0.5, MOST_DIGITS + 0.8)
        axes.set_yticks([0, 3, 6, 10, 15, MOST_DIGITS], ["1", "1e-3", "1e-6", "1e-10", "1e-15", "≤ 1e-20"])
        axes.axhline(digits(LEVEL), color=MUTED, linewidth=0.9, linestyle="--")
        axes.grid(axis="y", color=RULE)
        axes.tick_params(length=0, which="both")
        axes.spines[["top", "right", "left"]].set_visible(False)
        for label, rows in panel.items():
            n = labels.index(label)
            style: dict[str, Any] = {"marker": _MARKERS[n % 7], "linestyle": _DASHES[n % 3]}
            x, y = [row[curves.x] for row in rows], [digits(row[curves.y]) for row in rows]
            [drawn[label]] = axes.plot(x, y, color=COLOURS[n % len(COLOURS)], markersize=5, **style)
        if curves.x == "marked_share":
            axes.set_xlim(0, 1.03)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        else:
            ticks = sorted({row[curves.x] for rows in panel.values() for row in rows})
            axes.set_xscale("log")
            axes.set_xticks(ticks, list(map(str, ticks)))
            axes.minorticks_off()
    names = [short(label, 22) for label in drawn]
    figure.legend(
        list(drawn.values()), names, loc="outside lower center", ncols=across, frameon=False, fontsize=9
    )
    return figure
