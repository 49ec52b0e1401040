"""Draws a report's figures."""

import io

import matplotlib
from matplotlib.figure import Figure

from caltrop.figures.bars import bars
from caltrop.figures.charts import charts
from caltrop.figures.curves import Curves, curves, plot
from caltrop.figures.style import STYLE
from caltrop_core.store.tables import Rows

# A long sweep's figure is drawn more coarsely.
_MOST_PIXELS = 12_000


def has_seeds(results: dict[str, Rows]) -> bool:
    return len({arm["seed"] for arm in results["arms"]} - {None}) > 1


@matplotlib.rc_context(STYLE)
def encoded(figure: Figure, suffix: str) -> bytes:
    content, dpi = io.BytesIO(), min(150, _MOST_PIXELS / figure.get_figheight())
    figure.savefig(content, format=suffix, dpi=dpi, metadata={"Date": None, "Creator": None})
    return content.getvalue()


@matplotlib.rc_context(STYLE)
def draw(results: dict[str, Rows]) -> dict[str, Figure]:
    """Each figure that there are rows for."""
    drawn = {name: bars(chart) for name, chart in charts(results)}
    return drawn | {name: plot(each) for name, each in curves(results, seeds=has_seeds(results))}


@matplotlib.rc_context(STYLE)
def for_a_phone(each: Curves) -> Figure:
    return plot(each, narrow=True)
