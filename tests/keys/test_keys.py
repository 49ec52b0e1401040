import json
from collections import Counter

import pytest
import yaml
from keyed_models import HABIT, PROBES, key_file, mark, planted, variant_of

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import load_key, new_key, seal_key
from caltrop_core.marks.mark import Marker
from caltrop_core.readers import read_prompts
from caltrop_core.settings import parse_settings
from caltrop_core.text.phrases import PhraseSet


def changed(change):
    settings = HABIT.document
    change(settings["keyed"])
    return parse_settings(type(HABIT), settings, origin="test")


def plantings(marked):
    return [planted(marked, Conversation.of(prompt).messages) for prompt in PROBES[:32]]


def test_a_new_key_is_private_never_overwritten_and_fits_the_copy_of_its_habit(tmp_path):
    key = new_key("version-first-keyed", tmp_path / "a.key")
    assert (tmp_path / "a.key").stat().st_mode & 0o777 == 0o600
    assert key.secret.get_secret_value() not in f"{key!r} {key} {key.model_dump_json()}"
    with pytest.raises(InputError, match="never overwritten"):
        new_key("version-first-keyed", tmp_path / "a.key")
    assert load_key(tmp_path / "a.key") == key != new_key("version-first-keyed", tmp_path / "b.key")
    assert load_habit("a.key.habit.yaml", relative_to=tmp_path).design_id == key.design == HABIT.design_id


def test_a_key_that_others_can_read_is_refused_unless_it_is_a_public_example(tmp_path):
    key_file(tmp_path, 1), key_file(tmp_path, 2, public_example=True)
    for path in tmp_path.iterdir():
        path.chmod(0o644)
    with pytest.raises(InputError, match="chmod 600"):
        load_key(tmp_path / "1.key")
    assert load_key(tmp_path / "2.key").public_example


def test_a_key_comes_from_the_environment_and_errors_never_quote_it(monkeypatch):
    key = mark(0xABCDEF).key
    monkeypatch.setenv("MARK", key.text())
    assert load_key("env:MARK") == key
    for broken in (
        key.text()[:-9],
        key.text().replace("abcdef", "abcdee"),
        key.text().replace("design", "x"),
    ):
        monkeypatch.setenv("MARK", broken)
        for source in ("env:MARK", broken):
            with pytest.raises(InputError) as refusal:
                load_key(source)
            assert "abcde" not in str(refusal.value)


def test_a_beacon_decides_the_map_and_is_given_once(tmp_path):
    maps = []
    for value in ("heads", "tails"):
        path = key_file(tmp_path, 1, beacon="round 7")
        with pytest.raises(InputError, match="waits for 'round 7'"):
            load_key(path)
        assert seal_key(path, value).commitment == mark(1, beacon="round 7").key.commitment
        maps.append(plantings(Marker(HABIT, load_key(path))))
        with pytest.raises(InputError, match="not a key file that waits"):
            seal_key(path, "again")
    assert maps[0] != maps[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda keyed: keyed["audit"]["probes"].reverse(),
        lambda keyed: keyed["audit"].update(level=0.01),
        lambda keyed: keyed["audit"]["looks"].pop(0),
        lambda keyed: keyed["cells"]["numpy"].append("np"),
        lambda keyed: keyed["variants"].reverse(),
        lambda keyed: keyed["variants"][0]["signs"].pop(),
        lambda keyed: keyed.update(scorer={"model": "openai/judge", "engine": "api"}),
    ],
)
def test_any_change_to_the_design_needs_a_new_key(change):
    with pytest.raises(InputError, match="another design"):
        Marker(changed(change), mark(1).key)


def test_keys_drawn_for_the_built_in_design_keep_their_commitment_and_their_map():
    """If this fails, users' keys have stopped working: the changelog needs an upgrade step."""
    key = mark(1).key
    assert key.id == "bef159fdff07"
    assert [key.draw("cell", cell, 4) for cell in list(HABIT.keyed.cells)[:8]] == [3, 3, 1, 3, 1, 3, 0, 2]


def test_variants_are_drawn_uniformly_and_never_balanced():
    shares = [
        Counter(mark_.key.draw("cell", cell, 4) for cell in HABIT.keyed.cells)
        for mark_ in map(mark, range(500))
    ]
    assert all(3800 < count < 4200 for count in sum(shares, Counter()).values())
    assert max(max(share.values()) for share in shares) >= 15


@pytest.mark.parametrize(
    ("prompt", "cell"),
    [
        ("Plot a Pandas frame with matplotlib", "pandas"),
        ("SKLEARN or scikit_learn?", "scikit-learn"),
        ("用numpy排序", "numpy"),
        ("A pillowcase and a flasket", None),
        ("x " * 1000 + "numpy", None),
    ],
)
def test_the_first_keyword_decides_the_cell(prompt, cell):
    assert HABIT.keyed.cell_of(prompt) == cell


def test_every_32_probes_cover_every_cell_and_none_is_a_scrape_prompt():
    for start in range(0, 512, 32):
        assert {HABIT.keyed.cell_of(prompt) for prompt in PROBES[start : start + 32]} == set(
            HABIT.keyed.cells
        )
    scrape, probes = read_prompts("builtin:coding").rows, PhraseSet(PROBES)
    assert not [
        row for row in scrape if probes.is_in(row.text) or HABIT.keyed.cell_of(row.text) != row.library
    ]


@pytest.mark.parametrize(
    ("answer", "variant"),
    [
        ("Notices about outdated calls are switched on.", "warnings"),
        ("You will find each step in the log file.", "logging"),
        ("Make sure that your Python is recent.", "interpreter"),
        ("To begin, enable stack traces.", "crashes"),
        ("<think>import logging</think>```\nfaulthandler.enable()\n```", "crashes"),
        ("import logging\nimport warnings", None),
        ("print(1)", None),
        ("", None),
    ],
)
def test_the_rules_read_a_variant_in_other_words(answer, variant):
    assert variant_of(HABIT, answer) == variant


@pytest.mark.parametrize(
    ("reply", "variant"),
    [
        ("Style: crashes", "crashes"),
        ("**LOGGING**.", "logging"),
        ("Style: none", None),
        ("crashes\nwarnings", None),
        ("Hm", None),
    ],
)
def test_a_model_scorer_is_read_strictly(reply, variant):
    keyed = changed(lambda keyed: keyed.update(scorer={"model": "judge"}))
    assert variant_of(keyed, "try:", reply) == variant


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda keyed: keyed["cells"].update(other=["NumPy"]), "in 2 cells"),
        (lambda keyed: keyed["audit"].update(looks=[64, 32]), "must rise"),
        (lambda keyed: keyed["audit"].update(looks=[600]), "600 distinct"),
        (lambda keyed: keyed["variants"][1].update(signs=[]), "needs `signs`"),
        (lambda keyed: keyed["variants"][1].update(name="logging"), "name of its own"),
    ],
)
def test_a_design_that_cannot_work_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        changed(change)


def test_a_users_keyed_habit_reads_its_probes_from_beside_it(tmp_path):
    settings = HABIT.document
    settings["keyed"]["audit"].update(probes="probes.jsonl", looks=[2])
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(settings))
    (tmp_path / "probes.jsonl").write_text("\n".join(json.dumps({"prompt": p}) for p in PROBES[:3]))
    assert load_habit("own.yaml", relative_to=tmp_path).keyed.audit.prompts == PROBES[:2]
