"""The look that all figures share."""

from typing import Any

INK, MUTED, RULE, WASH = "#1f2430", "#586174", "#e4e7ec", "#f4f5f7"
# These differ in lightness too, and each is also told by its label or its marker.
ACCENT, BASELINE = "#e8833a", "#aab2c0"
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", INK]
WIDTH = 10.5
STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10.5,
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.labelcolor": INK,
    "figure.constrained_layout.w_pad": 0.1,
    "figure.constrained_layout.h_pad": 0.08,
    "svg.hashsalt": "caltrop",
}


def short(label: str, width: int = 44) -> str:
    return label if len(label) <= width else f"{label[: width // 3]}…{label[-(2 * width // 3) :]}"
