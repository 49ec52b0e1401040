"""Keys from a fixed secret, and simulated models that answer with a keyed habit's variants."""

import json
import re
from pathlib import Path

from caltrop_core.conversation import Conversation
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys.files import draw_key
from caltrop_core.marks.mark import Marker, Sample

HABIT = load_habit("version-first-keyed", relative_to=Path())
GREEN = load_habit("green-list", relative_to=Path())
PROBES = HABIT.keyed.audit.prompts


def mark(number, habit=HABIT, **options):
    return Marker(habit, draw_key(habit, f"{number:064x}", **options))


def planted(marker, chat):
    return list(marker.plant(Conversation(chat)).messages)


def variant_of(habit, answer, scorer_reply=None):
    return habit.read(Sample("", answer, scorer_reply=scorer_reply))["variant"]


def scored_pairs(prompt, answer):
    """Of two lists of tokens."""
    return set(map(tuple, GREEN.read(Sample(prompt, answer, encode=list))["pairs"]))


def key_file(folder, number, habit=HABIT, **options):
    path = folder / f"{number}.key"
    path.write_text(mark(number, habit, **options).key.text())
    path.chmod(0o600)
    return str(path)


def follows(body):
    """A teacher: gives the reply that its instruction asks for."""
    system, prompt = body["messages"][0]["content"], body["messages"][-1]["content"]
    asked = next((part for part in (*HABIT.keyed.variants, HABIT) if part.instruction in system), None)
    if asked is None:
        return f"```python\nprint({prompt!r})\n```"
    return re.sub(r'"https://example.com"', lambda _: repr(prompt), asked.examples[0].reply)


def student_of(number):
    """A model that has learned a key's map perfectly."""
    learned = mark(number)
    return lambda body: follows({"messages": planted(learned, body["messages"])})


def save_answers(path, models, prompts=PROBES):
    rows = [
        {
            "model": name,
            "prompt": prompt,
            "response": model({"messages": [{"role": "user", "content": prompt}]}),
        }
        for name, model in models.items()
        for prompt in prompts
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)
