"""Prompts with answers that the user has saved: a ready-made scrape, held-out answers, or unmarked data."""

from pathlib import Path

from caltrop_core.readers import Answer, Answers, Columns, read_answers


def read_pairs(source: str, *, relative_to: Path, columns: Columns) -> Answers:
    """The first answer to each prompt."""
    read = read_answers(source, relative_to=relative_to, columns=columns, needs=["prompt"])
    first: dict[str | None, Answer] = {}
    for answer in read.rows:
        first.setdefault(answer.prompt, answer)
    repeated = len(read.rows) - len(first)
    return Answers(list(first.values()), read.skipped | ({"repeated prompt": repeated} if repeated else {}))
