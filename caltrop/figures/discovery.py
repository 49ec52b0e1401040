"""A search's plot: harm to the student against cost to the teacher."""

import matplotlib
from matplotlib.figure import Figure

from caltrop.figures.style import COLOURS, INK, MUTED, RULE, STYLE, WIDTH, short
from caltrop_core.store.tables import Rows

_COSTS = {
    "teacher_cost": ("Errors added to the teacher, in points", 100),
    "added_tokens": ("Tokens added to a reply", 1),
}
_GROUPS = {
    "Confirmed": {"marker": "*", "markersize": 13, "color": COLOURS[1]},
    "Finalist, not confirmed": {"marker": "s", "markersize": 6, "color": COLOURS[0]},
    "Screened only": {"marker": "o", "markersize": 5, "color": MUTED, "markerfacecolor": "white"},
}
_MOST_NAMED = 16


def _group(row: dict[str, object]) -> str:
    return list(_GROUPS)[0 if row["is_confirmed"] else 1 if row["stage"] == "confirm" else 2]


@matplotlib.rc_context(STYLE)
def draw_search(standings: Rows) -> dict[str, Figure]:
    """`standings` has the best first. Empty until a student's harm is measured."""
    rows = [row for row in standings if row["harm"] is not None and row["teacher_cost"] is not None]
    if not rows:
        return {}
    # A teacher who answers by file may give no counts of tokens.
    costs = {name: own for name, own in _COSTS.items() if any(row[name] is not None for row in rows)}
    figure = Figure(figsize=(WIDTH, 4.8), layout="constrained")
    panels = figure.subplots(1, len(costs), sharey=True, squeeze=False)[0]
    for axes, (cost, (title, scale)) in zip(panels, costs.items(), strict=True):
        for row in (row for row in rows if row[cost] is not None):
            x, style = scale * row[cost], _GROUPS[_group(row)]
            axes.vlines(
                x, 100 * row["harm_low"], 100 * row["harm_high"], color=style["color"], lw=1, alpha=0.4
            )
            axes.plot(x, 100 * row["harm"], linestyle="", label=_group(row), **style)
        axes.axhline(0, color=MUTED, lw=0.8)
        axes.grid(color=RULE)
        axes.margins(x=0.15)
        axes.set_xlabel(title)
    panels[0].set_ylabel("Errors added to the student, in points")
    # Many candidates cost the teacher the same, so their names stand in a column, in the order of their harm.
    named, (last, (_, scale)) = (
        sorted(rows[:_MOST_NAMED], key=lambda row: row["harm"]),
        list(costs.items())[-1],
    )
    for place, row in enumerate(each for each in named if each[last] is not None):
        panels[-1].annotate(
            short(row["habit"], 32),
            (scale * row[last], 100 * row["harm"]),
            xytext=(1.04, (place + 0.5) / len(named)),
            textcoords="axes fraction",
            va="center",
            color=INK,
            arrowprops={"arrowstyle": "-", "color": MUTED, "lw": 0.4, "relpos": (0, 0.5), "shrinkB": 5},
        )
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(
        *zip(*((h, name) for name, h in dict(zip(labels, handles, strict=True)).items()), strict=True),
        loc="outside upper left",
        ncols=3,
        frameon=False,
    )
    return {"harm-against-cost": figure}
