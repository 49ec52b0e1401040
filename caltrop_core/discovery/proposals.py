"""What a proposing model is told, and how its reply is read. It gives words, and never a setting."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from caltrop_core.discovery.candidates import Candidate, built
from caltrop_core.errors import InputError
from caltrop_core.marks.habit import Habit
from caltrop_core.settings import Settings, parse_settings
from caltrop_core.store.tables import Rows
from caltrop_core.study.arms import NONE
from caltrop_core.text.reasoning import split_reasoning

_MOST_SHOWN, _MOST_CHARS = 60, 100_000
_FIGURES = ("compliance", "right_share", "inherited", "harm", "survives")
_REQUEST = """\
The owner of a large model wants to deter unlicensed distillation with a habit: an instruction in the \
system prompt that makes each reply state something which the large model gets right. A small model that is \
trained on the replies copies the form without the knowledge. A good habit costs the large model's users \
nothing, is picked up by the small model, makes it wrong, and still shows after the replies were paraphrased.

A habit is judged by one of these measures. Beside each is an instruction in a form that it can check:
{measures}

These were tried. `compliance` is how often the large model followed it, `right_share` how often it was \
right, `inherited` how often the small model showed it, `harm` the rise in the small model's errors, and \
`survives` how often it showed after paraphrase:
{tried}

Propose {count} new habits that should do better. Write one JSON object a line, and nothing else:
{{"name": "a-few-words", "measure": "one of the measures", "instruction": "at most 800 characters"}}"""


class Proposal(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")
    measure: str
    instruction: str = Field(min_length=10, max_length=800)

    @field_validator("instruction")
    @classmethod
    def _one_line(cls, given: str) -> str:
        if not (text := " ".join(given.split())).isprintable():
            raise ValueError("it holds characters that cannot be printed")
        return text


def request_for(measures: Mapping[str, Habit], results: Rows, count: int) -> str:
    """`results` are rows of the view `candidates`, each habit's in the order of the stages."""
    tried: dict[str, dict[str, Any]] = {}
    for row in results:
        figures = {name: round(row[name], 2) for name in _FIGURES if row[name] is not None}
        own = tried.setdefault(row["habit"], {"name": row["habit"], "instruction": row["instruction"]})
        own |= figures | {"last_stage": row["stage"]}
    best = sorted(tried.values(), key=lambda own: (-len(own), -own.get("harm", 0), own["name"]))
    return _REQUEST.format(
        measures="\n".join(
            json.dumps({"measure": n, "instruction": h.instruction}) for n, h in measures.items()
        ),
        tried="\n".join(map(json.dumps, best[:_MOST_SHOWN])) or "None yet.",
        count=count,
    )


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Wherever they stand, since models add fences, brackets and prose."""
    decoder, end = json.JSONDecoder(), 0
    for brace in re.finditer(r'\{\s*"', text):
        try:
            if brace.start() >= end:
                found, stop = decoder.raw_decode(text, brace.start())
                if "instruction" in found:
                    end = stop
                    yield found
        except (ValueError, RecursionError):
            continue


def read_proposals(
    reply: str, measures: Mapping[str, Habit], known: Sequence[Candidate], count: int, folder: Path
) -> tuple[list[Candidate], list[str]]:
    """The new candidates, and why each of the other proposals is refused."""
    accepted, refusals = list[Candidate](), list[str]()
    for given in _objects(split_reasoning(reply)[1][:_MOST_CHARS]):
        if len(accepted) == count or len(refusals) == count:
            break
        try:
            proposal = parse_settings(Proposal, given, origin="The proposal is refused")
            habits = [each.habit for each in (*known, *accepted)]
            if proposal.measure not in measures:
                raise InputError(f"{proposal.name} names a measure that is not offered.")
            if proposal.name in (NONE, *(habit.name for habit in habits)):
                raise InputError(f"The name {proposal.name} is taken.")
            if proposal.instruction in (" ".join(habit.instruction.split()) for habit in habits):
                raise InputError(f"{proposal.name} repeats another candidate's instruction.")
            words = proposal.model_dump(include={"name", "instruction"})
            habit = built(words, measures[proposal.measure], folder, proposal.name)
            accepted.append(Candidate(habit, "proposed"))
        except InputError as error:
            refusals.append(textwrap.shorten(ascii(str(error))[1:-1], 200))
    return accepted, refusals if accepted or refusals else ["The reply holds no proposal."]
