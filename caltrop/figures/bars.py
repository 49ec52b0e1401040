"""Draws a chart as a table of bars: a row for each label, and a column for each panel."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from caltrop.figures.charts import Chart, Line
from caltrop.figures.style import ACCENT, BASELINE, INK, MUTED, RULE, WASH, WIDTH, short

# In inches. One axes holds everything, which is many times quicker than laying out one for each panel.
_MARGIN, _LABELS, _FIGURES, _ROW, _HEADING, _AXIS, _LEGEND = 0.15, 1.75, 0.78, 0.31, 0.56, 0.36, 0.35
_TITLE, _MOST_COLUMNS = 0.5, 5
_DOT: dict[str, Any] = {"marker": "o", "markerfacecolor": "white", "color": INK, "linestyle": "none"}
_RULE: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (3, 2))}
Band = tuple[str, dict[str, list[Line]], dict[str, bool]]


def _bands(chart: Chart) -> Iterator[Band]:
    """Panels that stand side by side, and whether each of their labels is a baseline's."""
    for title, panels in chart.blocks.items():
        for start in range(0, len(panels), _MOST_COLUMNS):
            band = dict(list(panels.items())[start : start + _MOST_COLUMNS])
            fullest_first = sorted(band.values(), key=len, reverse=True)
            yield title, band, {line.label: line.is_baseline for lines in fullest_first for line in lines}


def _line(axes: Axes, chart: Chart, line: Line, left: float, width: float, top: float) -> None:
    def x(value: float) -> float:
        return left + width * chart.place(value)

    each = min(0.15, (_ROW - 0.07) / len(line.bars))
    for place, bar in enumerate(line.bars):
        y = top + _ROW / 2 + each * (place - (len(line.bars) - 1) / 2)
        size, colour = (x(bar.value) - x(0), 0.85 * each), BASELINE if line.is_baseline else ACCENT
        axes.add_artist(Rectangle((x(0), y - size[1] / 2), *size, facecolor=colour, zorder=2))
        if bar.low is not None and bar.high is not None:
            axes.add_artist(Line2D([x(bar.low), x(bar.high)], [y, y], color=INK, linewidth=0.8, zorder=3))
        if bar.dot is not None:
            axes.add_artist(Line2D([x(bar.dot)], [y], markersize=min(4.5, 45 * each), zorder=4, **_DOT))
    right = left + width + 0.07
    axes.text(right, top + _ROW * (0.32 if line.remark else 0.52), line.figure, va="center", fontsize=9)
    axes.text(right, top + _ROW * 0.76, line.remark, va="center", fontsize=7.5, color=MUTED)


def _band(axes: Axes, chart: Chart, band: Band, top: float, start: float, column: float) -> None:
    title, panels, labels = band
    tops = {label: top + _HEADING + _ROW * place for place, label in enumerate(labels)}
    first, bottom, width = top + _HEADING, top + _HEADING + _ROW * len(labels), column - _FIGURES - 0.1
    axes.text(_MARGIN, top + 0.2, short(title, 90), fontsize=10.5, fontweight="bold")
    for label, is_baseline in labels.items():
        axes.text(_MARGIN + 0.05, tops[label] + _ROW / 2, short(label, 56), va="center", fontsize=9)
        if is_baseline:
            size = (start + column * len(panels) - _MARGIN, _ROW)
            axes.add_artist(Rectangle((_MARGIN, tops[label]), *size, facecolor=WASH, zorder=0))
    for place, (name, lines) in enumerate(panels.items()):
        left = start + column * place
        axes.text(left, first - 0.08, short(name, int(column * 13.5)), fontsize=8.5)
        for tick, text in chart.ticks.items():
            x = left + width * chart.place(tick)
            axes.add_artist(
                Line2D([x, x], [first, bottom], color=RULE if tick else MUTED, linewidth=0.7, zorder=1)
            )
            axes.text(x, bottom + 0.04, text, ha="center", va="top", fontsize=7.5, color=MUTED)
        if chart.rule is not None:
            axes.add_artist(
                Line2D([left + width * chart.place(chart.rule)] * 2, [first, bottom], zorder=3, **_RULE)
            )
        for line in lines:
            _line(axes, chart, line, left, width, tops[line.label])


def bars(chart: Chart) -> Figure:
    bands = list(_bands(chart))
    heights = [_HEADING + _ROW * len(labels) + _AXIS for _, _, labels in bands]
    longest = max(len(short(label, 56)) for _, _, labels in bands for label in labels)
    start, height = _MARGIN + max(_LABELS, 0.072 * longest + 0.2), _TITLE + sum(heights) + _LEGEND
    column = (WIDTH - start) / max(len(panels) for _, panels, _ in bands)
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    axes.text(_MARGIN, 0.32, chart.title, fontsize=13, fontweight="bold")
    for place, band in enumerate(bands):
        _band(axes, chart, band, _TITLE + sum(heights[:place]), start, column)
    samples = {
        "bar": Patch(color=ACCENT),
        "baseline": Patch(color=BASELINE),
        "dot": Line2D([], [], markersize=4.5, **_DOT),
        "rule": Line2D([], [], **_RULE),
        "interval": Line2D([], [], color=INK, linewidth=0.8),
        "seeds": Patch(facecolor=ACCENT, edgecolor="white", hatch="----", linewidth=0),
    }
    keys = chart.keys
    style: dict[str, Any] = {"loc": "lower center", "ncols": len(keys), "frameon": False, "fontsize": 8.5}
    figure.legend([samples[kind] for kind in keys], list(keys.values()), **style)
    return figure
