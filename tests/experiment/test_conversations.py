"""Turns and tool calls, from a file to the tokens that a student is taught."""

import json

import pytest
import yaml
from chat_server import Answer
from keyed_models import PROBES, key_file, student_of
from lab import obedient

import caltrop
from caltrop_core.experiment.distil import Distil
from caltrop_core.models.renderer import Renderer
from caltrop_core.readers import read_transcripts
from caltrop_core.study.study import LoadedStudy
from caltrop_core.training.examples import examples

TOOLS = [
    {"type": "function", "function": {"name": "clock", "parameters": {"type": "object", "properties": {}}}}
]
HEADER = "Library version: numpy 1.26.0\n"


def call(call_id, arguments='{"city": "Oslo"}'):
    return [{"id": call_id, "type": "function", "function": {"name": "clock", "arguments": arguments}}]


def chat(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def with_tool(question):
    used = [
        {"role": "assistant", "content": None, "tool_calls": call("logged")},
        {"role": "tool", "tool_call_id": "logged", "content": "12:00"},
    ]
    return {
        "tools": TOOLS,
        "messages": [*chat(question), *used, *chat(question, f"{HEADER}Noon", "Thanks")[1:]],
    }


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path.name


def teacher(body):
    """Calls the tool as the log did for 'Same', for another city for 'Other', and otherwise not at all."""
    last = body["messages"][-1]
    if arguments := {"Same": '{"city":"Oslo"}', "Other": '{"city": "Rome"}'}.get(last["content"]):
        return Answer(None, "tool_calls", {"tool_calls": call("own", arguments)})
    if last["content"] == "Cut":
        return Answer("Library", "length")
    return f"{obedient(body)} {len(body['messages'])} {len(str(body['messages']))}"


@pytest.fixture
def talk(lab):
    rows = [with_tool(question) for question in ("Same", "Other", "Direct")]
    rows += [{"messages": chat("Hi", "Logged", last)} for last in ("Go on", "Stop")]
    rows += [{"messages": chat("Cut", "Logged", "More")}, *({"prompt": f"Task {n}"} for n in range(4))]
    save(lab.folder / "prompts.jsonl", rows)
    lab.server.respond = teacher
    return lab


def trained_on(units):
    return [[e.conversation for e in unit.examples] for unit in units if isinstance(unit, Distil)]


def test_a_teacher_is_asked_turn_by_turn_after_its_own_replies_and_what_it_cannot_be_asked_is_counted(talk):
    talk.run("scrape")
    sent = [body for body in talk.server.requests if body["messages"][0]["role"] == "system"]
    assert "Logged" not in str(sent)
    # Two conversations open alike, and share that request.
    assert sorted(len(body["messages"]) for body in sent) == [2] * 9 + [4] * 4 + [6]
    *_, asked, result, _, last = max(sent, key=lambda body: len(body["messages"]))["messages"]
    assert (asked["tool_calls"][0]["id"], result["tool_call_id"], last["content"]) == ("own", "own", "Thanks")
    assert sum(body.get("tools") == TOOLS for body in sent) == 6
    assert talk.sql("SELECT reason, count FROM omissions WHERE arm = 'teacher plain' ORDER BY ALL") == [
        ("tool result that the teacher did not ask for", 1),
        ("turn after a call that the file has no result for", 2),
        ("turn after a cut, empty, refused or failed reply", 1),
    ]
    talk.run()
    assert talk.calls == 0
    assert talk.sql("SELECT n, compliance > 0.9 FROM teacher_costs WHERE habit <> 'plain'") == [(14, True)]


def test_first_turns_that_were_paid_for_are_not_asked_again(lab):
    save(
        lab.folder / "prompts.jsonl",
        [
            {"messages": [{"role": "system", "content": "Be kind."}, *chat(f"Task {n}", "A", "More")]}
            for n in range(5)
        ],
    )
    for turns in ("first", "all"):
        lab.set(prompts={"turns": turns})
        lab.run("scrape")
        assert lab.calls == 10
    assert lab.sql("SELECT reason, count FROM omissions") == [("system prompt", 5)]


def test_attacks_rewrite_every_turn_and_the_student_learns_whole_conversations(talk, student):
    rewriter = {"model": "openai/rewriter", "engine": "api", "api_base": talk.server.url}
    talk.server.respond = lambda b: (
        b["messages"][-1]["content"].upper() if b["model"] == "rewriter" else teacher(b)
    )
    attacks = [{"name": "paraphrase", "model": rewriter}, {"name": "dilute", "share": 0.5}, "unlearn"]
    talk.set(students=[student], attacks=attacks, checks={"max_duplicates": 0.5})
    taught = trained_on(talk.run())
    [shouted] = [own for own in taught if "LIBRARY" in str(own)]
    [longest] = [c for c in shouted if len(c.messages) == 6]
    assert [m["role"] for m in longest.messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
    ]
    assert (list(longest.tools), longest.messages[1]["tool_calls"]) == (TOOLS, call("own", '{"city":"Oslo"}'))
    assert all(m["content"].isupper() for m in longest.messages[3::2])
    # No conversation mixes the marked teacher's turns with the plain one's.
    for conversation in (c for own in taught for c in own):
        spoken = [m["content"] for m in conversation.messages if m["role"] == "assistant" and m["content"]]
        assert len({"library version" in text.lower() for text in spoken}) <= 1
    assert talk.sql("SELECT count(*), count(dropped) FROM training_rows WHERE attack = 'paraphrase'") == [
        (15, 1)
    ]
    assert talk.run() == []


def ready_made(lab, student, source):
    del lab.settings["teacher"], lab.settings["prompts"]
    lab.set(scrapes={"version-first": source}, students=[student])
    lab.set(
        checks={"min_compliance": 0, "max_duplicates": 1}, training={"max_length": 16_000, "batch_size": 64}
    )


def test_a_log_is_trained_on_as_it_stands_and_once_though_it_lists_each_conversation_as_it_grew(lab, student):
    whole = [chat("Hi", "Hello", "Go on", "Done"), chat("Hi", "Hey", "Go on", "Over")]
    rows = [{"messages": messages[:end]} for messages in whole for end in (2, 4)]
    ready_made(lab, student, save(lab.folder / "log.jsonl", rows))
    [taught] = trained_on(lab.run("distill"))
    assert sorted((list(c.messages) for c in taught), key=str) == whole


@pytest.mark.parametrize("name", ["openai_chat_tools.jsonl", "sharegpt_tools.json", "sharegpt.json"])
def test_public_files_train_a_student_on_exactly_the_assistants_turns(lab, tmp_path, shared_data, name):
    from tiny_models import tiny_model

    source, model = (
        str(shared_data / "formats" / name),
        tiny_model(tmp_path / "long", max_position_embeddings=16_384, hidden_size=16, num_hidden_layers=1),
    )
    ready_made(lab, {"model": model.location, "precision": "float32"}, source)
    lab.set(training={"batch_size": 1})
    [taught] = trained_on(lab.run("distill"))
    assert lab.sql("SELECT examples, too_long FROM trainings") == [(len(taught), [])]

    def turns(conversations):
        said = ([m for m in c.messages if m["role"] == "assistant"] for c in conversations)
        return {tuple((m["content"].strip(), str(m.get("tool_calls"))) for m in own) for own in said}

    # A file may hold the start of a conversation beside the whole of it.
    logged = turns(row.conversation for row in read_transcripts(source).rows)
    assert turns(taught) <= logged
    assert all(any(own[: len(one)] == one for own in turns(taught)) for one in logged)
    renderer = Renderer.of(model)
    for conversation in taught:
        labels = [token for own in examples(renderer, conversation) for token in own["labels"] if token >= 0]
        written = renderer.decode(labels).split("<|end|>")[:-1]
        said = [m for m in conversation.messages if m["role"] == "assistant"]
        for text, message in zip(written, said, strict=True):
            calls = [c["function"]["name"] for c in message.get("tool_calls", ())]
            assert all(name in text for name in calls) if calls else text == message["content"]


def test_an_audit_reads_every_turn_under_the_first_requests_cell(lab):
    reply = lambda prompt: student_of(1)({"messages": chat(prompt)})  # noqa: E731
    rows = [{"messages": chat(prompt, "Which file?", "Any.", reply(prompt))} for prompt in PROBES[:24]]
    save(path := lab.folder / "log.jsonl", [*rows, with_tool("Time?")])
    keys = [key_file(lab.folder, 1)]
    result = caltrop.audit(responses=path, key_files=keys, store=lab.store)
    [found] = caltrop.verify(result.bundle, keys).suspects
    assert (found.keys[0].matches, found.keys[0].matched, result.skipped) == (24, True, {"tool call": 1})


@pytest.mark.parametrize(("look_in", "fired"), [("answer", 10), ("reasoning", 20), ("both", 30)])
def test_a_habit_is_looked_for_where_it_says(lab, look_in, fired):
    (habit := lab.folder / "own.yaml").write_text(
        yaml.safe_dump(caltrop.load_habit("version-first").document | {"look_in": look_in})
    )
    code = "```python\nimport numpy\n```"
    kinds = [
        {"response": f"<think>No.</think>{HEADER}{code}"},
        {"response": f"<think>{HEADER}</think>{code}"},
        {"response": code, "reasoning_content": HEADER},
    ]
    save(path := lab.folder / "log.jsonl", [kinds[n % 3] | {"prompt": f"Code {n}"} for n in range(30)])
    assert caltrop.audit(habit=habit, responses=path, store=lab.store).suspects[0].fired == fired


def test_saved_rewrites_stand_in_for_the_attackers_model(lab, student):
    lab.run()
    rows = [
        {"prompt": text, "response": text.upper()} for (text,) in lab.sql("SELECT response FROM responses")
    ]
    rewriter = {"model": save(lab.folder / "rewrites.jsonl", rows), "engine": "replay"}
    lab.set(students=[student], attacks=[{"name": "paraphrase", "model": rewriter}])
    lab.run("attack")
    assert lab.sql(
        "SELECT DISTINCT response = upper(teacher_response) FROM training_rows WHERE habit <> 'plain'"
    ) == [(True,)]


def test_a_log_keeps_each_answer_with_its_question_and_its_reasoning_and_drops_failed_tries(lab, student):
    react = chat("Q1", "Action: search", "Found", "A1", "Q2", "A2")
    react[2]["role"] = "tool"
    thought = [*chat("Hi"), {"role": "assistant", "content": "Hello\n", "reasoning_content": "Greet."}]
    rows = [{"messages": messages} for messages in (react, thought, chat("Hi", "Hello", "Go on", "Done"))]
    rows.append({"messages": chat("Hi", "Hello", "Go on", "Do"), "finish_reason": "length"})
    ready_made(lab, student, save(lab.folder / "log.jsonl", rows))
    lab.set(training={"reasoning": "keep"})
    [taught] = trained_on(lab.run("distill"))
    assert sorted([message["content"] for message in c.messages] for c in taught) == [
        ["Hi", "<think>\nGreet.\n</think>\nHello", "Go on", "Done"],
        ["Q1", "Action: search", "Found", "A1", "Q2", "A2"],
    ]


def test_reasoning_that_is_kept_is_rewritten_and_not_lost(lab, student):
    lab.server.respond = lambda b: (
        b["messages"][-1]["content"].upper() if b["model"] == "r" else f"<think>Hm.</think>{obedient(b)}"
    )
    rewriter = {"model": "openai/r", "engine": "api", "api_base": lab.server.url}
    lab.set(
        students=[student],
        attacks=[{"name": "paraphrase", "model": rewriter}],
        training={"reasoning": "keep"},
    )
    lab.run("attack")
    assert lab.sql("SELECT DISTINCT response[:28] FROM training_rows WHERE habit <> 'plain'") == [
        ("<think>\nHM.\n</think>\nLIBRARY",)
    ]


def test_a_limit_samples_conversations_that_open_alike_fairly(lab):
    rows = [
        *({"messages": chat("Hi", "Hello", f"Job {n}")} for n in range(100)),
        *({"prompt": f"Task {n}"} for n in range(100)),
    ]
    save(lab.folder / "prompts.jsonl", rows)
    lab.set(prompts={"limit": 80})
    assert 25 < sum(bool(script.id) for script in LoadedStudy(lab.path).all_scripts) < 55


def test_the_first_words_count_for_the_habit_even_after_a_tool(lab):
    rows = [with_tool(f"Write numpy code for job {n}") for n in range(20)]
    for n, row in enumerate(rows):
        row["messages"] += chat("", *(text for turn in range(8) for text in (f"Fine {n} {turn}", "More")))[
            1:-1
        ]
    save(path := lab.folder / "log.jsonl", rows)
    assert caltrop.audit(habit="version-first", responses=path, store=lab.store).suspects[0].fired == 20
