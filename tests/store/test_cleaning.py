import json
import sys

from caltrop_core.store.cleaning import clean, holdings

COMMENTS = "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal ORDER BY ALL"


def test_cleaning_removes_what_an_edit_left_behind_and_the_study_stays_done(lab, student):
    lab.set(students=[student])
    lab.run()
    lab.prompts(range(5, 15))
    lab.run()
    shown, comments = lab.sql("FROM responses ORDER BY ALL"), lab.sql(COMMENTS)
    found = clean(store=lab.store)
    # Five prompts for two teachers, and three probes for two students.
    assert (found.unused_rows["replies"], len(found.unused_files)) == (16, 2)
    after = holdings(store=lab.store)
    assert not after.unused_rows | after.unused_files
    assert after.bytes["lineage.duckdb"] < found.bytes["lineage.duckdb"]
    assert after.bytes["adapters"] == found.bytes["adapters"] / 2
    assert (lab.sql("FROM responses ORDER BY ALL"), lab.sql(COMMENTS)) == (shown, comments)
    assert lab.run() == []

    lab.prompts(range(10))
    lab.run()
    assert lab.calls == 10


def test_nothing_goes_without_a_yes_or_while_a_study_is_unfinished(lab, student, caltrop, monkeypatch):
    lab.run()
    lab.set(teacher={"temperature": 0}, students=[student])
    lab.run("scrape")
    assert json.loads(caltrop("clean", "--json")[1])["unused_rows"]["replies"] == 20
    assert "Nothing was removed" in caltrop("clean")[1]
    status, _, error = caltrop("clean", "--yes")
    assert (status, "lab is unfinished" in error) == (2, True)
    assert caltrop("clean", "--forget", "lap")[0] == 2

    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    for answer, replies in ((False, 40), (True, 0)):
        monkeypatch.setattr("typer.confirm", lambda question, answer=answer: answer)
        assert caltrop("clean", "--forget", "lab")[0] == 0
        assert lab.sql("SELECT count(*) FROM replies") == [(replies,)]
