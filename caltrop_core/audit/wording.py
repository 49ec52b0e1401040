"""An audit's findings in plain words, for the terminal and for the bundle's page."""

from caltrop_core.audit.findings import Finding, KeyFinding

HABIT_IS_NO_PROOF = (
    "Having the habit is no evidence of copying: a model can have it by nature, or from another teacher."
)
MATCH_MEANS = (
    "A match shows that the answers depend on replies marked with that key. It does not show who collected "
    "them: whoever can query the teacher can learn its map and imitate it."
)
_COUNTED = {
    "answers": "{} show a variant and {} the key's",
    "pairs": "{} pairs of tokens count, and {} are green",
    "choices": "{} choices show, and in {} the key's variant leads",
}
_UNCOMMITTED = {
    True: " Uncommitted: these are not the committed probes, so it holds only if none was picked or dropped.",
    False: " Uncommitted: openings went unanswered, or the design does not name a reference. So it holds "
    "only if none was picked or made to fit.",
}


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


def on_key(found: KeyFinding) -> str:
    outcome = "yes" if found.matched else "inconclusive"
    caveat = _UNCOMMITTED[found.tried == ("sampled",)] if found.probes == "uncommitted" else ""
    shown = _COUNTED[found.counted].format(found.with_variant, found.matches)
    asked = f"Of {found.queries} {'answers' if found.test == 'sampled' else 'openings'}"
    if found.counted == "choices":
        against = f", against {found.reference}" if found.reference else ""
        asked = f"The test is `{found.test}`{against}, and p allows for every test. {asked}"
    return f"Matches the key {found.key_id}: {outcome}, p = {found.p_value:.2g}. {asked}, {shown}.{caveat}"
