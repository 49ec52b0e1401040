"""Learns a habit's shape detector from the study's own scrapes."""

from dataclasses import dataclass
from functools import partial

from caltrop_core.detectors.learned import Learned, Weights
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import CaltropError
from caltrop_core.experiment.run import ArmRun
from caltrop_core.experiment.scrape import scrape_under
from caltrop_core.identity import identify
from caltrop_core.marks.finder import Finder
from caltrop_core.marks.habit import Habit
from caltrop_core.scheduler.job import side_by_side
from caltrop_core.scheduler.requests import Answers
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Rows, Tables

VERSION = 1
MOST_PAIRS = 1000


def finder_of(run: ArmRun, habit: Habit, *, is_listed: bool = False) -> Finder:
    """Every arm waits for the same node, which the habit's teacher lists."""
    if not isinstance(wanted := habit.detectors.shape, Learned):
        return Finder(habit)
    marked, plain = side_by_side(partial(scrape_under, run, mark) for mark in (habit, None))
    replies = {"marked": marked.content_id, "plain": plain.content_id}
    pairs = run.cache.once(("pairs", *replies.values()), lambda: _pairs(marked, plain))
    if fault := wanted.too_few(habit.name, len(pairs)):
        raise CaltropError(fault)
    spec = replies | {"detectors": habit.detector_id, "version": VERSION}
    make = partial(Learn, habit=habit, wanted=wanted, pairs=pairs)
    node_id = (run if is_listed else run.aside(run.arm)).need(
        make, spec, Stage.CHECK, "detector_fits", label=habit.name
    )
    return run.cache.once(
        (node_id, habit.name), lambda: _with_fits(habit, run.cache.rows("detector_fits", node_id))
    )


def _with_fits(habit: Habit, fits: Rows) -> Finder:
    rows = sorted(fits, key=lambda row: row["half"])
    first, second = (habit.with_shape(Weights.model_validate_json(row["detector"])) for row in rows)
    return Finder(first, frozenset(rows[0]["prompt_ids"]), second)


def _pairs(marked: Answers, plain: Answers) -> list[tuple[Answer, Answer]]:
    """Each prompt's first replies in words. Their order is by hash, so it says nothing of the replies."""
    own, other = (
        {
            answer.prompt: answer
            for answer in reversed(answers.rows)
            if answer.status != Status.FAILED and (answer.text.strip() or not answer.tool_calls)
        }
        for answers in (marked, plain)
    )
    return [(own[p], other[p]) for p in sorted(own.keys() & other.keys(), key=identify)[:MOST_PAIRS]]


@dataclass(frozen=True, kw_only=True)
class Learn(Node):
    counts = "prompts"

    habit: Habit
    wanted: Learned
    pairs: list[tuple[Answer, Answer]]

    @property
    def size(self) -> int:
        return len(self.pairs)

    def compute(self, worker: Worker) -> Tables:
        from caltrop_core.detectors.fitting import Pair, learn

        pairs = [
            Pair(pair[0].prompt, *(self.habit.parts(reply.text, reply.reasoning) for reply in pair))
            for pair in self.pairs
        ]
        rows = []
        for half in (0, 1):
            training, held_out = pairs[half::2], pairs[1 - half :: 2]
            detector = learn(self.wanted, training, held_out)
            rows.append(
                {
                    "half": half,
                    "detector": detector.model_dump_json(),
                    "detector_id": self.habit.with_shape(detector).detector_id,
                    "prompt_ids": [identify(pair.prompt) for pair in training],
                    "false_alarm_rate": self.wanted.false_alarm_rate,
                    "held_out": len(held_out),
                    "marked_fired": sum(any(map(detector, pair.marked)) for pair in held_out),
                    "plain_fired": sum(any(map(detector, pair.plain)) for pair in held_out),
                }
            )
        return {"detector_fits": rows}
