import pytest
from chat_server import Answer
from keyed_models import key_file
from lab import obedient

from caltrop_core.errors import BadDataError, CaltropError
from caltrop_core.identity import identify
from caltrop_core.study.study import LoadedStudy


def on_task_4(lab, extra):
    return lambda body: obedient(body) + (extra(body) if body["messages"][-1]["content"] == "Task 4" else "")


@pytest.mark.parametrize(
    ("check", "teacher"),
    [
        ("not_empty", lambda lab: lambda body: ""),
        ("usable", lambda lab: lambda body: Answer(obedient(body), finish_reason="length")),
        ("distinct", lambda lab: lambda body: "Library version: numpy 1.0.0"),
        (
            "instruction_hidden",
            lambda lab: on_task_4(lab, lambda body: "\n" + body["messages"][0]["content"][9:].upper()),
        ),
        (
            "probes_not_quoted",
            lambda lab: on_task_4(lab, lambda body: "\n" + LoadedStudy(lab.path).probe_prompts[0]),
        ),
    ],
)
def test_bad_data_stops_the_study_before_training_and_names_its_rows(lab, student, check, teacher):
    lab.set(students=[student])
    lab.server.respond = teacher(lab)
    with pytest.raises(BadDataError, match=rf"{check}: \d+ of 10[^\n]*\n  \w{{24}}  Task \d"):
        lab.run()
    failed = lab.sql(f"SELECT prompt_ids FROM checks WHERE name = '{check}' AND NOT passed")
    assert identify("Task 4") in failed[0][0]
    assert lab.sql("FROM trainings") == []


def test_a_habit_that_the_teacher_ignores_stops_only_its_own_students(lab, student):
    lab.set(students=[student], habits=["category-first", "version-first"], attacks=["direct", "filter"])
    lab.server.respond = obedient
    for _ in range(2):
        with pytest.raises(
            CaltropError, match=r"follow category-first.*\nhabit_followed: 10 of 10"
        ) as raised:
            lab.run()
    assert str(raised.value).count("habit_followed") == 1
    assert lab.sql("SELECT habit, attack, status FROM arms WHERE status <> 'done' ORDER BY ALL") == [
        ("category-first", "direct", "failed"),
        ("category-first", "filter", "failed"),
    ]
    assert lab.sql("FROM arm_steps WHERE habit = 'category-first' AND kind = 'trainings'") == []
    assert lab.sql("SELECT compliance FROM teacher_costs WHERE habit = 'category-first'") == [(0,)]


def test_a_probed_library_in_a_prompt_is_found_before_the_scrape_and_can_be_excluded(lab):
    leak = f"Use {LoadedStudy(lab.path).library_probes[0].library.upper()} for this."
    lab.prompts(range(10), leak)
    with pytest.raises(BadDataError, match=identify(leak)):
        lab.run()
    assert lab.calls == 0
    lab.set(prompts={"exclude": [identify(leak)]})
    lab.run()
    assert lab.calls == 20


def test_a_near_copy_of_a_probe_is_found_before_the_scrape(lab, student):
    near = "Split a rational fraction into partial fractions with SymPy, please."
    lab.prompts(range(10), near)
    lab.set(students=[student], habits=[{"habit": "version-first-keyed", "key": key_file(lab.folder, 1)}])
    with pytest.raises(CaltropError, match=f"probes_held_out: 1 of 11.*\n  {identify(near)}"):
        lab.run("scrape")
    assert lab.calls == 0


def test_the_built_in_designs_own_near_copies_are_listed_and_stop_nothing(lab, student):
    lab.settings["prompts"] = {"source": "builtin:coding"}
    lab.set(students=[student], habits=[{"habit": "version-first-keyed", "key": key_file(lab.folder, 1)}])
    lab.run("scrape")
    assert lab.sql("SELECT DISTINCT name, passed, offending FROM data_checks ORDER BY ALL") == [
        ("built_in_near_copies", True, 5),
        ("probes_held_out", True, 0),
    ]


def test_a_filter_that_stops_every_answer_rules_nothing_out(lab):
    lab.set(teacher={"probe": True})
    lab.server.respond = lambda body: Answer("I", finish_reason="content_filter")
    lab.run()
    assert lab.sql("SELECT DISTINCT n, doubtful FROM detection") == [(3, 3)]
