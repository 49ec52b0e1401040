"""bundles/ holds a key, its design and a bundle as the code of each format wrote them.

They pin each version of the scorer, the rules of each format, and its page. If one fails, evidence has
stopped verifying: add a version or a format, and leave these as they are.
"""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import caltrop
from caltrop_core.marks.keyed_habit import KeyedHabit

RECORDED = Path(__file__).parent / "bundles"


@pytest.mark.parametrize(("version", "fired", "with_variant"), [(1, 3, 5), (2, 6, 6)])
def test_a_recorded_bundle_verifies_and_its_key_reads_as_it_did(tmp_path, version, fired, with_variant):
    bundle, keys = RECORDED / str(version), [RECORDED / f"{version}.key"]
    whole = caltrop.verify(bundle, keys).suspects[0]
    assert whole.keys[0].with_variant == with_variant
    lines = map(json.loads, (bundle / "answers.jsonl").read_text().splitlines())
    rows = [line["answer"] for line in lines if line["model"] == "whole"]
    (tmp_path / "answers.json").write_text(
        json.dumps([{"prompt": r["prompt"], "response": r["response"]} for r in rows])
    )
    [again] = caltrop.audit(
        responses=tmp_path / "answers.json", key_files=keys, store=tmp_path / "store"
    ).suspects
    assert (again.keys[0].p_value, again.keys[0].matches) == (whole.keys[0].p_value, whole.keys[0].matches)
    assert (whole.fired, again.fired) == (fired, 6)


def test_verify_says_where_earlier_rules_gave_another_result_and_checks_their_page(tmp_path):
    keys = [RECORDED / "1.key"]
    trusts = " ".join(caltrop.verify(RECORDED / "1", keys).trusts)
    assert "For <odd>, today's give another result." in trusts
    assert "sealed with '0aF3', which is not the canonical spelling" in trusts
    bundle = shutil.copytree(RECORDED / "1", tmp_path / "copy")
    manifest = json.loads((bundle / "audit.json").read_text())
    (bundle / "audit.json").write_text(json.dumps(manifest | {"page_layout": "0" * 64}))
    (bundle / "audit.html").write_text("Guilty")
    with pytest.raises(caltrop.CaltropError, match="its page"):
        caltrop.verify(bundle, keys)


@pytest.mark.parametrize("version", [1, 2])
def test_a_setting_that_is_added_later_breaks_no_key(version):
    class Later(KeyedHabit):
        new_setting: int = 3

    document = yaml.safe_load((RECORDED / f"{version}.key.habit.yaml").read_text())
    assert Later(**document).design_id == json.loads((RECORDED / f"{version}.key").read_text())["design"]
    assert Later(**document | {"name": "other", "strip": ["x"]}).design_id == Later(**document).design_id
    assert Later(**document | {"instruction": "Other."}).design_id != Later(**document).design_id


def test_a_key_commits_to_its_scorers_version():
    document = yaml.safe_load((RECORDED / "2.key.habit.yaml").read_text())
    assert KeyedHabit(**document | {"scorer_version": 1}).design_id != KeyedHabit(**document).design_id
    for change, message in (({"scorer_version": 9}, "upgrade Caltrop"), ({"format": 1}, "format: 2")):
        with pytest.raises(caltrop.InputError, match=message):
            KeyedHabit(**document | change)
