"""Draws a report's figures."""

import io

import matplotlib
from matplotlib.figure import Figure

from caltrop.figures import arena, paper
from caltrop.figures.style import STYLE
from caltrop_core.store.tables import Rows


def has_seeds(results: dict[str, Rows]) -> bool:
    return len({arm["seed"] for arm in results["arms"]} - {None}) > 1


@matplotlib.rc_context(STYLE)
def encoded(figure: Figure, suffix: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=suffix, dpi=150, metadata={"Date": None, "Creator": None})
    return content.getvalue()


@matplotlib.rc_context(STYLE)
def draw(results: dict[str, Rows]) -> dict[str, Figure]:
    """Each figure that there are rows for."""
    seeds = has_seeds(results)
    drawn = {
        "figure-2": paper.false_versions(results["false_versions"], seeds=seeds),
        "figure-3": paper.detection(results["detection"], seeds=seeds),
        "evidence-by-queries": arena.by_queries(results["key_curves"]),
        "evidence-by-rows": arena.by_rows(results["evidence_by_rows"], seeds=seeds),
        "evidence-by-share": arena.by_share(results["mark_matrix"], seeds=seeds),
    }
    return {name: figure for name, figure in drawn.items() if figure is not None}
