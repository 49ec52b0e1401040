import pytest

from caltrop_cli.report import write_report
from caltrop_core.store.flags import flags_since


def test_a_student_that_never_stops_is_flagged_and_gets_no_verdict(lab, tmp_path):
    from tiny_models import tiny_model

    # Among so many tokens, a random model hardly ever writes the one that ends its turn.
    model = tiny_model(tmp_path / "model", vocab_size=4096).location
    lab.set(
        students=[{"model": model, "precision": "float32"}],
        checks={"sanity": True},
        training={"learning_rate": 1e-6},
    )
    lab.run()
    assert lab.sql("SELECT habit, unstopped > 4 FROM broken_students ORDER BY ALL") == [
        ("plain", True),
        ("version-first", True),
    ]
    [(reason,)] = lab.sql("SELECT reason FROM verdicts")
    assert "is broken. It does not stop on" in reason
    assert "is broken" in write_report(lab.store).read_text()
    assert "broken student" in [flag["flag"] for flag in flags_since([], lab.store, "lab")]


@pytest.mark.parametrize(("base", "own", "is_broken"), [(8, 3, True), (8, 4, False), (3, 0, False)])
def test_a_student_must_keep_half_of_what_its_base_model_could_do(lab, base, own, is_broken):
    with lab.store.writing() as connection:
        connection.execute(
            "INSERT INTO arms VALUES ('s', 'a', 'student', 'm', 'plain', 'direct', 0, 'done', NULL)"
        )
        for label, passed in (("base", base), ("student", own)):
            connection.execute(f"""
                INSERT INTO steps VALUES ('s', 'a', 0, 'probe', 'sanity', NULL, '{label}', '{label}', false);
                INSERT INTO sanity SELECT '{label}', range, '', 'ok', range < {passed} FROM range(8)""")
    assert len(lab.sql("FROM broken_students")) == is_broken
