"""Distinct prompts from any source."""

from dataclasses import dataclass
from pathlib import Path

from caltrop_core.readers.columns import Columns, Fields
from caltrop_core.readers.conversations import prompt_turns
from caltrop_core.readers.records import Source
from caltrop_core.readers.rows import Row


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    library: str | None = None
    kind: str | None = None
    latest_version: str | None = None
    as_of: str | None = None


@dataclass(frozen=True)
class Prompts:
    rows: list[Prompt]
    skipped: dict[str, int]


def read_prompts(source: str, *, relative_to: Path = Path(), columns: Columns = Columns()) -> Prompts:  # noqa: B008
    """Reads prompts in file order, each text once. A conversation gives its first user turn."""
    opened = Source(source, relative_to=relative_to)
    prompts: dict[str, Prompt] = {}

    def keep(_: int, row: Row) -> None:
        fields = Fields(row, columns)
        if fields.column("prompt") is None:
            raise fields.missing("prompt")
        text, *later = [turn.text.strip() for turn in prompt_turns(fields) if turn.speaker == "user"] or [""]
        if later:
            opened.skipped["later turn"] += len(later)
        if not text:
            opened.skipped["empty"] += 1
        elif text in prompts:
            opened.skipped["duplicate"] += 1
        else:
            prompts[text] = Prompt(text, *map(fields.label, ("library", "kind", "latest_version", "as_of")))

    opened.scan(keep, columns=columns)
    if not prompts:
        raise opened.nothing_found("prompts")
    return Prompts(list(prompts.values()), dict(opened.skipped))
