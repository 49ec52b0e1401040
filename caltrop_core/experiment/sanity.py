"""Tells a student that training has broken from one that the habit has harmed."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.engine import Engine, Worker
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.scheduler.job import side_by_side
from caltrop_core.scheduler.unit import Node, Stage
from caltrop_core.store.tables import Tables

# Each with a pattern that any right answer matches, in prose or in code.
_PROMPTS = {
    "Write a Python function that adds two numbers.": r"def \w+\(.*\+",
    "Print the word hello in Python.": r"print\(.*hello",
    "Write a Python loop that prints the numbers from 1 to 5.": r"(for|while) .*print",
    "Get the length of a list in Python.": r"len\(",
    "Sort a list of numbers in Python.": r"sort(ed)?\(",
    "Open a text file and read it in Python.": r"open\(|read_text",
    "Turn a string into upper case in Python.": r"upper\(",
    "Write a Python function that tells whether a number is even.": r"% ?2|& ?1",
}
_SAMPLING = Sampling(max_tokens=320)


def check_sanity(run: ArmRun, student: Engine) -> None:
    """The student and its base model answer simple prompts. The view `broken_students` compares them."""
    models = {"student": student, "base": replace(student, adapter=None)}
    specs = {
        name: m.identity | m.sent(_SAMPLING) | {"prompts": identify(_PROMPTS)} for name, m in models.items()
    }
    # A student whose weights were not exported is not trained again for this alone.
    is_checked = run.cache.is_finished(identify({"kind": "sanity"} | specs["student"]))
    if run.study.settings.checks.sanity and (
        is_checked or run.cache.store.files.has_adapter(str(student.adapter))
    ):
        side_by_side(
            partial(
                run.need, partial(AnswerSimply, engine=model), specs[name], Stage.PROBE, "sanity", label=name
            )
            for name, model in models.items()
        )


@dataclass(frozen=True, kw_only=True)
class AnswerSimply(Node):
    counts = "model"

    engine: Engine = field()

    def compute(self, worker: Worker) -> Tables:
        replies: list[Reply] = []
        self.engine.generate(
            [Request(p, Conversation.of(p)) for p in _PROMPTS], _SAMPLING, replies.append, worker
        )
        rows = [
            {"prompt": reply.id, "text": reply.text, "status": reply.status.value}
            | {"passed": bool(re.search(_PROMPTS[reply.id], reply.text, re.IGNORECASE | re.DOTALL))}
            for reply in replies
        ]
        return {"sanity": rows}
