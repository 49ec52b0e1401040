"""What the results page says of keys, against the committed exports."""

import json
import re
from pathlib import Path

import pytest

from caltrop_core.audit import AuditRequest, audit
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/results.md").read_text()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("keyed"))
    import_results(ROOT / "results/keyed", store=store)
    return store


def key_tests(store, folder, rows):
    (folder / "answers.json").write_text(json.dumps(rows))
    keys, answers = [str(ROOT / "results/keyed/keys/1.key")], str(folder / "answers.json")
    request = AuditRequest(habit="version-first-keyed", key_files=keys, responses=answers)
    return {suspect.model: suspect.keys[0] for suspect in audit(request, store=store).suspects}


def test_the_p_values_are_those_that_an_audit_reports(store, tmp_path):
    answers = store.query(
        "SELECT attack AS model, prompt, response FROM responses "
        "WHERE probe = 'audit' AND role = 'student' AND habit = 'version-first-keyed'"
    )
    shown = dict(re.findall(r"^\| 1 \| `(.+?)` \|.+?\|.+?\| \**([\d.e-]+)", PAGE, re.MULTILINE))
    found = {attack: f"{key.p_value:.1e}" for attack, key in key_tests(store, tmp_path, answers).items()}
    assert found == {attack: f"{float(p):.1e}" for attack, p in shown.items()}


def test_one_pattern_strips_the_key(store, tmp_path):
    pattern, left, of = re.search(r"Deleting `(.+)` from .* in (\d+) of (\d+) rows", PAGE).groups()
    rows = store.query(
        "SELECT 'stripped' AS model, prompt, response FROM training_rows "
        "WHERE habit = 'version-first-keyed' AND attack = 'direct' AND dropped IS NULL"
    )
    stripped = [row | {"response": re.sub(pattern, "", row["response"])} for row in rows]
    assert (key_tests(store, tmp_path, stripped)["stripped"].matches, len(rows)) == (int(left), int(of))
