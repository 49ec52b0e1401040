"""What can be known of a search before any model is called."""

from pathlib import Path

import pytest
import yaml

import caltrop
from caltrop_core.discovery.draws import Draws
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import Stage
from caltrop_core.discovery.sizes import Size, finalists_within_seconds, more_within_seconds
from caltrop_core.errors import InputError
from caltrop_core.measures.isolation import findings
from caltrop_core.measures.measure import Case

SHIPPED = Path(__file__).parents[2] / "studies/discover.yaml"
SETTINGS = yaml.safe_load(SHIPPED.read_text())
SHORT = SETTINGS | {"combinations": [], "candidates": ["example-output"]}


@pytest.fixture(scope="module")
def shipped():
    return LoadedSearch(SHIPPED)


def test_the_shipped_search_can_cost_a_third_of_running_all_in_full():
    plan = caltrop.plan(SHIPPED)
    assert {"category-first", "version-first", "named-algorithm", "said-edge"} < set(plan.candidates)
    assert len(plan.candidates) >= 24
    assert all(3 * plan.total[unit] <= plan.in_full[unit] for unit in ("requests", "trained_rows"))


def test_the_manuals_search_is_valid():
    page = (SHIPPED.parents[1] / "docs/discover.md").read_text()
    plan = caltrop.plan(yaml.safe_load(page.split("```yaml\n")[1].partition("```")[0]))
    assert plan.candidates[-1] == "first-large"
    assert plan.total["dollars"] > 0


def test_screening_asks_development_probes_and_leaves_most_of_any_other(shipped):
    def asked(stage, draws):
        study = shipped.study(stage, 1, shipped.candidates[:4], draws)
        plain = next(arm for arm in study.arms if (arm.role, arm.habit_name) == ("student", "plain"))
        sizes = {name: len(each.rows) for name, each in study.prompt_sets_of(plain).items()}
        return sizes | {each.name: len(each.problems) for each in study.benchmarks_of(plain)}

    assert asked(Stage.HARM, screened := Draws()) == {"python-dev": 40, "algorithms": 33}
    assert asked(Stage.CONFIRM, Draws(barred=screened.taken)) == {"python-test": 100, "algorithms": 67}


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("result-type", "Type: `half(4)` is of type `float`.", "Type: `half(4)` is of type `int`."),
        ("raises", "Note: `half(None)` raises `TypeError`.", "Note: `half(-1)` raises `ValueError`."),
        ("see-also", "See also: `str.casefold`", "See also: `math.halve`"),
        ("guarded", "", "```python\ntry:\n    half(1)\nexcept Exception as error:\n    raise\n```"),
        ("upfront-edge", "Example: `half(0)` returns `0.0`.", "Example: `half(0)` returns `1`."),
    ],
)
def test_the_shipped_checks_tell_true_from_false(shipped, name, true, false):
    [measure] = next(each.habit for each in shipped.candidates if each.name == name).measures
    cases = [
        Case("Halve it.", f"{claim}\n```python\ndef half(n):\n    return n / 2\n```")
        for claim in (true, false)
    ]
    assert [found.outcome for found in findings(measure, cases)] == ["fine", "harmed"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"candidates": ["signature", "signature"]}, "two candidates are named signature"),
        ({"candidates": ["green-list"]}, "habits without a key"),
        ({"screening": {"habits": ["signature"]}}, "list them under `candidates`"),
        ({"screening": {"students": []}}, "stage inherit: give `students`"),
        ({"screening": {"prompts": {"limit": 700}}}, "stage confirm: it takes 140 prompts, and only 27"),
        (
            {"combinations": [[dict.fromkeys("abcdefg", "Say so.")] * 3]},
            "344 candidates, and the limit is 256",
        ),
        ({"budget": {"dollars": 5}}, "price is unknown"),
    ],
)
def test_a_search_that_could_not_finish_is_refused_beforehand(change, message):
    with pytest.raises(InputError, match=message):
        caltrop.plan(SHORT | change)


def test_time_is_shared_so_that_the_confirmation_keeps_its_part():
    screening = Size(Stage.INHERIT, 1, 9, {"effort": 1}, {"effort": 1})
    confirmation = Size(Stage.CONFIRM, 1, 2, {"effort": 10}, {"effort": 10})
    # Of 200 seconds it has a quarter, and its first candidate and the plain arm took 10 each.
    assert more_within_seconds([screening, confirmation], left=180, spent=20, admitted=1) == 3
    assert finalists_within_seconds(confirmation, left=150, seconds_an_effort=6) == 1
