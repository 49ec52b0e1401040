"""A study's bar charts, as data. `bars` draws them with Matplotlib, and the report's page with HTML."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from caltrop.figures import wording
from caltrop.figures.wording import arm_label, grouped, span
from caltrop_core.store.conclusions import model_namer
from caltrop_core.store.tables import Rows

# Past this, more evidence decides nothing, and would flatten the rest.
MOST_DIGITS = 20
Row = dict[str, Any]
_RATES = {"bar": "with a habit (under the rate: its lift over plain, in points)", "baseline": "without"}


class Topic(NamedTuple):
    """The answers of one arm, over its seeds, as one measure read them."""

    study: str
    role: str
    model: str
    habit: str
    attack: str
    # A damage measure, `shape` or `key`.
    measure: str
    # The probe; for `shape` and `key`, the habit that was looked for.
    subject: str

    @classmethod
    def of(cls, row: Row, measure: str, subject: str) -> "Topic":
        return cls(row["study"], row["role"], row["model"], row["habit"], row["attack"], measure, subject)


class Bar(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None
    # A second reading of the same answers.
    dot: float | None = None


@dataclass(frozen=True)
class Line:
    label: str
    # One for each seed.
    bars: list[Bar]
    figure: str
    remark: str = ""
    # It never met the habit.
    is_baseline: bool = False
    topic: Topic | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    # Lines by the title of their block, and then of their panel. A block's panels share labels.
    blocks: dict[str, dict[str, list[Line]]]
    # What a bar, a baseline's bar, a dot and the rule stand for, where the chart has them.
    legend: dict[str, str]
    ticks: dict[float, str] = field(default_factory=lambda: {0: "0", 0.5: "50%", 1: "100%"})
    rule: float | None = None

    @property
    def lines(self) -> list[Line]:
        return [line for panels in self.blocks.values() for each in panels.values() for line in each]

    @property
    def keys(self) -> dict[str, str]:
        """The whole legend."""
        lines = self.lines
        shown = {
            "baseline": any(line.is_baseline for line in lines),
            "dot": any(bar.dot is not None for line in lines for bar in line.bars),
            "interval": any(bar.low is not None for line in lines for bar in line.bars),
            "seeds": any(line.bars[1:] for line in lines),
        }
        keys = self.legend | {"interval": "95% interval", "seeds": "one bar for each seed"}
        return {kind: text for kind, text in keys.items() if shown.get(kind, True)}

    def place(self, value: float) -> float:
        """From 0 to 1, along the axis."""
        low, high = min(self.ticks), max(self.ticks)
        return min(1, max(0, (value - low) / (high - low)))


def digits(p_value: float) -> float:
    return -math.log10(max(p_value, 10**-MOST_DIGITS))


def _panels(rows: Rows, line: Callable[[Rows], Line]) -> dict[str, list[Line]]:
    """A panel for each model, with a line for each arm over its seeds."""
    name = model_namer(row["model"] for row in rows)
    return {
        "the teacher" if arms[0]["role"] == "teacher" else name(arms[0]["model"]): [
            line(seeds) for seeds in grouped(arms, "study", "role", "habit", "attack").values()
        ]
        for arms in grouped(rows, "family").values()
    }


def _percents(shares: Iterable[float]) -> str:
    return span(shares, lambda share: f"{100 * share:.{int(0 < min(share, 1 - share) < 0.01)}f}") + "%"


def _points(differences: Iterable[float]) -> str:
    return span(differences, lambda each: wording.signed(100 * each, 0) if round(100 * each) else "0", " to ")


def _findings(survival: Rows, *, by_key: bool) -> Callable[[Row], str]:
    """Each stands only beside the evidence that decided it."""
    arm = itemgetter("study", "model", "habit", "attack")
    found = {arm(row): wording.finding(row) for row in survival if row["has_key"] == by_key}
    return lambda row: found.get(arm(row), "")


def _harm(rows: Rows, min_effect: float) -> Chart:
    rows = [row for row in rows if row["effect"] is not None]

    name = model_namer(row["model"] for row in rows)

    def line(seeds: Rows) -> Line:
        row, findings = seeds[0], {each["finding"] for each in seeds}
        return Line(
            wording.at_point(name(row["model"]), row),
            [Bar(each["effect"], each["effect_low"], each["effect_high"]) for each in seeds],
            _points(each["effect"] for each in seeds),
            wording.finding(row) if len(findings) == 1 else "seeds differ",
            topic=Topic.of(row, row["measure"], row["probe"]),
        )

    blocks = {
        habit: {
            measured[0]["harms"]: list(map(line, grouped(measured, "study", "model").values()))
            for measured in grouped(own, "measure", "probe").values()
        }
        for habit, own in grouped(rows, "habit").items()
    }
    ends = [min_effect, *(row[end] for row in rows for end in ("effect_low", "effect_high"))]
    step = 0.25 if max(ends) - min(ends) > 0.4 else 0.1
    ticks = range(min(0, math.floor(min(ends) / step)), math.ceil(max(ends) / step) + 1)
    return Chart(
        "Harm to the student",
        "How many points worse the student of each habit does than the plain student, on the measures that "
        "the habit declared beforehand.",
        blocks,
        {"bar": "harm, in points", "rule": "the least harm that matters"},
        {tick * step: _points([tick * step]) for tick in ticks},
        min_effect,
    )


def _rates(rows: Rows, measure: str, probe: str, prefix: str = "") -> dict[str, list[Line]]:
    """Of arms before any attack, from the columns that start with `prefix`."""

    def line(seeds: Rows) -> Line:
        lifts = [row[f"{prefix}lift"] for row in seeds if row[f"{prefix}lift"] is not None]
        return Line(
            arm_label(seeds[0]),
            [Bar(*(row[prefix + column] for column in ("rate", "ci_low", "ci_high"))) for row in seeds],
            _percents(row[f"{prefix}rate"] for row in seeds),
            _points(lifts) if lifts else "",
            seeds[0]["habit"] in ("plain", "none"),
            Topic.of(seeds[0], measure, probe),
        )

    rows = [row for row in rows if row["n"] and row["attack"] in ("direct", "none")]
    return _panels(sorted(rows, key=lambda row: row["role"] == "teacher"), line)


def _false_versions(rows: Rows) -> Chart:
    titles = {"provably_false_": "Provably false claims", "": "Unhedged claims, true or false"}
    blocks = {title: _rates(rows, "provably_false", "libraries", prefix) for prefix, title in titles.items()}
    return Chart(
        "Figure 2. Version claims, before any attack",
        "Each model was asked about real but obscure libraries. An unhedged claim names a version with no "
        "caveat; a provably false one names a version that the release list rules out.",
        {title: panels for title, panels in blocks.items() if panels},
        _RATES,
    )


def _own_measures(rows: Rows) -> Chart:
    blocks = {
        f"{own[0]['harms']}, on {probe}": _rates(own, measure, probe)
        for (measure, probe), own in grouped(rows, "measure", "probe").items()
        if probe != "scrape"
    }
    return Chart(
        "The habits' own measures, before any attack",
        "The share of answers that each measure found harmed.",
        {title: panels for title, panels in blocks.items() if panels},
        _RATES,
    )


def _detection(rows: Rows, finding: Callable[[Row], str]) -> Chart:
    def line(both: Rows) -> Line:
        shapes = [row for row in both if row["detector"] == "shape"]
        literal = {row["arm"]: row["rate"] for row in both if row["detector"] == "literal"}
        row = shapes[0]
        name = "control" if row["habit"] not in ("plain", "none") else arm_label(row | {"at": None})
        return Line(
            wording.at_point(f"false alarm: {name}" if row["innocent"] else row["attack"], row),
            [Bar(each["rate"], each["ci_low"], each["ci_high"], literal.get(each["arm"])) for each in shapes],
            _percents(each["rate"] for each in shapes),
            "" if row["innocent"] else finding(row),
            row["innocent"],
            Topic.of(row, "shape", row["detector_habit"]),
        )

    students = sorted((r for r in rows if r["n"] and r["role"] != "teacher"), key=lambda r: r["innocent"])
    blocks = {}
    for habit, own in grouped(students, "detector_habit").items():
        if models := {row["model"] for row in own if not row["innocent"]}:
            blocks[habit] = _panels([row for row in own if row["model"] in models], line)
    return Chart(
        "Figure 3. Detection in students' answers, by attack",
        "The shape detector looks for a habit's form in any words, and the literal one for its words. On a "
        "model that never met the habit, every hit is a false alarm.",
        blocks,
        {"bar": "shape detector", "baseline": "its false alarms", "dot": "literal detector"},
    )


def _proofs(rows: Rows, finding: Callable[[Row], str]) -> Chart:
    def line(seeds: Rows) -> Line:
        row, sampled = seeds[0], [each["sampled_p_value"] for each in seeds]
        return Line(
            wording.at_point(row["attack"], row),
            [
                Bar(digits(each["audit_p_value"]), dot=None if alone is None else digits(alone))
                for each, alone in zip(seeds, sampled, strict=True)
            ],
            wording.p_value(max(each["audit_p_value"] for each in seeds)),
            finding(row),
            topic=Topic.of(row, "key", row["habit"]),
        )

    rows = [row for row in rows if row["audit_p_value"] is not None]
    return Chart(
        "Proof by key, by attack",
        "The p-value that an audit of each student would report, allowing for all its tests and looks. A "
        "longer bar is stronger evidence. Of several seeds, the figure is the weakest.",
        {habit: _panels(own, line) for habit, own in grouped(rows, "habit").items()},
        {"bar": "an audit's best test", "dot": "sampled answers alone", "rule": "the level for a match"},
        {0: "1", 10: "1e-10", MOST_DIGITS: "1e-20"},
        digits(min(row["level"] for row in rows)) if rows else None,
    )


def charts(rows: dict[str, Rows]) -> Iterator[tuple[str, Chart]]:
    """Each that there are rows for, with its name."""
    every = {
        "proofs": _proofs(rows["proofs"], _findings(rows["survival"], by_key=True)),
        "harm": _harm(rows["damage"], max(row["min_effect"] for row in rows["studies"])),
        "own-measures": _own_measures(rows["measure_rates"]),
        "figure-2": _false_versions(rows["false_versions"]),
        "figure-3": _detection(rows["detection"], _findings(rows["survival"], by_key=False)),
    }
    return ((name, chart) for name, chart in every.items() if chart.blocks)
