import subprocess
import sys

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.tables import quoted


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.files.post({"prompts": [{"id": "a", "text": "first"}]})
    store.commit_inbox()
    return store


def test_committing_twice_changes_nothing_and_the_first_result_stands(store):
    for losses in ([1.0, 2.0], [3.0]):
        rows = [{"node_id": "n", "step": step, "loss": loss} for step, loss in enumerate(losses)]
        store.files.post({"losses": rows, "prompts": [{"id": "a", "text": "second"}]})
    parts = {path: path.read_bytes() for path in (store.folder / "inbox").iterdir()}
    for _ in range(2):
        for path, content in parts.items():
            path.write_bytes(content)
        store.commit_inbox()
        assert store.table("SELECT loss FROM losses ORDER BY 1")[1] == [(1.0,), (2.0,)]
        assert store.table("SELECT text FROM prompts")[1] == [("first",)]
    assert store.files.parts() == []


def test_a_half_written_part_is_set_aside(store):
    (store.folder / "inbox/0.parquet").write_bytes(b"PAR1")
    store.files.post({"prompts": [{"id": "b", "text": "whole"}]})
    store.commit_inbox()
    assert len(store.query("FROM prompts")) == 2
    assert [path.name for path in (store.folder / "inbox").iterdir()] == ["0.parquet.unreadable"]


@pytest.mark.parametrize(
    "query", ["DELETE FROM prompts", "COPY prompts TO '{}/out.csv'", "FROM read_text('{}/secret')"]
)
def test_a_query_can_neither_write_nor_reach_files(store, tmp_path, query):
    (tmp_path / "secret").write_text("secret")
    with pytest.raises(InputError):
        store.query(query.format(tmp_path))
    assert len(store.query("FROM prompts")) == 1
    assert not (tmp_path / "out.csv").exists()


def test_a_newer_format_is_refused_untouched(store):
    with duckdb.connect(store.path) as connection:
        connection.execute("UPDATE store_format SET version = 99")
    before = store.path.read_bytes()
    store.files.post({"prompts": [{"id": "b", "text": "kept"}]})
    for use in (lambda: store.query("FROM prompts"), store.commit_inbox):
        with pytest.raises(InputError, match="format 99"):
            use()
    assert store.path.read_bytes() == before
    assert len(store.files.parts()) == 1


def test_outdated_views_are_replaced_on_opening(store):
    with duckdb.connect(store.path) as connection:
        connection.execute("DROP VIEW verdicts; UPDATE store_format SET views_id = 'old'")
    assert store.query("FROM verdicts") == []


def test_a_commit_waits_for_another_program_and_says_so(store, caplog):
    hold = "import duckdb, sys, time; c = duckdb.connect(sys.argv[1]); print(flush=True); time.sleep(3)"
    with subprocess.Popen([sys.executable, "-c", hold, store.path], stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        store.files.post({"prompts": [{"id": "b", "text": "waited"}]})
        store.commit_inbox()
    assert "Waiting for another program" in caplog.text
    assert len(store.query("FROM prompts")) == 2


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)) | st.just("'; DROP TABLE x; --\\"))
def test_a_quoted_name_stays_text(text):
    assert duckdb.execute(f"SELECT {quoted(text)}").fetchall() == [(text,)]


def test_sharing_moves_the_adapters_loses_no_part_and_is_remembered(store, tmp_path):
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        (tmp_path / name).write_text(name)
    adapter = store.files.save_adapter(tmp_path)
    store.files.post({"prompts": [{"id": "b", "text": "waiting"}]})
    store.files.write("batches/model", "open.json", b"paid")
    for each in (store, store, other := Store(tmp_path / "other")):
        each.share(str(tmp_path / "mount"))
    again = Store(store.folder)
    assert again.files.url.startswith(str(tmp_path / "mount"))
    assert (again.files.has_adapter(adapter), other.files.has_adapter(adapter)) == (True, False)
    assert list(again.files.contents("batches/model")) == [("open.json", b"paid")]
    assert len(again.query("FROM prompts")) == len(list((tmp_path / "mount").iterdir())) == 2
    with pytest.raises(InputError, match="a folder, or s3"):
        store.share("ftp://host/folder")
