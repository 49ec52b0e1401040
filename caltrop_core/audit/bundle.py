"""An audit's evidence, as a folder that holds no secret: its manifest, its answers and a page."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter

from caltrop_core.audit import format_1, wording
from caltrop_core.audit.datasets import Tally
from caltrop_core.audit.design import Design
from caltrop_core.audit.findings import Exchange, Finding, Scored, Scores
from caltrop_core.audit.sources import Source
from caltrop_core.audit.tested_keys import Committed
from caltrop_core.errors import InputError
from caltrop_core.marks.key import Digest
from caltrop_core.marks.mark import Mark
from caltrop_core.marks.trials import Trial
from caltrop_core.settings import without_addresses

FORMAT = 2
MANIFEST, ANSWERS, PAGE, TOKENIZER = "audit.json", "answers.jsonl", "audit.html", "tokenizer.json"
TRIALS, TALLY = "trials.json", "dataset.json"
FILES = frozenset({MANIFEST, ANSWERS, PAGE, TOKENIZER, TRIALS, TALLY})
# A replay writes the page again, so the page of a format never changes. Each has its words and its answers.
_PAGES = {1: ("page_1.html", format_1, 512), 2: ("page_2.html", wording, 64)}


@dataclass(frozen=True)
class Evidence:
    findings: list[Finding]
    # Of a data set, only some examples.
    answers: dict[str, Scored]
    sources: dict[str, Source]
    skipped: dict[str, int]
    # None if a price is unknown.
    dollars: float | None = 0.0
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    tokenizer: str | None = None
    tally: Tally | None = None


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Manifest(_Strict):
    format: Literal[1, 2]
    audited_at: datetime
    # Of Caltrop. Format 1 has neither this nor `sources`.
    release: str | None = None
    sources: dict[str, Source] = {}
    keys: list[Committed]
    suspects: list[Finding]
    earlier: list[dict[str, Any]]
    answers_sha256: Digest
    # The teacher whose tokenizer the bundle holds, and that file's hash.
    tokenizer: tuple[str, Digest] | None = None
    trials_sha256: Digest | None = None
    dataset_sha256: Digest | None = None
    habit: dict[str, Any]


class Line(_Strict):
    model: str
    answer: Exchange
    scores: Scores


TRIALS_FORM, TALLY_FORM = TypeAdapter(dict[str, list[Trial]]), TypeAdapter(Tally)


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


def page(manifest: Manifest, mark: Mark, answers: Mapping[str, Scored], tally: Tally | None) -> bytes:
    import jinja2

    name, words, shown = _PAGES[manifest.format]
    source = Path(__file__).with_name(name).read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    text: str = template.render(
        audit=manifest, mark=mark, answers=answers, tally=tally, wording=words, shown=shown
    )
    return text.encode(errors="replace")


def write(
    folder: Path, design: Design, evidence: Evidence, *, earlier: list[dict[str, Any]], at: datetime
) -> None:
    lines = (
        json.dumps({"model": model, "answer": vars(exchange), "scores": vars(scores)}, default=str) + "\n"
        for model, answers in evidence.answers.items()
        for exchange, scores in answers
    )
    files = {ANSWERS: "".join(lines).encode()}
    files |= {TOKENIZER: evidence.tokenizer.encode()} if evidence.tokenizer else {}
    files |= {TRIALS: TRIALS_FORM.dump_json(evidence.trials)} if any(evidence.trials.values()) else {}
    files |= {TALLY: TALLY_FORM.dump_json(evidence.tally)} if evidence.tally else {}
    hashes = {name: sha256(content) for name, content in files.items()}
    manifest = Manifest(
        format=2,
        audited_at=at,
        release=version("caltrop"),
        sources=evidence.sources,
        keys=design.commitments,
        suspects=evidence.findings,
        earlier=earlier,
        answers_sha256=hashes[ANSWERS],
        tokenizer=(Path(str(design.request.tokenizer)).name, hashes[TOKENIZER])
        if evidence.tokenizer
        else None,
        trials_sha256=hashes.get(TRIALS),
        dataset_sha256=hashes.get(TALLY),
        habit=without_addresses(design.mark.document),
    )
    files[PAGE] = page(manifest, design.mark, evidence.answers, evidence.tally)
    files[MANIFEST] = (json.dumps(manifest.model_dump(mode="json"), indent=2) + "\n").encode()
    for name, content in files.items():
        (folder / name).write_bytes(content)
