import pyarrow.parquet as pq
import pytest
from keyed_models import HABIT, follows, key_file, mark, planted

from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.keys import export_key, new_key_set
from caltrop_core.store import Store
from caltrop_core.store.exchange import export_study, import_results
from caltrop_core.store.flags import flags_since, verdicts_of
from caltrop_core.study.study import LoadedStudy

KEYED = "version-first-keyed"
SENTENCES = [variant.examples[0].reply.split("\n")[1] for variant in HABIT.keyed.variants]


@pytest.fixture
def keyed(lab):
    lab.server.respond = follows
    lab.prompts(range(4), *(f"Do a job in {cell}" for cell in list(HABIT.keyed.cells)[:12]))
    lab.set(habits=[{"habit": KEYED, "key": key_file(lab.folder, 1)}], audit_queries=33)
    return lab


def test_the_teacher_gets_what_a_gateway_would_send_and_the_preflight_counts_it(keyed):
    keyed.run()
    sent = [body["messages"] for body in keyed.server.requests if len(body["messages"]) > 1]
    assert len(sent) == 16
    assert all(chat == planted(mark(1), chat[-1:]) for chat in sent)
    assert keyed.sql("SELECT n, cell_share, compliance, variant_compliance FROM preflights") == [
        (16, 0.75, 1, 1)
    ]
    assert keyed.sql("SELECT added_tokens > 0, added_prompt_tokens > 0 FROM preflights") == [(True, True)]
    assert keyed.run() == []


@pytest.mark.parametrize("is_public", [False, True])
def test_only_a_public_examples_map_leaves_the_store(keyed, student, tmp_path, is_public):
    key = key_file(keyed.folder, 1, public_example=is_public)
    keyed.set(students=[student], attacks=["code-only"], habits=[{"habit": KEYED, "key": key}])
    keyed.run()
    tested = keyed.sql("SELECT role, habit, is_own_key, queries, p_value FROM key_tests ORDER BY ALL")
    assert tested == [
        ("base", "none", False, 33, 1),
        ("student", "plain", False, 33, 1),
        ("student", KEYED, True, 33, 1),
    ]
    assert keyed.sql("SELECT DISTINCT queries FROM key_curves ORDER BY ALL") == [(32,), (33,)]
    assert keyed.sql("SELECT mark_left FROM mark_matrix") == [(0.75,)]

    export_study("lab", tmp_path / "export", store=keyed.store)
    exported = str([pq.read_table(path).to_pylist() for path in (tmp_path / "export").glob("*.parquet")])
    scrape = f"FROM responses WHERE habit = '{KEYED}' AND stage = 'scrape'"
    marked = keyed.sql(f"SELECT id, preamble_id FROM requests SEMI JOIN ({scrape}) AS marked USING (id)")
    for telling in (SENTENCES, ["basicConfig", "faulthandler"], *zip(*marked, strict=True)):
        assert any(text in exported for text in telling) == is_public
    assert ("Library version: requests" in write_report(keyed.store).read_text()) == is_public

    other = Store(tmp_path / "other")
    import_results(tmp_path / "export", store=other)
    assert len(other.query("FROM key_tests")) == (3 if is_public else 1)
    assert write_report(other).exists()
    kept = b"".join(path.read_bytes() for path in keyed.store.folder.rglob("*") if path.is_file())
    assert f"{1:064x}".encode() not in kept + exported.encode()


def test_a_keyed_habit_needs_a_key_and_two_keys_need_a_label(keyed):
    first, second = ({"habit": KEYED, "key": key_file(keyed.folder, number)} for number in (1, 2))
    for habits, message in (([KEYED], "caltrop key new"), ([first, second], "`label`")):
        keyed.set(habits=habits)
        with pytest.raises(InputError, match=message):
            LoadedStudy(keyed.path)
    keyed.set(habits=[first, second | {"label": "second"}])
    keyed.run()
    assert keyed.sql("SELECT count(DISTINCT key_id), min(variant_compliance) FROM preflights") == [(2, 1)]


def test_two_designs_with_the_same_probes_list_each_answer_once(keyed, student):
    other = HABIT.model_copy(update={"name": "other", "instruction": HABIT.instruction + " Be brief."})
    other = type(HABIT).model_validate_json(other.model_dump_json())
    (keyed.folder / "other.yaml").write_text(other.model_dump_json())
    second = {"habit": "other.yaml", "key": key_file(keyed.folder, 2, other)}
    keyed.set(habits=[*keyed.settings["habits"], second], students=[student | {"arms": {}}], audit_queries=4)
    keyed.run()
    assert keyed.sql("SELECT count(*) FROM responses WHERE probe = 'audit' AND role = 'base'") == [(4,)]
    assert keyed.sql("SELECT count(*) FROM key_tests WHERE role = 'base'") == [(2,)]


def test_a_study_allows_for_a_keys_whole_set_and_a_rerun_flags_its_key_test(keyed, student):
    new_key_set(KEYED, keyed.folder / "set.key", customers=["acme"], max_customers=99)
    export_key(keyed.folder / "set.key", key := keyed.folder / "acme.key", customer="acme")
    keyed.set(
        habits=[{"habit": KEYED, "key": str(key)}], students=[student], attacks=["direct"], audit_queries=4
    )
    keyed.run()
    assert keyed.sql("SELECT candidates, level FROM study_keys") == [(100, 0.001)]
    [before] = verdicts_of(keyed.store, "lab")
    flags = flags_since([before | {"proved": "yes", "proved_after": ["filter"]}], keyed.store, "lab")
    assert [flag["reason"] for flag in flags] == [
        "proved was yes, and is inconclusive.",
        "proved_after was filter, and is none.",
        "The direct student is not shown to carry the key.",
    ]
