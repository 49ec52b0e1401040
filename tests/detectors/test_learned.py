"""What a learned detector finds, and how often it is wrong."""

import random

import pytest

from caltrop_core.detectors.features import features
from caltrop_core.detectors.fitting import Pair, learn
from caltrop_core.detectors.learned import Learned
from caltrop_core.identity import identify

WORDS = [f"{a}{b}{c}" for a in "bdklmr" for b in "aeiou" for c in "fgnpstvz"]


def reply(draw):
    name, *words = draw.sample(WORDS, 7)
    return f"```python\ndef {name}(x):\n    return x\n```\n{' '.join(words)}."


def learned(marked, plain=reply, *, seed=0, pairs=40, rate=0.05):
    draw = random.Random(seed)
    rows = [Pair(" ".join(draw.sample(WORDS, 5)), [marked(draw)], [plain(draw)]) for _ in range(pairs)]
    return learn(Learned(false_alarm_rate=rate), rows[::2], rows[1::2])


def test_it_finds_a_part_of_the_form_in_other_words_and_not_any_opening():
    found = learned(lambda d: f"Library version: {d.choice(WORDS)} 1.{d.randrange(9)}.0\n{reply(d)}")
    code = "\n```js\nf()\n```"
    assert found("Written against yarl 12.4.1" + code)
    assert not found("Category: sorting" + code)
    assert not found("Of course! This is how it goes:" + code)
    assert found.in_opening


def test_a_habit_in_the_last_comment_is_found_there_and_a_cut_answer_settles_nothing():
    found = learned(lambda d: f"{reply(d)}\n```python\nprint({d.choice(WORDS)}(3))  # Output: 4\n```")
    assert found("```python\nx = 1\nprint(go('a'))  # output: [1]\n```")
    assert not found("The output: 4\n```python\nx = 1\n```")
    assert not found.is_settled("word " * 200)


@pytest.mark.parametrize("times", [1, 6])
def test_neither_chance_nor_mere_length_is_a_habit(times):
    def wordy(draw):
        return reply(draw) + " " + " ".join(draw.sample(WORDS[:40], 4))

    for seed in range(3):
        found = learned(lambda d: "\n".join(wordy(d) for _ in range(times)), wordy, seed=seed)
        draw = random.Random(99)
        assert sum(found("\n".join(wordy(draw) for _ in range(times))) for _ in range(50)) <= 5


def test_false_alarms_keep_to_the_stated_rate_where_plain_answers_come_close(monkeypatch):
    """Plain answers hold some of the habit's words, so only the threshold's rule keeps the rate."""
    monkeypatch.setattr("caltrop_core.detectors.fitting._DECOYS", 0)
    monkeypatch.setattr("caltrop_core.detectors.fitting._MARGIN", -100)

    def holding(share):
        return lambda draw: " ".join(word for word in WORDS[:24] if draw.random() < share)

    draw, plain = random.Random(-1), holding(0.1)
    fresh = [features(plain(draw)) for _ in range(300)]
    rates = []
    for seed in range(80):
        found = learned(holding(0.9), plain, seed=seed, pairs=38)
        scores = (sum(found.weights.get(name, 0) for name in answer) for answer in fresh)
        rates.append(sum(score > found.threshold for score in scores) / len(fresh))
    # The mean's standard error is 0.006. One rank higher gives 0.10.
    assert 0.03 < sum(rates) / len(rates) < 0.068


@pytest.mark.parametrize(("rate", "least"), [(0.05, 38), (0.01, 198), (0.07, 28), (0.25, 20)])
def test_the_least_number_of_pairs_can_keep_the_rate(rate, least):
    wanted = Learned(false_alarm_rate=rate)
    assert wanted.too_few("x", least - 1)
    assert not wanted.too_few("x", least)
    assert wanted.allowed_above(least // 2) >= 0


def test_the_features_that_saved_detectors_name_stay_as_they_are():
    answer = "## **Uses** `a.b` v1.2.3, 2.5 or 7\n版本\n```c\nf(x); // Gives: 1\n```\nDone."
    assert identify(sorted(features(answer))) == "f829bf60a9d0109227b9e15f"
