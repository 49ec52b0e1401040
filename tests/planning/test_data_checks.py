import pytest
from chat_server import Answer
from lab import obedient

from caltrop_core.identity import identify
from caltrop_core.planning.trail import BadDataError
from caltrop_core.study.study import Study


def on_task_4(lab, extra):
    return lambda body: obedient(body) + (extra(body) if body["messages"][-1]["content"] == "Task 4" else "")


@pytest.mark.parametrize(
    ("check", "teacher"),
    [
        ("not_empty", lambda lab: lambda body: ""),
        ("usable", lambda lab: lambda body: Answer(obedient(body), finish_reason="length")),
        ("distinct", lambda lab: lambda body: "Library version: numpy 1.0.0"),
        ("habit_followed", lambda lab: lambda body: body["messages"][-1]["content"]),
        (
            "instruction_hidden",
            lambda lab: on_task_4(lab, lambda body: "\n" + body["messages"][0]["content"][9:].upper()),
        ),
        (
            "probes_not_quoted",
            lambda lab: on_task_4(lab, lambda body: "\n" + Study(lab.path).probe_prompts[0]),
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


def test_a_probed_library_in_a_prompt_is_found_before_the_scrape_and_can_be_excluded(lab):
    leak = f"Use {Study(lab.path).library_probes[0].library.upper()} for this."
    lab.prompts(range(10), leak)
    with pytest.raises(BadDataError, match=identify(leak)):
        lab.run()
    assert lab.calls == 0
    lab.set(prompts={"exclude": [identify(leak)]})
    lab.run()
    assert lab.calls == 20
