"""Ten thousand wrong keys, against the real students of results/quiet and against innocent public models."""

import json
from collections import defaultdict
from dataclasses import replace

import pytest
from keyed_models import mark
from quiet_models import QUIET, quiet_results

from caltrop_core.audit.statistics import audit_p_values
from caltrop_core.marks.mark import Sample
from caltrop_core.marks.trials import Trial
from caltrop_core.readers import read_answers

KEYS = 10_000
# Three standard errors above 1% of the keys, and above the design's level.
MOST_AT_ONE_PERCENT, MOST_MATCHED = 130, 19
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARMS = {"marked": "quiet-code direct seed 0", "plain": "plain direct seed 0", "base": "base"}
OPENINGS = """
    SELECT preamble.spec AS preamble, prompts.text AS begun, replies.text, logprobs,
        generator.spec AS generator
    FROM steps JOIN requests USING (node_id) JOIN replies USING (id)
    JOIN prompts ON prompts.id = prompt_id
    JOIN specs AS preamble ON preamble.id = preamble_id
    JOIN specs AS generator ON generator.id = generator_id
    WHERE probe = 'openings' AND arm = ?"""


@pytest.fixture(scope="module")
def wrong_keys():
    return [mark(number, QUIET).key for number in range(KEYS)]


def trials_of(arm):
    found = {}
    for row in quiet_results().query(OPENINGS, [arm]):
        how, prompt = json.loads(row["generator"]), json.loads(row["preamble"])["messages"][0]["content"]
        logprobs = [each["logprob"] for each in row["logprobs"] or ()]
        found[how["asked_to"], bool(how["adapter"]), prompt, row["begun"]] = logprobs or [(row["text"], 1.0)]
    is_tuned = not arm.endswith("base")

    def rows(asked_to, tuned):
        return [found[asked_to, tuned, each.prompt, each.text] for each in QUIET.openings]

    alone = Trial("likelihood", likelihoods=rows("weigh", is_tuned))
    against = replace(alone, reference=QUIET.references[0], reference_likelihoods=rows("weigh", False))
    return {
        "continued": Trial("continued", rows("continue", is_tuned)),
        "likelihood": alone,
        "reference": against,
    }


def counter_of(arm, test):
    if test != "sampled":
        return QUIET.trial_counter(trials_of(arm)[test])
    asked = "SELECT prompt, response FROM responses WHERE probe = 'audit' AND arm = ?"
    return QUIET.counter([QUIET.read(Sample(*row)) for row in quiet_results().table(asked, [arm])[1]])


def accused(counter, keys, *, broken=False):
    """How many keys reach 1% at one look, and 0.1%. The broken test leaves half the choices out of chance."""
    counts = list(map(counter, keys))
    if broken:
        half = counts[0].counts[::2]
        counts = [replace(each, counts=half) for each in counts]
    p_values = audit_p_values([[each] for each in counts], [])
    return sum(p <= 0.01 for p in p_values), sum(p <= QUIET.audit.level for p in p_values)


def is_within_the_level(found):
    return found[0] <= MOST_AT_ONE_PERCENT and found[1] <= MOST_MATCHED


@pytest.mark.parametrize(
    ("arm", "test"),
    [
        (arm, test)
        for arm in ARMS
        for test in ("sampled", "continued", "likelihood", "reference")
        # Against itself, a base model shows nothing.
        if (arm, test) != ("base", "reference")
    ],
)
def test_wrong_keys_accuse_a_real_model_no_more_than_the_level(wrong_keys, arm, test):
    counter = counter_of(f"{MODEL} {ARMS[arm]}", test)
    found = accused(counter, wrong_keys)
    # Unmarked models continue into too few variants for any key to reach 1%.
    assert found[0] > 10 or (test == "continued" and arm != "marked")
    assert is_within_the_level(found)
    assert not is_within_the_level(accused(counter, wrong_keys[:2000], broken=True))


def test_wrong_keys_accuse_public_models_no_more_than_the_level(wrong_keys, shared_data):
    by_model = defaultdict(list)
    for row in read_answers(str(shared_data / "innocent/public_models.jsonl.gz")).rows:
        by_model[row.model].append(QUIET.read(Sample(row.prompt, row.response)))
    together = QUIET.counter([reading for readings in by_model.values() for reading in readings])
    found = accused(together, wrong_keys)
    assert is_within_the_level(found)
    assert not is_within_the_level(accused(together, wrong_keys[:2000], broken=True))
    # Each model has keys of its own, so that the models' errors are independent.
    shares = [(QUIET.counter(own), wrong_keys[n :: len(by_model)]) for n, own in enumerate(by_model.values())]
    apart = [sum(column) for column in zip(*(accused(*share) for share in shares), strict=True)]
    assert min(found[0], apart[0]) > 10
    assert is_within_the_level(apart)
