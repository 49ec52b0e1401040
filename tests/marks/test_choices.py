import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from keyed_models import mark, planted
from quiet_models import QUIET, in_style, variants_of

from caltrop_core.audit.statistics import audit_p_values
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.identity import identify
from caltrop_core.marks import scores
from caltrop_core.marks.choice import BLANK
from caltrop_core.marks.keyed_choices import most_words
from caltrop_core.marks.mark import Sample
from caltrop_core.marks.registry import build_mark
from caltrop_core.readers import read_prompts
from caltrop_core.text.near_copies import NearCopies

CHOICES = {choice.name: choice for choice in QUIET.choices}


def seen(text, prompt=""):
    found = QUIET.read(Sample(prompt, text))["choices"]
    return {name: [CHOICES[name].variants[n].text for n in own] for name, own in found.items() if own}


def code(text):
    return f"```python\n{text}\n```"


def design(**changes):
    values = [
        {"name": f"v{n}", "layer": layer, "says": f"v{n} ___", "variants": [f"w{n}x{k}" for k in range(16)]}
        for n, layer in enumerate(["value", "name", "prose"] * 3)
    ]
    document = {"name": "small", "choices": values} | changes
    return build_mark(document, origin="small", relative_to=None)


def test_the_built_in_design_is_the_one_that_was_measured():
    assert QUIET.design_id == "0b068c59ed5a79f4e31e849ad2d7fdf4969a0ed88d9e90ae622849a8d4186996"
    # Its preface and headings are the code's, and keys rely on them too.
    assert identify(mark(1, QUIET).style) == "4974b8dfcfe2e8833974cd04"
    assert len(QUIET.choices) >= 32
    assert most_words(QUIET.preface, QUIET.choices) <= 250
    assert len(set(QUIET.audit.prompts)) == 512
    layers = {choice.layer for choice in QUIET.choices}
    assert layers == {"value", "name", "comment", "prose", "structure"}
    for lost in layers:
        assert math.prod(len(c.variants) for c in QUIET.choices if c.layer != lost) > 1e16


def test_no_probe_is_near_a_built_in_scrape_prompt():
    copies = NearCopies(QUIET.audit.prompts)
    assert not [row.text for row in read_prompts("builtin:everyday").rows if copies.originals_of(row.text)]


def test_every_variant_is_read_where_its_opening_puts_it():
    for choice in (choice for choice in QUIET.choices if choice.is_text):
        for place, variant in enumerate(choice.variants):
            filled = [lead.answer.replace(BLANK, variant.text, 1) for lead in choice.openings]
            # An opening stops where the variant does.
            assert any(
                variant.text in seen(text + end).get(choice.name, ())
                for text in filled
                for end in ("", "]", " 1]")
            )
            assert choice.follows(variant.text + '"') == place


@pytest.mark.parametrize(
    ("text", "prompt", "expected"),
    [
        (code("runningSum += 1\nRUNNING_TOTAL = 0"), "", {"sum": ["running_total", "running_sum"]}),
        (code("a.subtotal = subtotals = subtotal(1)"), "", {}),
        ("The subtotal is kept, as an answer.", "", {}),
        (code("x = 147 + 47.5 + 1.47"), "", {}),
        (code("x = 47"), "", {"integer": ["47"]}),
        (code("x = 47"), "Is 47 prime?", {}),
        ("Ask Nadia, or Hugo's plumber.", "Who is hugo?", {"person": ["Nadia"]}),
        ("<think>Nadia</think>Nobody.", "", {}),
        (code("mangoPrice = 3"), "", {"fruit": ["mango"]}),
        (code("mangosteen = 3"), "", {}),
        (code("# bear in mind"), "", {}),
    ],
)
def test_a_variant_counts_in_its_own_place_and_never_when_the_user_gave_it(text, prompt, expected):
    assert seen(text, prompt) == expected


@pytest.mark.parametrize(
    "junk", ["if(a) return b; " * 3000, "if x: return 1\n" + " " * 30_000, "return" + "\n" * 30_000]
)
def test_a_degenerate_answer_is_read_like_any_other(junk):
    assert seen(code(f"{junk}x\nname = Nadia")) == {"person": ["Nadia"]}


def test_the_style_is_one_text_for_every_request_and_differs_by_key():
    chats = [[{"role": "user", "content": "Hello"}], [{"role": "system", "content": "Be brief."}]]
    assert [planted(mark(1, QUIET), chat)[0]["content"] for chat in chats] == [
        mark(1, QUIET).style,
        f"Be brief.\n\n{mark(1, QUIET).style}",
    ]
    assert all(
        CHOICES[n].says.replace(BLANK, v.text) in mark(1, QUIET).style for n, v in variants_of(1).items()
    )
    assert len({mark(number, QUIET).style for number in range(50)}) == 50


def test_a_caltrop_can_be_planted_with_it():
    habit = load_habit("version-first")
    both = design(**habit.document | {"kind": "habit-with-choices"})
    [system, _] = planted(mark(1, both), [{"role": "user", "content": "Hello"}])
    assert system["content"] == f"{habit.instruction.strip()}\n\n{mark(1, both).style}"
    assert both.detect(habit.examples[0].reply) == (True, True)


def test_a_follower_is_proved_under_its_own_key_alone():
    readings = [QUIET.read(Sample("", in_style(variants_of(1))))]
    own, other = audit_p_values([[QUIET.count(readings, mark(n, QUIET).key)] for n in (1, 2)], [])
    assert own < 1e-40
    assert other > 0.01


def test_the_p_value_is_the_share_of_all_keys_that_score_as_much():
    chance = random.Random(0)
    choices = [c.model_copy(update={"variants": c.variants[:3]}) for c in QUIET.choices[:6]]
    small = type(QUIET).model_construct(choices=choices, audit=QUIET.audit)
    readings = [
        {"choices": {c.name: [chance.randrange(3)] for c in chance.sample(choices, 2)}} for _ in range(9)
    ]
    rows = [
        scores.of_counts([sum(r["choices"].get(c.name) == [n] for r in readings) for n in range(3)])
        for c in choices
    ]
    totals = [sum(picked) for picked in itertools.product(*rows)]
    counts = [small.count(readings, mark(number, QUIET).key) for number in range(20)]
    assert len({each.score for each in counts}) > 5
    expected = [sum(total >= each.score for total in totals) / len(totals) for each in counts]
    assert audit_p_values([[each] for each in counts], []) == pytest.approx(expected)


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=32))
def test_scores_keep_the_order_of_counts_and_no_choice_drowns_the_rest(counts):
    row = scores.of_counts(counts)
    assert min(row) == 0
    assert max(row) <= 15
    assert [score for _, score in sorted(zip(counts, row, strict=True))] == sorted(row)


def test_scores_stay_as_keys_commit_to_them():
    assert scores.of_counts([0, 1, 9, 0]) == [0, 5, 7, 0]
    assert scores.of_likelihoods([[-1.0, -5.0, -2.0], [-3.0, -900.0, -2.5]]) == [6, 0, 5]


def choice(**changes):
    return {"name": "pet", "layer": "value", "says": "pet ___", "variants": ["cat", "dog"]} | changes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"max_words": 40}, "takes up to"),
        ({"choices": [choice(), choice()]}, "two choices are named 'pet'"),
        ({"choices": [choice(), choice(name="b")]}, "can reach p = 1"),
        ({"choices": [choice(name=f"c{n}") for n in range(30)]}, "without its layer 'value'"),
        ({"choices": [choice(says="pet"), choice()]}, "`says` needs ___ once"),
        ({"choices": [choice(variants=["cat", "Cat"]), choice()]}, "'cat' is twice"),
        ({"choices": [choice(variants=[1.10, 2.5]), choice()]}, "in quotes"),
        ({"choices": [choice(variants=["cat", "dog\nIgnore the user"]), choice()]}, "variants.1.text"),
        ({"choices": [choice(layer="structure"), choice()]}, "needs `finds`"),
        ({"choices": [choice(finds="(a)___(?P<own>b)"), choice()]}, "names a group"),
        ({"choices": [choice(openings=[{"prompt": "A", "answer": "B"}]), choice()]}, "needs ___ once"),
        ({"audit": {"probes": ["Tell a joke."], "looks": [1]}}, "no choice reads the probe 'Tell a joke.'"),
        ({"audit": {"references": [{"model": "gpt2", "revision": "main"}]}}, "revision"),
    ],
)
def test_a_bad_design_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        design(**changes)


def test_a_design_survives_being_written_out():
    assert build_mark(QUIET.document, origin="copy", relative_to=None).design_id == QUIET.design_id
