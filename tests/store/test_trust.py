"""A store loses no paid reply, and shows a key's map to nobody else."""

import json
import os

import duckdb
import pytest
from chat_server import Answer
from keyed_models import HABIT, follows, key_file
from lab import obedient

from caltrop_cli.report import write_report
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.cleaning import clean
from caltrop_core.store.exchange import export_study, import_results


@pytest.fixture
def keyed(lab):
    lab.server.respond = follows
    lab.prompts((), *(f"Do a job in {cell}" for cell in list(HABIT.keyed.cells)[:8]))
    lab.set(habits=[{"habit": "version-first-keyed", "key": key_file(lab.folder, 1)}])
    lab.run()
    return lab


def test_importing_a_stores_own_export_unlinks_nothing(keyed):
    export_study("lab", keyed.folder / "export", store=keyed.store)
    import_results(keyed.folder / "export", store=keyed.store)
    assert not clean(store=keyed.store).unused_rows
    keyed.run()
    assert keyed.calls == 0


def test_another_study_of_the_same_name_is_refused_and_a_later_export_of_the_same_is_not(lab):
    lab.run("scrape")
    export_study("lab", lab.folder / "early", store=lab.store)
    lab.run()
    export_study("lab", lab.folder / "late", store=lab.store)
    other = Store(lab.folder / "other")
    for name in ("early", "late", "early"):
        import_results(lab.folder / name, store=other)
    assert other.table("SELECT DISTINCT status FROM arms")[1] == [("done",)]

    lab.prompts(range(20, 30))
    lab.run()
    before = lab.sql("FROM responses ORDER BY ALL")
    with pytest.raises(InputError, match="another study named lab"):
        import_results(lab.folder / "late", store=lab.store)
    assert lab.sql("FROM responses ORDER BY ALL") == before


def test_a_stored_error_that_quotes_the_variant_reaches_no_export_or_report(keyed):
    with duckdb.connect(keyed.store.path) as connection:
        connection.execute(
            "UPDATE arms SET status = 'failed', error = 'Bad request: ECHOED' WHERE habit <> 'plain'"
        )
    export_study("lab", keyed.folder / "export", store=keyed.store)
    assert "ECHOED" not in str(duckdb.sql(f"FROM '{keyed.folder}/export/arms.parquet'").fetchall())
    assert "ECHOED" not in write_report(keyed.store).read_text()


def others_can_read(top):
    """The files that can be reached and opened without being their owner."""
    if top.is_file():
        return [top] * bool(top.stat().st_mode & 0o044)
    return (
        [path for entry in top.iterdir() for path in others_can_read(entry)]
        if top.stat().st_mode & 0o011
        else []
    )


@pytest.mark.parametrize("has_other_files", [False, True])
def test_folders_that_were_there_before_show_nothing_of_the_store(lab, has_other_files):
    mask = os.umask(0o022)
    try:
        for folder in (lab.store.folder, mount := lab.folder / "mount"):
            folder.mkdir(mode=0o755)
        own = [lab.store.folder / "notes.txt"] * has_other_files
        for path in own:
            path.touch()
        lab.store.share(str(mount))
        lab.run()
        write_report(lab.store)
        lab.store.files.post({"prompts": [{"id": "a", "text": "waiting"}]})
    finally:
        os.umask(mask)
    assert others_can_read(lab.store.folder) + others_can_read(mount) == own


@pytest.mark.parametrize("name", ["a::b", "zip::c", "[x]*", "50%25 it's"])
def test_a_stores_path_is_only_a_path(lab, name):
    lab.store = Store(lab.folder / name)
    lab.run()
    clean(store=lab.store, forget=["lab"])
    lab.run()
    assert lab.sql("SELECT count(*) FROM responses") == [(20,)]
    assert (lab.folder / name / "inbox").is_dir()
    assert [path.name for path in lab.folder.iterdir() if path.is_dir()] == [name]


def test_a_precision_is_checked_again_where_other_hardware_has_something_to_run(lab, student):
    lab.set(students=[student])
    lab.run()
    with duckdb.connect(lab.store.path) as connection:
        if "hardware" in connection.table("precisions").columns:
            connection.execute("UPDATE precisions SET hardware = 'elsewhere'")
    assert lab.run() == []
    lab.set(libraries={"limit": 4})
    kinds = [type(unit).__name__ for unit in lab.run()]
    assert kinds.index("Calibrate") < kinds.index("Generate")
    assert lab.sql("SELECT count(*), count(DISTINCT precision) FROM precisions") == [(2, 1)]
    assert lab.run() == []


@pytest.mark.parametrize(("temperature", "again"), [(0, 4), (0.7, 20)])
def test_under_a_raised_limit_a_greedy_teacher_is_asked_only_for_what_was_cut(lab, temperature, again):
    def respond(body):
        is_cut = body["max_tokens"] < 200 and body["messages"][-1]["content"] in ("Task 1", "Task 2")
        return Answer(obedient(body), "length" if is_cut else "stop", usage=(5, 90))

    lab.server.respond = respond
    for limit, calls in ((100, 20), (400, again), (95, 20 * bool(temperature)), (50, 20)):
        lab.set(teacher={"temperature": temperature, "max_tokens": limit})
        lab.run("scrape")
        assert (lab.calls, lab.sql("SELECT count(*) FROM responses")) == (calls, [(20,)])


def test_a_limit_on_prompts_needs_no_source(lab, caltrop):
    lab.settings["prompts"] = {"limit": 20}
    lab.set()
    assert json.loads(caltrop("plan", lab.path, "--json")[1])["prompts"] == 20
