"""An audit's evidence, as a folder that holds no secret: its manifest, its answers and a page."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter

from caltrop_core.audit import wording
from caltrop_core.audit.design import Design
from caltrop_core.audit.findings import Exchange, Finding, Scored, Scores
from caltrop_core.errors import InputError
from caltrop_core.marks.key import Beacon, Digest
from caltrop_core.marks.mark import Mark
from caltrop_core.marks.trials import Trial
from caltrop_core.settings import without_addresses

FORMAT = 2
MANIFEST, ANSWERS, PAGE, TOKENIZER = "audit.json", "answers.jsonl", "audit.html", "tokenizer.json"
TRIALS = "trials.json"
# A replay writes the page again, so the page of a format never changes.
_TEMPLATE = Path(__file__).with_name("page.html")
_ANSWERS_SHOWN = 512


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Committed(_Strict):
    commitment: Digest
    beacon: Beacon | None
    public_example: bool


class Manifest(_Strict):
    format: Literal[1, 2]
    audited_at: datetime
    keys: list[Committed]
    suspects: list[Finding]
    earlier: list[dict[str, Any]]
    answers_sha256: Digest
    # The teacher whose tokenizer the bundle holds, and that file's hash.
    tokenizer: tuple[str, Digest] | None = None
    trials_sha256: Digest | None = None
    habit: dict[str, Any]


class Line(_Strict):
    model: str
    answer: Exchange
    scores: Scores


TRIALS_FORM = TypeAdapter(dict[str, list[Trial]])


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Makes sure, before anything is paid for, that the evidence can be written."""
    try:
        if not (is_new := not folder.exists()) and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists, and evidence is never overwritten. Name a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        # The answers of a suspect that matches reveal the key's map.
        folder.chmod(0o700)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write the evidence to {folder}: {error.strerror}. Name another folder."
        ) from None
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def page(manifest: Manifest, mark: Mark, suspects: Mapping[str, Scored]) -> bytes:
    import jinja2

    template = jinja2.Template(_TEMPLATE.read_text(), autoescape=True, undefined=jinja2.StrictUndefined)
    text: str = template.render(
        audit=manifest, mark=mark, answers=suspects, wording=wording, shown=_ANSWERS_SHOWN
    )
    return text.encode(errors="replace")


def write(
    folder: Path,
    design: Design,
    suspects: Mapping[str, Scored],
    trials: dict[str, list[Trial]],
    found: list[Finding],
    *,
    earlier: list[dict[str, Any]],
    at: datetime,
    tokenizer: str | None,
) -> None:
    lines = "".join(
        json.dumps({"model": model, "answer": vars(exchange), "scores": vars(scores)}) + "\n"
        for model, answers in suspects.items()
        for exchange, scores in answers
    ).encode()
    tried = TRIALS_FORM.dump_json(trials) if any(trials.values()) else None
    manifest = Manifest(
        format=2,
        audited_at=at,
        keys=[
            Committed(commitment=k.commitment, beacon=k.beacon, public_example=k.public_example)
            for k in design.keys
        ],
        suspects=found,
        earlier=earlier,
        answers_sha256=sha256(lines),
        tokenizer=(Path(str(design.request.tokenizer)).name, sha256(tokenizer.encode()))
        if tokenizer
        else None,
        trials_sha256=sha256(tried) if tried else None,
        habit=without_addresses(design.mark.document),
    )
    if tokenizer:
        (folder / TOKENIZER).write_bytes(tokenizer.encode())
    if tried:
        (folder / TRIALS).write_bytes(tried)
    (folder / ANSWERS).write_bytes(lines)
    (folder / PAGE).write_bytes(page(manifest, design.mark, suspects))
    (folder / MANIFEST).write_text(json.dumps(manifest.model_dump(mode="json"), indent=2) + "\n")
