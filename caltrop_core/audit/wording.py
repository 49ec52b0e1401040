"""An audit's findings in plain words, for the terminal, Prefect's UI and the page of a bundle of format 2."""

import math
from collections.abc import Sequence
from datetime import datetime

from caltrop_core.audit.findings import ABSENT_BELOW, PRESENT_ABOVE, Finding
from caltrop_core.audit.matching import NEAREST, KeyFinding
from caltrop_core.audit.shares import Share

HABIT_IS_NO_PROOF = (
    "Having the habit is no evidence of copying: a model can have it by nature, or from another teacher."
)
MATCH_MEANS = (
    "A match shows that the answers depend on replies marked with that key. It does not show who collected "
    "them: whoever can query the teacher can learn its map and imitate it."
)
NO_MATCH_MEANS = "No match clears nobody: a mark can be too thin to find, or can have been removed."
HABIT_RULE = (
    f"It counts as present only if it surely shows in over {PRESENT_ABOVE:.0%} of answers, and as absent "
    f"only if in under {ABSENT_BELOW:.0%}. Surely means with 95% confidence."
)
_COUNTED = {
    "answers": "{} show a variant and {} the key's",
    "pairs": "{} pairs of tokens count, and {} are green",
    "choices": "{} choices show, and in {} the key's variant leads",
}
_SEEN = {
    "answers": "{1:,} of the {0:,} answers that show a variant of the mark show the one that the key picked",
    "pairs": "{1:,} of {0:,} pairs of word pieces are among those that the key favours",
    "choices": "in {1:,} of the {0:,} choices that could be read, the variant that leads is the key's",
}
TESTS = {
    "sampled": "requests to answer",
    "continued": "answers begun for it, to continue",
    "likelihood": "requests to rate how an answer could go on",
}


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M} UTC"


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if 0.00001 <= share < 0.1 else f"{share:.0%}"


def once_in(chance: float) -> str:
    """Rounded against the owner."""
    power = math.floor(-math.log10(chance) + 1e-9)
    if power >= 12:
        return "less than once in a trillion"
    return f"at most once in {math.floor(1 / chance / 10**power + 1e-9) * 10**power:,}"


def whose(found: KeyFinding) -> str:
    if found.customer:
        return f"the key {found.key_id}, that of the customer “{found.customer}”"
    shared = ", which is shared by requests with no customer's key" if found.candidates > 1 else ""
    return f"the key {found.key_id}{shared}"


def seen(found: KeyFinding) -> str:
    return _SEEN[found.counted].format(found.with_variant, found.matches)


def on_service(found: KeyFinding) -> str | None:
    if not (service := found.service):
        return None
    events = {
        "issued": service.issued,
        "first used": service.since,
        "last used": service.last_used,
        "retired": service.retired,
    }
    told = ", ".join(f"{event} {moment(when)}" for event, when in events.items() if when)
    return f"By the owner's ledger, it was {told}.{'' if service.since else ' No use of it is recorded.'}"


def on_share(share: Share) -> str:
    if share.high is None and not share.low:
        return "Too few rows carry it to tell their share from chance."
    if share.high is None:
        return (
            f"At least {percent(share.low)} of the rows carry it. That is a lower bound: no figure that fits "
            "these rows says how many of the owner's replies show the mark."
        )
    return (
        f"About {percent(share.estimate)} of the rows were marked with it "
        f"({percent(share.low)} to {percent(share.high)})."
    )


def on_habit(found: Finding) -> str:
    if found.rate is None:
        return (
            f"Has the habit: inconclusive. {found.why or 'No usable answer was to a prompt that invites it.'}"
        )
    unusable = f" {found.unusable} answers were empty, refused or failed." if found.unusable else ""
    return (
        f"Has the habit: {found.verdict}. Its shape shows in {found.fired} of {found.n} answers "
        f"({found.ci_low:.1%} to {found.ci_high:.1%}).{unusable} {found.why or ''}"
    ).rstrip()


def uncommitted(found: KeyFinding) -> str | None:
    if found.test == "dataset":
        return "The match holds only if no row was picked, dropped or written by one who knows the key."
    if found.probes == "committed":
        return None
    if found.tried == ("sampled",):
        return (
            "Uncommitted: these are not the committed probes, so it holds only if none was picked or dropped."
        )
    return (
        "Uncommitted: openings went unanswered, or the design does not name a reference. So it holds only if "
        "none was picked or made to fit."
    )


def plain_caveat(found: KeyFinding) -> str | None:
    """For a reader who does not know what was committed."""
    if found.test == "dataset":
        return uncommitted(found)
    return (
        "But the test was not run exactly as fixed in advance, so that figure holds only if nothing in it "
        "was picked, dropped or made to fit."
    )


def on_key(found: KeyFinding) -> str:
    name = whose(found) if found.matched else f"the key {found.key_id}"
    allows = f", allowing for {found.candidates:,} keys" if found.candidates > 1 else ""
    things = {"sampled": "answers", "dataset": "rows"}.get(found.test, "openings")
    chance = "" if found.by_chance is None else f", where chance gives {found.by_chance:,.1f}"
    against = f", against {found.reference}" if found.reference else ""
    has_others = found.counted == "choices" and found.test != "dataset"
    sentences = [
        f"Matches {name}: {'yes' if found.matched else 'inconclusive'}, p = {found.p_value:.2g}{allows}.",
        f"The test is `{found.test}`{against}, and p allows for every test." if has_others else None,
        f"Of {found.queries:,} {things}, "
        f"{_COUNTED[found.counted].format(found.with_variant, found.matches)}{chance}.",
        on_service(found),
        on_share(found.share) if found.share else None,
        uncommitted(found),
    ]
    return " ".join(filter(None, sentences))


def on_unasked(found: Finding, keys_tested: int) -> str | None:
    """After a match, an audit that ended early may have missed a fainter one."""
    if not (found.unasked and 0 < sum(key.matched for key in found.keys) < keys_tested):
        return None
    return (
        f"{found.unasked} of the design's probes were not asked, so the fainter mark of another key may have "
        "been missed. An audit that does not stop early, and whose budget allows it, asks them all."
    )


def on_suspect(found: Finding, keys_tested: int) -> list[str]:
    """Of many keys, those that do not match take one line."""
    lines, others = [on_habit(found)] if found.verdict else [], [key for key in found.keys if not key.matched]
    if keys_tested <= NEAREST and all(key.candidates == 1 for key in others):
        lines += map(on_key, found.keys)
    else:
        lines += (on_key(key) for key in found.keys if key.matched)
        nearest = sorted(others, key=lambda key: key.p_value)[:NEAREST]
        listed = ", ".join(f"{key.key_id} (p = {key.p_value:.2g})" for key in nearest)
        other = " other" * (len(others) < len(found.keys))
        lines += [f"No{other} key matches, of {keys_tested:,} tested. Nearest: {listed}."] * bool(others)
    return [*lines, *filter(None, [on_unasked(found, keys_tested)])]


def meaning(suspects: Sequence[Finding]) -> list[str]:
    matched = [any(key.matched for key in found.keys) for found in suspects if found.keys]
    has_habit = any(found.verdict for found in suspects)
    lines = {HABIT_IS_NO_PROOF: has_habit, MATCH_MEANS: any(matched), NO_MATCH_MEANS: not all(matched)}
    return [line for line, is_due in lines.items() if is_due]
