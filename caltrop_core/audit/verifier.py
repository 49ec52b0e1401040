"""Replays an audit from its bundle, offline."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from caltrop_core.audit import bundle, wording
from caltrop_core.audit.findings import Exchange, Finding, Scores, findings, scores_of
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.keys import Key, Mark, load_key


class VerificationError(CaltropError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The bundle does not verify: {fault}.")


@dataclass(frozen=True)
class Verification:
    suspects: list[Finding]
    commitments: list[str]
    earlier: list[dict[str, Any]]
    # What a replay cannot prove.
    trusts: list[str]
    verified: bool = True


def verify(
    folder: str | os.PathLike[str],
    keys: Sequence[str | os.PathLike[str]] = (),
    *,
    commitments: Sequence[str] = (),
) -> Verification:
    """Raises `VerificationError` unless the bundle agrees with itself, the keys and the commitments."""
    folder, given = Path(folder), list({key.commitment: key for key in map(load_key, keys)}.values())
    manifest, suspects = _read(folder)
    committed = [key.commitment for key in manifest.keys]
    if committed and not given:
        raise InputError("This audit tested a key, which its replay needs. Give it with --key.")
    if strangers := {text.strip().lower() for text in commitments} - {key.commitment for key in given}:
        raise VerificationError(f"no key given has the commitment {min(strangers)}")
    marks = [_mark(manifest, key) for key in sorted(given, key=lambda key: _place(committed, key))]
    for model, answers in suspects.items():
        for number, (exchange, scores) in enumerate(answers, 1):
            if scores_of(manifest.habit, exchange, keyed=bool(committed)) != scores:
                raise VerificationError(f"answer {number} of {model} does not have the scores listed for it")

    replayed = findings(marks, suspects, keys=len(committed))
    if [found.model for found in replayed] != [stated.model for stated in manifest.suspects]:
        raise VerificationError("its findings and its answers name different suspects")
    for found, stated in zip(replayed, manifest.suspects, strict=True):
        own = [key for key in stated.keys if key.key_id in {mine.id for mine in given}]
        has_every_key = [key.key_id for key in stated.keys] == [commitment[:12] for commitment in committed]
        if not (has_every_key and _agree(found, replace(stated, keys=own))):
            raise VerificationError(f"its answers do not give the findings that it states for {found.model}")
    is_same_layout = manifest.page_layout == bundle.page_layout()
    if is_same_layout and not _page_is_true(folder, manifest, suspects):
        raise VerificationError("its page is not the one that its findings give")
    trusts = _trusts(manifest, given, is_published=bool(commitments))
    trusts += [] if is_same_layout else ["The page was not checked, since another release laid it out."]
    return Verification(replayed, [key.commitment for key in given], manifest.earlier, trusts)


def _read(folder: Path) -> tuple[bundle.Manifest, dict[str, list[tuple[Exchange, Scores]]]]:
    if not (folder / bundle.MANIFEST).is_file():
        raise InputError(f"{folder} holds no {bundle.MANIFEST}. Name the folder that an audit wrote.")
    suspects: dict[str, list[tuple[Exchange, Scores]]] = {}
    try:
        stated = json.loads((folder / bundle.MANIFEST).read_bytes())
        if stated["format"] != 1:
            raise InputError(f"{folder} was written by a newer Caltrop. Upgrade Caltrop.")
        manifest, content = bundle.Manifest.model_validate(stated), (folder / bundle.ANSWERS).read_bytes()
        if bundle.sha256(content) != manifest.answers_sha256:
            raise VerificationError("its answers have changed since the audit")
        for text in content.splitlines():
            line = bundle.Line.model_validate(json.loads(text))
            suspects.setdefault(line.model, []).append((line.answer, line.scores))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise VerificationError(f"a file is missing or malformed ({str(error).splitlines()[0]})") from None
    return manifest, suspects


def _place(committed: list[str], key: Key) -> int:
    if key.commitment not in committed:
        raise VerificationError(f"the key {key.id} is not one that it commits to")
    return committed.index(key.commitment)


def _mark(manifest: bundle.Manifest, key: Key) -> Mark:
    if not manifest.habit.keyed or manifest.habit.design_id != key.design:
        raise VerificationError(f"its habit or probes are not those that the key {key.id} commits to")
    if any(stated.beacon != key.beacon for stated in manifest.keys if stated.commitment == key.commitment):
        raise VerificationError(f"it gives the key {key.id} another beacon")
    return Mark(manifest.habit, key)


def _agree(one: Any, other: Any) -> bool:
    """Sums of chances may differ in their last digits, with the order in which they were added."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    if hasattr(one, "__dataclass_fields__"):
        return _agree(list(vars(one).values()), list(vars(other).values()))
    return bool(one == other)


def _page_is_true(folder: Path, manifest: bundle.Manifest, suspects: Any) -> bool:
    try:
        return (folder / bundle.PAGE).read_bytes() == bundle.page(manifest, suspects)
    except (OSError, TemplateError, TypeError):
        return False


def _trusts(manifest: bundle.Manifest, keys: list[Key], *, is_published: bool) -> list[str]:
    trusts = [
        "A bundle cannot prove who produced its answers, or that no other audit was made and left out.",
        wording.MATCH_MEANS if keys else wording.HABIT_IS_NO_PROOF,
    ]
    for key in keys:
        trusts.append(
            f"The key {key.id} was drawn blind if its commitment was published before '{key.beacon.name}' "
            f"appeared, and that had the value {key.beacon.value}. Check both."
            if key.beacon
            else f"This trusts the owner's draw of the key {key.id}: one who tries keys until one fits can "
            "frame any model. An outside timestamp on the commitment, older than the suspect, rules that out."
        )
        trusts += [f"The key {key.id} is a public example, which anyone can use."] * key.public_example
    if keys and not is_published:
        trusts.append("No published commitment was given to compare with.")
    if len(keys) < len(manifest.keys):
        trusts.append(f"The findings under {len(manifest.keys) - len(keys)} other keys were not replayed.")
    if keys and manifest.habit.keyed and manifest.habit.keyed.scorer:
        trusts.append("The scorer's replies were read again, and the scorer was not asked again.")
    return trusts
