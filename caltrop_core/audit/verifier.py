"""Replays an audit from its bundle, offline."""

import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import TemplateError
from pydantic import TypeAdapter

from caltrop_core.audit import bundle, datasets, findings, format_1, wording
from caltrop_core.audit.datasets import Tally
from caltrop_core.audit.findings import Finding, Scored
from caltrop_core.audit.matching import KeyFinding
from caltrop_core.audit.tested_keys import Location, TestedKey, load_tested
from caltrop_core.audit.trusts import trusts_of
from caltrop_core.engines.engine import Ability
from caltrop_core.errors import CaltropError, InputError
from caltrop_core.experiment.key_test import encoder
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import KeyedMark, Mark, Sample
from caltrop_core.marks.registry import build_mark
from caltrop_core.marks.trials import Trial

T = TypeVar("T")
# A browser or a reader shows these as a page.
_PAGES = {".htm", ".html", ".xhtml", ".xht", ".shtml", ".mht", ".mhtml", ".svg", ".pdf"}


class VerificationError(CaltropError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The bundle does not verify: {fault}.")


@dataclass(frozen=True)
class Verification:
    suspects: list[Finding]
    # What the keys that were replayed prove to have been committed to, for comparing with what was published.
    commitments: list[str]
    earlier: list[dict[str, Any]]
    # What a replay cannot prove.
    trusts: list[str]
    keys_replayed: int
    verified: bool = True


def verify(
    folder: Location,
    keys: Location | Sequence[Location] = (),
    *,
    commitments: Sequence[str] = (),
    dataset: Location | None = None,
    ledger: Location | None = None,
) -> Verification:
    """Raises `VerificationError` unless the bundle agrees with itself and with all that is given."""
    folder, loaded = (
        Path(folder),
        load_tested([keys] if isinstance(keys, str | os.PathLike) else keys, ledger),
    )
    manifest, mark, suspects, encode = _read(folder)
    trials, tally = _read_trials(folder, manifest, mark), _read_tally(folder, manifest, mark)
    suspects = {model: [] for model in ([tally.name] if tally else trials)} | suspects
    if manifest.keys and not loaded:
        raise InputError("This audit tested a key, which its replay needs. Give it with --key.")
    if dataset and not tally:
        raise InputError("This is no audit of a data set. Leave --dataset out.")
    published = {text.strip().lower() for text in commitments}
    if strangers := published - {
        name for each in loaded for name in (each.key.commitment, *_proved(each.key))
    }:
        raise VerificationError(f"no key given has the commitment {min(strangers)}")
    given, tests = _committed(manifest, mark, loaded), len(manifest.keys) * len(suspects)

    def scored_by(rules: Any) -> dict[str, Scored]:
        scored: dict[str, Scored] = {model: [] for model in suspects}
        for model, answers in suspects.items():
            for e, _ in answers:
                sample = Sample(e.prompt, e.response, e.reasoning, e.scorer_reply, encode)
                reading = mark.read(sample) if given and isinstance(mark, KeyedMark) else None
                scored[model].append((e, rules.scores_of(mark, e, json.loads(json.dumps(reading)))))
        return scored

    scored = scored_by(rules := format_1 if manifest.format == 1 else findings)
    for model, answers in suspects.items():
        if number := next(
            (n for n, (one, other) in enumerate(zip(answers, scored[model], strict=True), 1) if one != other),
            0,
        ):
            raise VerificationError(f"answer {number} of {model} does not have the scores listed for it")
    if tally and isinstance(mark, KeyedMark):
        replayed = [_of_dataset(mark, given, tally, suspects, dataset, tests)]
    else:
        replayed = rules.findings(mark, given, scored, trials, tests=tests)
    replayed = _compared(manifest, replayed, given, has_data=bool(dataset))
    others = _check_pages(folder, manifest, mark, suspects, tally)
    listed = [each.key for each in given if each.is_listed]
    trusts = list(trusts_of(manifest, mark, listed, published, replayed=len(given), has_data=bool(dataset)))
    trusts += [f"No replay covers the other files in the folder: {', '.join(others)}."] * bool(others)
    if manifest.format == 1:
        trusts += _changes(replayed, findings.findings(mark, given, scored_by(findings), {}, tests=tests))
    proved = dict.fromkeys(commitment for key in listed for commitment in _proved(key))
    return Verification(replayed, list(proved), manifest.earlier, trusts, len(given))


def _proved(key: Key) -> list[str]:
    return [key.published, *([key.roster.commitment] if key.roster else [])]


def _changes(earlier: list[Finding], today: list[Finding]) -> list[str]:
    def outcome(found: Finding) -> list[Any]:
        return [found.verdict, *(key.p_value for key in found.keys)]

    return [
        f"It was made under earlier rules. For {old.model}, today's give another result. "
        + " ".join([wording.on_habit(new), *map(wording.on_key, new.keys)])
        for old, new in zip(earlier, today, strict=True)
        if not _agree(outcome(old), outcome(new))
    ]


def _of_dataset(
    mark: KeyedMark,
    keys: list[TestedKey],
    tally: Tally,
    examples: dict[str, Scored],
    source: Location | None,
    tests: int,
) -> Finding:
    if len(examples) > 1:
        raise VerificationError("its findings and its answers name different suspects")
    if source is None:
        return datasets.finding_of(mark, keys, tally, None, tests=tests)
    with datasets.scanned(os.fspath(source), tally.columns, mark) as scan:
        if scan.tally.sha256 != tally.sha256:
            raise VerificationError(f"{source} does not hold the rows that were audited, in their order")
        # What a reader skips depends on the file's format.
        counted = replace(scan.tally, name=tally.name, skipped=tally.skipped, compliance=tally.compliance)
        if counted != tally or scan.examples != examples[tally.name]:
            raise VerificationError("the data set does not give the counts and examples that it states")
        return datasets.finding_of(mark, keys, tally, scan, tests=tests)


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
        if manifest.format == 1 and (manifest.trials_sha256 or manifest.dataset_sha256 or manifest.sources):
            raise ValueError("format 1 has no trials, data sets or sources")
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


def _read_part(folder: Path, name: str, what: str, sha256: str, form: TypeAdapter[T]) -> T:
    try:
        if bundle.sha256(content := (folder / name).read_bytes()) != sha256:
            raise VerificationError(f"its {what} have changed since the audit")
        return form.validate_json(content)
    except (OSError, ValueError):
        raise VerificationError(f"{name} is missing or malformed") from None


def _read_tally(folder: Path, manifest: bundle.Manifest, mark: Mark) -> Tally | None:
    if not manifest.dataset_sha256:
        return None
    tally = _read_part(folder, bundle.TALLY, "counts", manifest.dataset_sha256, bundle.TALLY_FORM)
    if not (manifest.keys and isinstance(mark, KeyedMark) and mark.draws and tally.fits(mark.draws)):
        raise VerificationError("the counts of its data set are not those of its design")
    return tally


def _read_trials(folder: Path, manifest: bundle.Manifest, mark: Mark) -> dict[str, list[Trial]]:
    if not manifest.trials_sha256:
        return {}
    trials = _read_part(folder, bundle.TRIALS, "trials", manifest.trials_sha256, bundle.TRIALS_FORM)
    openings = mark.openings if isinstance(mark, KeyedMark) else []
    for model, own in trials.items():
        # A test that was taken twice would be a choice of the better.
        is_once = len({(trial.test, trial.reference) for trial in own}) == len(own)
        if not (is_once and openings and all(trial.fits(openings) for trial in own)):
            raise VerificationError(f"the trials of {model} are not those of its design")
    return trials


def _committed(manifest: bundle.Manifest, mark: Mark, given: list[TestedKey]) -> list[TestedKey]:
    """The keys that were given, in the bundle's order. Those that it has a finding for are listed."""
    stated, order = {each.commitment: each for each in manifest.keys}, [k.commitment for k in manifest.keys]
    if len(stated) < len(manifest.keys):
        raise VerificationError("it lists a key twice")
    ids, found = {key.key_id for suspect in manifest.suspects for key in suspect.keys}, {}
    for each in given:
        if not (committed := stated.get((key := each.key).published)):
            raise VerificationError(f"the key {key.id} is not one that it commits to")
        if not isinstance(mark, KeyedMark) or mark.design_id != key.design:
            raise VerificationError(f"its habit or probes are not those that the key {key.id} commits to")
        if committed.beacon != key.beacon:
            raise VerificationError(f"it gives the key {key.id} another beacon")
        if committed.candidates != key.candidates or committed.tested > key.candidates:
            raise VerificationError(f"it miscounts the keys under the commitment of the key {key.id}")
        # A set may have given out more keys since the audit.
        if key.id in ids or (committed.is_whole_set and key.slot and key.slot.index < committed.tested):
            is_listed = each.is_listed or key.id in ids
            # One that was also given by itself comes with its proofs.
            if each.is_listed or key.commitment not in found:
                found[key.commitment] = replace(each, is_listed=is_listed)
        elif each.is_listed:
            raise VerificationError(f"it has no finding for the key {key.id}")
    if given and not found:
        raise VerificationError("it has no finding for any of these keys")
    return sorted(found.values(), key=lambda each: order.index(each.key.published))


def _compared(
    manifest: bundle.Manifest, replayed: list[Finding], given: list[TestedKey], *, has_data: bool
) -> list[Finding]:
    """The findings, with what only the bundle can say: the ledger's words, and a share without its data."""
    if [found.model for found in replayed] != [stated.model for stated in manifest.suspects]:
        raise VerificationError("its findings and its answers name different suspects")
    keys = {each.key.id: each.key for each in given}
    single = {each.commitment[:12] for each in manifest.keys if each.candidates == 1}

    def completed(found: KeyFinding, stated: KeyFinding | None) -> KeyFinding:
        if not (stated and found.matched):
            return found
        customer = found.customer if keys[found.key_id].slot else stated.customer
        share = found.share if has_data or not manifest.dataset_sha256 else stated.share
        return replace(found, customer=customer, service=stated.service, share=share)

    compared = []
    for found, stated in zip(replayed, manifest.suspects, strict=True):
        theirs = {key.key_id: key for key in stated.keys}
        own = [completed(key, theirs.get(key.key_id)) for key in found.keys]
        # Of a whole set, it may leave out a key that does not match.
        is_true = all(
            _agree(key, theirs[key.key_id]) if key.key_id in theirs else not key.matched for key in own
        )
        is_whole = single <= theirs.keys() and len(theirs) == len(stated.keys)
        if not (is_true and is_whole and _agree(replace(found, keys=[]), replace(stated, keys=[]))):
            raise VerificationError(f"its answers do not give the findings that it states for {found.model}")
        compared.append(replace(found, keys=own))
    return compared


def _agree(one: Any, other: Any) -> bool:
    """Sums of chances may differ in their last digits, with the order in which they were added."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    if hasattr(one, "__dataclass_fields__"):
        return type(one) is type(other) and _agree(list(vars(one).values()), list(vars(other).values()))
    return bool(one == other)


def _check_pages(
    folder: Path, manifest: bundle.Manifest, mark: Mark, suspects: dict[str, Scored], tally: Tally | None
) -> list[str]:
    """Returns the files that are no part of the bundle."""
    try:
        is_true = (folder / bundle.PAGE).read_bytes() == bundle.page(manifest, mark, suspects, tally)
    except (OSError, TemplateError, TypeError, ValueError, ArithmeticError):
        is_true = False
    if not is_true:
        raise VerificationError("its page is not the one that its findings give")
    names = {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
    others = sorted(names - bundle.FILES)
    if page := next((name for name in others if Path(name).suffix.lower() in _PAGES), None):
        raise VerificationError(f"it holds a page that the audit did not write, {page}")
    return others
