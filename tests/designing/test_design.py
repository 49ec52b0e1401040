import csv
import json

import pytest
import yaml

import caltrop
from caltrop_core.errors import InputError
from caltrop_core.marks.keyed_choices import most_words
from caltrop_core.marks.mark import Sample
from caltrop_core.readers import read_prompts

EVERYDAY = [row.text for row in read_prompts("builtin:everyday").rows[:120]]
QUERIES = [f"Write an SQL query on a database table of secret-{n} orders" for n in range(30)]
RECIPES = [f"How long do I bake cake number {n}? Give a recipe." for n in range(30)]
KITCHEN = [
    {
        "name": name,
        "layer": layer,
        "says": f"{name} ___",
        "cues": ["recipe"],
        "variants": [f"{name}{n}x" for n in range(16)],
    }
    for name, layer in zip(
        ["spice", "nut", "jam", "tin", "tip", "stir", "cool", "serve"],
        ["value"] * 4 + ["prose"] * 4,
        strict=True,
    )
]


def designed(folder, prompts, name="design", replies=None, **settings):
    rows = [{"prompt": prompt} | ({"response": replies} if replies else {}) for prompt in prompts]
    (folder / "traffic.json").write_text(json.dumps(rows))
    made = caltrop.design(folder / "traffic.json", folder / f"{name}.yaml", **settings)
    return made, caltrop.load_habit(str(made.file))


@pytest.mark.parametrize("words", [110, 160, 250])
def test_a_design_keeps_to_its_budget_and_takes_a_key(tmp_path, words):
    made, mark = designed(tmp_path, EVERYDAY, words=words)
    assert made.words == most_words(mark.preface, mark.choices) <= words
    assert made.words > min(words, 230) - 12
    assert len({choice.layer for choice in mark.choices}) >= 3
    caltrop.new_key(str(made.file), tmp_path / "owner.key")
    assert len(caltrop.show_key(tmp_path / "owner.key").split()) <= words


def test_the_choices_follow_the_traffic_whose_text_stays_out(tmp_path):
    general, _ = designed(tmp_path, EVERYDAY, "general", words=120)
    made, mark = designed(tmp_path, QUERIES, words=120)
    assert "table" in made.choices.keys() - general.choices.keys()
    assert any("SQL" in probe for probe in mark.audit.prompts)
    assert "secret" not in made.file.read_text()


def test_logged_replies_count_too(tmp_path):
    asked = [f"Help with my Ruby script {n}" for n in range(30)]
    alone, _ = designed(tmp_path, asked, "alone")
    made, mark = designed(tmp_path, asked, replies='```ruby\nputs "Alice"\n```')
    assert made.choices["person"] > 3 * alone.choices["person"]
    assert mark.languages[0] == "Ruby"


def test_the_forecast_asks_for_more_rows_with_fewer_queries_words_or_more_keys(tmp_path):
    def rows(name, **settings):
        return [need.marked_rows for need in designed(tmp_path, EVERYDAY, name, **settings)[0].needs]

    usual = rows("usual")
    assert usual == sorted(usual, reverse=True)
    assert usual[0] > usual[-1]
    assert rows("keys", keys=10_000)[0] > usual[0] < rows("words", words=110)[0]


def test_another_domain_needs_choices_of_its_own_and_gets_probes_for_them(tmp_path):
    with pytest.raises(InputError, match="Add choices of your own"):
        designed(tmp_path, RECIPES)
    (tmp_path / "own.yaml").write_text(yaml.safe_dump({"choices": KITCHEN}))
    made, mark = designed(tmp_path, RECIPES, choices=tmp_path / "own.yaml")
    assert list(made.choices) == [choice["name"] for choice in KITCHEN]
    assert made.coverage > 0.5
    assert "Make up an example of this: spice." in mark.audit.prompts
    assert mark.tests == ("sampled",)
    assert mark.read(Sample("", "Add spice3x."))["choices"] == {"spice": [3]}
    with pytest.raises(InputError, match="Your own choices take"):
        designed(tmp_path, RECIPES, "tight", choices=tmp_path / "own.yaml", words=40)


def test_the_command_adds_a_caltrop_and_calls_its_figures_a_forecast(caltrop, lab):
    with (lab.folder / "log.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Prompt", "Cost"], *([prompt, 1] for prompt in EVERYDAY)])
    line = ["design", "--traffic", "log.csv", "--out", "mine.yaml", "--habit", "version-first"]
    status, out, _ = caltrop(*line)
    assert (status, "This is a forecast" in out) == (0, True)
    assert caltrop("key", "new", "--habit", "mine.yaml", "--out", "owner.key")[0] == 0
    before = (lab.folder / "mine.yaml").read_text()
    assert "Library version" in before
    assert caltrop(*line)[0] == 2
    assert (lab.folder / "mine.yaml").read_text() == before


@pytest.mark.parametrize(
    ("prompts", "settings", "cause"),
    [
        (EVERYDAY[:5], {}, "at least 20"),
        (EVERYDAY, {"words": 10}, "words"),
        (EVERYDAY, {"words": 78}, "can reach p"),
        (EVERYDAY, {"base": "version-first"}, "no choices to pick from"),
        (EVERYDAY, {"habit": "version-first-keyed"}, "takes a key of its own"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, prompts, settings, cause):
    with pytest.raises(InputError, match=cause):
        designed(tmp_path, prompts, **settings)
    assert not (tmp_path / "design.yaml").exists()
