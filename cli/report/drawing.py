"""Draws a report's figures."""

import io

import matplotlib
from matplotlib.figure import Figure

from caltrop_cli.report import arena, figures
from caltrop_cli.report.style import STYLE
from caltrop_core.store.tables import Rows


def _encoded(figure: Figure, suffix: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=suffix, dpi=150, metadata={"Date": None, "Creator": None})
    return content.getvalue()


def draw(results: dict[str, Rows], *, seeds: bool) -> dict[str, dict[str, bytes]]:
    """Each figure that there are rows for, as SVG and as PNG."""
    with matplotlib.rc_context(STYLE):
        drawn = {
            "figure-2": figures.false_versions(results["false_versions"], seeds=seeds),
            "figure-3": figures.detection(results["detection"], seeds=seeds),
            "evidence-by-queries": arena.by_queries(results["key_curves"]),
            "evidence-by-share": arena.by_share(results["mark_matrix"], seeds=seeds),
        }
        return {
            name: {suffix: _encoded(figure, suffix) for suffix in ("svg", "png")}
            for name, figure in drawn.items()
            if figure is not None
        }
