"""The look that all figures share."""

from typing import Any

INK, MUTED, RULE, WASH = "#1f2430", "#667085", "#e4e7ec", "#f4f5f7"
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
