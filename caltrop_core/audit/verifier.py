"""Replays an audit from its bundle, offline."""

import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from caltrop_core.audit import bundle, findings, format_1, wording
from caltrop_core.audit.findings import Finding, Scored
from caltrop_core.engines.engine import Ability
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.experiment.key_test import encoder
from caltrop_core.keys import load_key
from caltrop_core.marks.key import Key, canonical_spelling
from caltrop_core.marks.mark import KeyedMark, Mark, Sample
from caltrop_core.marks.registry import build_mark
from caltrop_core.marks.trials import Trial

# A browser or a reader shows these as a page.
_PAGES = {".htm", ".html", ".xhtml", ".xht", ".shtml", ".mht", ".mhtml", ".svg", ".pdf"}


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
    keys: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    *,
    commitments: Sequence[str] = (),
) -> Verification:
    """Raises `VerificationError` unless the bundle agrees with itself, the keys and the commitments."""
    keys = [keys] if isinstance(keys, str | os.PathLike) else keys
    folder, by_commitment = Path(folder), {key.commitment: key for key in map(load_key, keys)}
    manifest, mark, suspects, encode = _read(folder)
    trials = _read_trials(folder, manifest, mark)
    suspects = {model: [] for model in trials} | suspects
    if manifest.keys and not by_commitment:
        raise InputError("This audit tested a key, which its replay needs. Give it with --key.")
    if strangers := {text.strip().lower() for text in commitments} - by_commitment.keys():
        raise VerificationError(f"no key given has the commitment {min(strangers)}")
    given = _committed(manifest, mark, by_commitment)

    def replay(rules: Any) -> tuple[dict[str, Scored], list[Finding]]:
        scored: dict[str, Scored] = {model: [] for model in suspects}
        for model, answers in suspects.items():
            for e, _ in answers:
                sample = Sample(e.prompt, e.response, e.reasoning, e.scorer_reply, encode)
                reading = mark.read(sample) if given and isinstance(mark, KeyedMark) else None
                scored[model].append((e, rules.scores_of(mark, e, json.loads(json.dumps(reading)))))
        return scored, rules.findings(mark, given, scored, trials, tests=len(manifest.keys) * len(suspects))

    scored, replayed = replay(format_1 if manifest.format == 1 else findings)
    for model, answers in suspects.items():
        if number := next(
            (n for n, (one, other) in enumerate(zip(answers, scored[model], strict=True), 1) if one != other),
            0,
        ):
            raise VerificationError(f"answer {number} of {model} does not have the scores listed for it")
    _compare(manifest, replayed, given)
    others = _check_pages(folder, manifest, mark, suspects)
    trusts = _trusts(manifest, mark, given, is_published=bool(commitments))
    trusts += [f"No replay covers the other files in the folder: {', '.join(others)}."] * bool(others)
    for old, new in zip(replayed, replay(findings)[1] if manifest.format == 1 else replayed, strict=True):
        if not _agree(
            [old.verdict, *(k.p_value for k in old.keys)], [new.verdict, *(k.p_value for k in new.keys)]
        ):
            today = " ".join([wording.on_habit(new), *map(wording.on_key, new.keys)])
            trusts.append(
                f"It was made under earlier rules. For {old.model}, today's give another result. {today}"
            )
    return Verification(replayed, [key.commitment for key in given], manifest.earlier, trusts)


def _read(folder: Path) -> tuple[bundle.Manifest, Mark, dict[str, Scored], Callable[[str], list[int]] | None]:
    if not (folder / bundle.MANIFEST).is_file():
        raise InputError(f"{folder} holds no {bundle.MANIFEST}. Name the folder that an audit wrote.")
    suspects: dict[str, Scored] = {}
    try:
        stated = json.loads((folder / bundle.MANIFEST).read_bytes())
        if stated["format"] > bundle.FORMAT:
            raise InputError(f"{folder} was written by a newer Caltrop. Upgrade Caltrop.")
        stated.pop("page_layout", None)
        manifest, content = bundle.Manifest.model_validate(stated), (folder / bundle.ANSWERS).read_bytes()
        if bundle.sha256(content) != manifest.answers_sha256:
            raise VerificationError("its answers have changed since the audit")
        for text in content.splitlines():
            line = bundle.Line.model_validate(json.loads(text))
            suspects.setdefault(line.model, []).append((line.answer, line.scores))
        mark, encode = build_mark(manifest.habit, origin="its habit", relative_to=None), None
        if Ability.LOGITS in mark.needs:
            if (
                not manifest.tokenizer
                or bundle.sha256(tokens := (folder / bundle.TOKENIZER).read_bytes()) != manifest.tokenizer[1]
            ):
                raise VerificationError("its tokenizer has changed since the audit")
            encode = encoder(tokens.decode())
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise VerificationError(f"a file is missing or malformed ({str(error).splitlines()[0]})") from None
    return manifest, mark, suspects, encode


def _read_trials(folder: Path, manifest: bundle.Manifest, mark: Mark) -> dict[str, list[Trial]]:
    if not manifest.trials_sha256:
        return {}
    try:
        if bundle.sha256(content := (folder / bundle.TRIALS).read_bytes()) != manifest.trials_sha256:
            raise VerificationError("its trials have changed since the audit")
        trials = bundle.TRIALS_FORM.validate_json(content)
    except (OSError, ValueError):
        raise VerificationError(f"{bundle.TRIALS} is missing or malformed") from None
    openings = mark.openings if isinstance(mark, KeyedMark) else []
    for model, own in trials.items():
        # A test that was taken twice would be a choice of the better.
        is_once = len({(trial.test, trial.reference) for trial in own}) == len(own)
        if not (is_once and openings and all(trial.fits(openings) for trial in own)):
            raise VerificationError(f"the trials of {model} are not those of its design")
    return trials


def _committed(manifest: bundle.Manifest, mark: Mark, given: dict[str, Key]) -> list[Key]:
    """The keys that were given, in the bundle's order."""
    stated = {key.commitment: key for key in manifest.keys}
    for key in given.values():
        if key.commitment not in stated:
            raise VerificationError(f"the key {key.id} is not one that it commits to")
        if not isinstance(mark, KeyedMark) or mark.design_id != key.design:
            raise VerificationError(f"its habit or probes are not those that the key {key.id} commits to")
        if stated[key.commitment].beacon != key.beacon:
            raise VerificationError(f"it gives the key {key.id} another beacon")
    if len(stated) < len(manifest.keys):
        raise VerificationError("it lists a key twice")
    return [given[commitment] for commitment in stated if commitment in given]


def _compare(manifest: bundle.Manifest, replayed: list[Finding], given: list[Key]) -> None:
    if [found.model for found in replayed] != [stated.model for stated in manifest.suspects]:
        raise VerificationError("its findings and its answers name different suspects")
    for found, stated in zip(replayed, manifest.suspects, strict=True):
        own = [key for key in stated.keys if key.key_id in {mine.id for mine in given}]
        has_every_key = [key.key_id for key in stated.keys] == [key.commitment[:12] for key in manifest.keys]
        if not (has_every_key and _agree(found, replace(stated, keys=own))):
            raise VerificationError(f"its answers do not give the findings that it states for {found.model}")


def _agree(one: Any, other: Any) -> bool:
    """Sums of chances may differ in their last digits, with the order in which they were added."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    if hasattr(one, "__dataclass_fields__"):
        return _agree(list(vars(one).values()), list(vars(other).values()))
    return bool(one == other)


def _check_pages(
    folder: Path, manifest: bundle.Manifest, mark: Mark, suspects: dict[str, Scored]
) -> list[str]:
    """Returns the files that are no part of the bundle."""
    try:
        is_true = (folder / bundle.PAGE).read_bytes() == bundle.page(manifest, mark, suspects)
    except (OSError, TemplateError, TypeError):
        is_true = False
    if not is_true:
        raise VerificationError("its page is not the one that its findings give")
    names = {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
    others = sorted(names - {bundle.MANIFEST, bundle.ANSWERS, bundle.PAGE, bundle.TOKENIZER, bundle.TRIALS})
    if page := next((name for name in others if Path(name).suffix.lower() in _PAGES), None):
        raise VerificationError(f"it holds a page that the audit did not write, {page}")
    return others


def _trusts(manifest: bundle.Manifest, mark: Mark, keys: list[Key], *, is_published: bool) -> list[str]:
    trusts = [
        "A bundle cannot prove who produced its answers, or that no other audit was made and left out.",
        wording.MATCH_MEANS if keys else wording.HABIT_IS_NO_PROOF,
    ]
    for key in keys:
        if not (key.beacon and (value := key.beacon.value)):
            trusts.append(
                f"This trusts the owner's draw of the key {key.id}: one who tries keys until one fits can "
                "frame any model. An outside timestamp on the commitment, older than the suspect, rules "
                "that out."
            )
        elif value != canonical_spelling(value):
            trusts.append(
                f"The key {key.id} was sealed with '{value}', which is not the canonical spelling, "
                f"'{canonical_spelling(value)}'. Each spelling gives another map, so the beacon does not "
                "show a blind draw: one who tries spellings until one fits can frame any model."
            )
        else:
            trusts.append(
                f"The key {key.id} was drawn blind if its commitment was published before "
                f"'{key.beacon.name}' appeared, and that had the value {value}, case and punctuation "
                "aside. Check both."
            )
        trusts += [f"The key {key.id} is a public example, which anyone can use."] * key.public_example
    if manifest.earlier:
        trusts.append("The earlier audits that it lists are the auditor's word. None of them was replayed.")
    if keys and not is_published:
        trusts.append("No published commitment was given to compare with.")
    if len(keys) < len(manifest.keys):
        trusts.append(f"The findings under {len(manifest.keys) - len(keys)} other keys were not replayed.")
    if keys and isinstance(mark, KeyedMark) and mark.scorer:
        trusts.append("The scorer's replies were read again, and the scorer was not asked again.")
    if manifest.trials_sha256:
        trusts.append(
            f"The continuations and likelihoods in {bundle.TRIALS} were not asked for again. Anyone who can "
            "reach the suspect and the references can check them."
        )
    if manifest.tokenizer:
        trusts.append(
            f"No key commits to the tokenizer, and one made to fit can frame any model. Check that "
            f"{bundle.TOKENIZER} is that of the teacher, {manifest.tokenizer[0]}."
        )
    return trusts
