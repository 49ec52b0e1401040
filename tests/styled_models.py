"""Simulated writers of a house style, and key sets from a fixed secret. They fit any design with openings."""

import json
import random
from unittest import mock

from quiet_models import QUIET

from caltrop_core.keys import new_key_set
from caltrop_core.marks.choice import BLANK


def key_set(path, customers, *, habit="quiet-code", seed=0, **options):
    with mock.patch("secrets.token_hex", return_value=f"{seed:064x}"):
        return new_key_set(habit, path, customers=customers, **options)


def snippet(choice, variant):
    text = choice.openings[0].answer.replace(BLANK, variant.filling, 1)
    return text + "\n```" * (text.count("```") % 2)


def asked_for(mark, style):
    """The variant of each choice that a system prompt lists."""
    listed = {item for line in style.splitlines() for item in line.partition(": ")[2][:-1].split("; ")}
    return [
        (choice, variant)
        for choice in mark.choices
        for variant in choice.variants
        if choice.is_text and choice.openings and choice.says.replace(BLANK, variant.text) in listed
    ]


def writer(key, mark=QUIET, *, each=6):
    """Makes a few of the key's choices in each answer. The prompt decides which."""
    chosen = asked_for(mark, mark.style(key))
    return lambda prompt: "\n\n".join(snippet(*one) for one in random.Random(prompt).sample(chosen, each))


def innocent(seed, mark=QUIET, *, most=2):
    """Knows no key, and likes some variants far more than others."""
    taste = random.Random(seed)
    every = [(c, variant) for c in mark.choices if c.is_text and c.openings for variant in c.variants]
    weights = [taste.lognormvariate(0, 1.5) for _ in every]

    def write(prompt):
        chance = random.Random(f"{seed} {prompt}")
        picked = chance.choices(every, weights, k=chance.randint(0, most))
        return "\n\n".join(["Here you are.", *(snippet(*one) for one in picked)])

    return write


def serving(write):
    return lambda body: write(body["messages"][-1]["content"])


def save_rows(path, rows):
    path.write_text("".join(json.dumps({"prompt": p, "response": r}) + "\n" for p, r in rows))
    return str(path)
