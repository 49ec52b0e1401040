"""What a replay takes on trust, which `verify` says aloud."""

from collections.abc import Collection, Iterator, Sequence

from caltrop_core.audit import bundle, wording
from caltrop_core.marks.key import Key, canonical_spelling
from caltrop_core.marks.mark import KeyedMark, Mark


def _on_draw(key: Key) -> Iterator[str]:
    if not (key.beacon and (value := key.beacon.value)):
        yield (
            f"This trusts the owner's draw of the key {key.id}: one who tries keys until one fits can frame "
            "any model. An outside timestamp on the commitment, older than the suspect, rules that out."
        )
    elif value != canonical_spelling(value):
        yield (
            f"The key {key.id} was sealed with '{value}', which is not the canonical spelling, "
            f"'{canonical_spelling(value)}'. Each spelling gives another map, so the beacon does not "
            "show a blind draw: one who tries spellings until one fits can frame any model."
        )
    else:
        yield (
            f"The key {key.id} was drawn blind if its commitment was published before "
            f"'{key.beacon.name}' appeared, and that had the value {value}, case and punctuation "
            "aside. Check both."
        )
    if key.public_example:
        yield f"The key {key.id} is a public example, which anyone can use."


def _on_place(key: Key, customer: str | None, published: Collection[str]) -> Iterator[str]:
    def check(commitment: str) -> str:
        return "which you gave" if commitment in published else "which you have yet to compare"

    if key.slot:
        yield (
            f"The key {key.id} is one of exactly {key.candidates:,} under the commitment {key.published}, "
            f"{check(key.published)}."
        )
    if customer and key.roster:
        yield (
            f"It is that of “{customer}” under the commitment {key.roster.commitment}, "
            f"{check(key.roster.commitment)}. That one must be older than the suspect too."
        )
    elif customer:
        yield f"That the key {key.id} is that of “{customer}” is the owner's word alone."


def trusts_of(
    manifest: bundle.Manifest,
    mark: Mark,
    keys: Sequence[Key],
    published: Collection[str],
    *,
    replayed: int,
    has_data: bool,
) -> Iterator[str]:
    """Of the keys `replayed`, `keys` are those that are reported. The user gave the `published` hashes."""
    stated = [found for suspect in manifest.suspects for found in suspect.keys]
    customers = {found.key_id: found.customer for found in stated if found.customer}
    yield "A bundle cannot prove who produced its answers, or that no other audit was made and left out."
    yield from wording.meaning(manifest.suspects)
    for key in keys:
        yield from _on_place(key, customers.get(key.id), published)
        yield from _on_draw(key)
    if any(found.service for found in stated):
        yield "A key's time in service is from the owner's ledger, and is the owner's word."
    if any(source.calls for source in manifest.sources.values()):
        yield "What was asked, where and when, is the auditor's word."
    if manifest.earlier:
        yield "The earlier audits that it lists are the auditor's word. None of them was replayed."
    if keys and not published:
        yield "No published commitment was given to compare with."
    if others := sum(each.tested for each in manifest.keys) - replayed:
        claimed = {found.key_id for found in stated if found.matched} - {key.id for key in keys}
        nor = f" Nor were the matches that it states for {', '.join(sorted(claimed))}." if claimed else ""
        yield f"The findings under {others:,} other keys were not replayed.{nor}"
    if keys and isinstance(mark, KeyedMark) and mark.scorer:
        yield "The scorer's replies were read again, and the scorer was not asked again."
    if manifest.trials_sha256:
        yield (
            f"The continuations and likelihoods in {bundle.TRIALS} were not asked for again. Anyone who can "
            "reach the suspect and the references can check them."
        )
    if manifest.dataset_sha256 and not has_data:
        yield (
            f"The data set was not read again, so the counts in {bundle.TALLY} and the marked share are the "
            "auditor's word. Give it with --dataset."
        )
    if any(found.share and found.share.high is not None for found in stated):
        yield "How many of the owner's replies show the key, on which the share rests, is the owner's word."
    if manifest.tokenizer:
        yield (
            f"No key commits to the tokenizer, and one made to fit can frame any model. Check that "
            f"{bundle.TOKENIZER} is that of the teacher, {manifest.tokenizer[0]}."
        )
