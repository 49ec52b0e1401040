"""An audit's evidence, as a folder that holds no secret: its manifest, its answers and a page."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from caltrop_core.audit import wording
from caltrop_core.audit.findings import Exchange, Finding, Scored, Scores
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import Habit
from caltrop_core.keys import Mark
from caltrop_core.keys.key import Beacon, Digest

MANIFEST, ANSWERS, PAGE = "audit.json", "answers.jsonl", "audit.html"
_TEMPLATE = Path(__file__).with_name("page.html")
_ANSWERS_SHOWN = 512


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Committed(_Strict):
    commitment: Digest
    beacon: Beacon | None
    public_example: bool


class Manifest(_Strict):
    format: Literal[1] = 1
    audited_at: datetime
    keys: list[Committed]
    suspects: list[Finding]
    earlier: list[dict[str, Any]]
    answers_sha256: Digest
    # Tells a page that was altered from one that another release would write differently.
    page_layout: Digest
    habit: Habit


class Line(_Strict):
    model: str
    answer: Exchange
    scores: Scores


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def page_layout() -> str:
    return sha256((_TEMPLATE.read_text() + Path(wording.__file__).read_text()).encode())


def require_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists, and evidence is never overwritten. Name a new folder.")


def page(manifest: Manifest, suspects: Mapping[str, Scored]) -> bytes:
    import jinja2

    template = jinja2.Template(_TEMPLATE.read_text(), autoescape=True, undefined=jinja2.StrictUndefined)
    text: str = template.render(audit=manifest, answers=suspects, wording=wording, shown=_ANSWERS_SHOWN)
    return text.encode(errors="replace")


def _without_addresses(habit: Habit) -> Habit:
    """A scorer's address may hold a token, and no key commits to it."""
    if not (habit.keyed and habit.keyed.scorer):
        return habit
    scorer = habit.keyed.scorer.model_copy(update={"api_base": None, "api_key_env": None})
    return habit.model_copy(update={"keyed": habit.keyed.model_copy(update={"scorer": scorer})})


def write(
    folder: Path,
    habit: Habit,
    marks: Sequence[Mark],
    suspects: Mapping[str, Scored],
    found: list[Finding],
    *,
    earlier: list[dict[str, Any]],
    at: datetime,
) -> None:
    lines = "".join(
        json.dumps({"model": model, "answer": vars(exchange), "scores": vars(scores)}) + "\n"
        for model, answers in suspects.items()
        for exchange, scores in answers
    ).encode()
    keys = [mark.key for mark in marks if mark.key]
    manifest = Manifest(
        audited_at=at,
        keys=[
            Committed(commitment=k.commitment, beacon=k.beacon, public_example=k.public_example) for k in keys
        ],
        suspects=found,
        earlier=earlier,
        answers_sha256=sha256(lines),
        page_layout=page_layout(),
        habit=_without_addresses(habit),
    )
    # The answers of a suspect that matches reveal the key's map.
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / ANSWERS).write_bytes(lines)
    (folder / PAGE).write_bytes(page(manifest, suspects))
    (folder / MANIFEST).write_text(json.dumps(manifest.model_dump(mode="json"), indent=2) + "\n")
