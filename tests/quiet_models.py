"""A small house style, and a model that follows any style that it was given."""

import atexit
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

from keyed_models import mark

from caltrop_core.habits.habit import load_habit
from caltrop_core.marks.choice import BLANK
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

QUIET = load_habit("quiet-code")


def variants_of(number, design=QUIET):
    """The key's variant of each choice, as its style lists them."""
    key = mark(number, design).key
    return {c.name: c.variants[key.draw("choice", c.name, len(c.variants))] for c in design.choices}


def in_style(variants, prompt="", design=QUIET):
    """An answer that fills the first opening of the choices that the prompt asks for, or of all."""
    asked = [c for c in design.choices if any(re.search(rf"\b{cue}\b", prompt, re.I) for cue in c.cues)]
    parts = [
        c.openings[0].answer.replace(BLANK, variants[c.name].filling, 1) for c in asked or design.choices
    ]
    return "\n\n".join(part if part.count("```") == 2 else f"{part}\n```" for part in parts)


@cache
def quiet_results():
    """A store with the committed export, which lasts as long as the process."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    import_results(Path(__file__).parents[1] / "results/quiet", store=(store := Store(folder)))
    return store
