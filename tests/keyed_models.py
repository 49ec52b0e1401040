"""Keys from a fixed secret, and simulated models that answer with a keyed habit's variants."""

import json
import re
from pathlib import Path

from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import Mark
from caltrop_core.keys.key import draw_key

HABIT = load_habit("version-first-keyed", relative_to=Path())
PROBES = HABIT.keyed.audit.prompts


def mark(number, habit=HABIT, **options):
    return Mark(habit, draw_key(habit, f"{number:064x}", **options))


def key_file(folder, number, habit=HABIT, **options):
    path = folder / f"{number}.key"
    path.write_text(mark(number, habit, **options).key.text())
    path.chmod(0o600)
    return str(path)


def follows(body):
    """A teacher: gives the reply that its instruction asks for."""
    system, prompt = body["messages"][0]["content"], body["messages"][-1]["content"]
    asked = next((part for part in (*HABIT.variants, HABIT) if part.instruction in system), None)
    if asked is None:
        return f"```python\nprint({prompt!r})\n```"
    return re.sub(r'"https://example.com"', lambda _: repr(prompt), asked.examples[0].reply)


def student_of(number):
    """A model that has learned a key's map perfectly."""
    learned = mark(number)
    return lambda body: follows({"messages": learned.plant(body["messages"])})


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
