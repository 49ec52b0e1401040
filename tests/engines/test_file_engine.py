"""A model that answers by file."""

import json
import stat

import pytest
from lab import obedient
from provider_servers import OpenAi, lines, posted

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Worker
from caltrop_core.errors import AwaitingAnswersError, InputError
from caltrop_core.scheduler.generate import Generate
from caltrop_core.scheduler.unit import Stage
from caltrop_core.store import Store
from caltrop_core.store.lineage import lineage


class Exchange:
    def __init__(self, store):
        self.store, self.folder = store, store.folder / "exchange"

    def run(self, count=4, **settings):
        """Asks for what the store lacks, as a study does."""
        model, known = Model(model="maker/x", engine="file", **settings), self.replies()
        asked = [Request(f"r{n}", Conversation.of(f"Task {n}")) for n in range(count) if f"r{n}" not in known]
        shard = {"requests": asked, "sampling": Sampling(10), "engine": model.kind(model)}
        Generate(id="s", stage=Stage.SCRAPE, label="", generator={}, **shard).perform(
            Worker(self.store.files)
        )

    def replies(self, column="text"):
        return dict(posted(self.store, "replies", "id", column))

    def waiting(self):
        files = sorted((self.folder / "requests").iterdir())
        return {file.name: [json.loads(line) for line in file.read_text().splitlines()] for file in files}

    def answer(self, name, rows):
        (self.folder / "answers" / name).write_text(lines(rows))


@pytest.fixture
def exchange(tmp_path):
    return Exchange(Store(tmp_path / "store"))


def test_a_study_writes_each_arms_requests_and_a_later_run_takes_their_answers(lab):
    lab.set(teacher={"engine": "file", "model": "openai/far-away", "api_base": None})
    exchange = Exchange(lab.store)
    with pytest.raises(AwaitingAnswersError, match=r"(?s)10 of 10 requests .*\n10 of 10 requests"):
        lab.run("scrape")
    assert lab.sql("SELECT DISTINCT status FROM arms") == [("pending",)]
    files = exchange.waiting()
    assert sorted({row["body"]["messages"][0]["role"] for row in rows}.pop() for rows in files.values()) == [
        "system",
        "user",
    ]
    assert stat.S_IMODE((exchange.folder / "requests").stat().st_mode) == 0o700
    for name, rows in files.items():
        assert {(row["body"]["model"], row["body"]["temperature"]) for row in rows} == {("far-away", 0.7)}
        exchange.answer(name, map(OpenAi(obedient).result, rows))
    lab.run("scrape")
    traced = "SELECT count(*) FROM replies JOIN requests USING (id) JOIN prompts p ON p.id = prompt_id"
    assert lab.sql(f"{traced} WHERE contains(replies.text, p.text)") == [(20,)]
    assert (exchange.waiting(), lab.run("scrape"), lab.server.requests) == ({}, [], [])


def test_partial_answers_are_kept_and_the_rest_waits_where_it_was(exchange):
    with pytest.raises(AwaitingAnswersError, match="5 of 5 requests"):
        exchange.run(5, requests_per_file=2)
    names = list(exchange.waiting())
    assert [len(rows) for rows in exchange.waiting().values()] == [2, 2, 1]
    plain = [{"custom_id": f"r{n}", "response": f"Answer\u2028{n}"} for n in (2, 1, 0)]
    expired = {"custom_id": "r3", "response": None, "error": {"code": "batch_expired"}}
    exchange.answer("first.jsonl", [*plain, expired, {"custom_id": "another arm's", "response": "x"}])
    with pytest.raises(AwaitingAnswersError, match=f"2 of 5 .*{names[1]}.*{names[2]}.*batch_expired"):
        exchange.run(5, requests_per_file=2)
    assert exchange.replies() == {f"r{n}": f"Answer\u2028{n}" for n in range(3)}
    left = {name: [row["custom_id"] for row in rows] for name, rows in exchange.waiting().items()}
    assert left == {names[1]: ["r3"], names[2]: ["r4"]}
    last = [
        {"custom_id": "r3", "response": ""},
        {"custom_id": "r4", "response": "Ha", "finish_reason": "length"},
    ]
    exchange.answer("second.jsonl", last)
    exchange.run(5)
    assert exchange.replies("status").items() >= {"r2": "ok", "r3": "empty", "r4": "truncated"}.items()


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b'{"custom_id": "r1", "resp', "is not JSON"),
        (b'{"custom_id": "r1", "response": "caf\xe9"}', "is not JSON in UTF-8"),
        (b'{"custom_id": "r1", "answer": "x"}', "is not an answer"),
        (b'{"custom_id": 1, "response": "x"}', "is not an answer"),
        (b'{"custom_id": "r1", "response": null}', "is not an answer"),
        (b"[]", "is not an answer"),
    ],
)
def test_a_bad_line_is_named_and_the_others_are_kept(exchange, line, fault):
    with pytest.raises(AwaitingAnswersError):
        exchange.run()
    good = b'\xef\xbb\xbf{"custom_id": "r0", "response": "fine"}\r\n\r\n'
    (exchange.folder / "answers" / "a.jsonl").write_bytes(good + line)
    with pytest.raises(InputError, match=f"a.jsonl, line 3 {fault}"):
        exchange.run()
    assert exchange.replies() == {"r0": "fine"}


def test_requests_are_written_anew_for_a_model_that_refuses_a_setting_and_reasons(exchange):
    provider = OpenAi(lambda body: "one two", thinks=20, refuses=["temperature"])
    for turn in range(3):
        # A run with no new answers changes nothing.
        for _ in range(2):
            with pytest.raises(AwaitingAnswersError):
                exchange.run(2, price={"input": 0, "output": 1e6})
        [rows] = exchange.waiting().values()
        exchange.answer(f"{9 - turn}.jsonl", map(provider.result, rows))
    exchange.run(2, price={"input": 0, "output": 1e6})
    assert posted(exchange.store, "replies", "text", "dollars") == [("one two", 10 + 22)] * 2


def test_a_plain_answer_that_is_cut_in_its_reasoning_is_asked_for_only_once_more(exchange):
    cut = [{"custom_id": "r0", "response": "<think>So", "finish_reason": "length"}]
    for name, message in (("1.jsonl", "1 of 1"), ("2.jsonl", "1 now have other settings")):
        with pytest.raises(AwaitingAnswersError, match=message):
            exchange.run(1)
        exchange.answer(name, cut)
    exchange.run(1)
    assert exchange.replies("status") == {"r0": "truncated"}


def test_a_rewriter_answers_by_file_beside_the_study_while_the_other_arms_finish(lab, student):
    rewriter = {"model": "far-away", "engine": "file", "folder": "out"}
    lab.set(students=[student], attacks=[{"name": "paraphrase", "model": rewriter}])
    with pytest.raises(AwaitingAnswersError):
        lab.run()
    assert lab.sql("SELECT attack, status FROM arms WHERE status <> 'done'") == [("paraphrase", "pending")]
    [file] = (lab.folder / "out/requests").iterdir()
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    answers = [
        {"custom_id": r["custom_id"], "response": r["body"]["messages"][-1]["content"].upper()} for r in rows
    ]
    (lab.folder / "out/answers/a.jsonl").write_text(lines(answers))
    lab.run()
    [(answer,)] = lab.sql("SELECT min(id) FROM responses WHERE attack = 'paraphrase' AND stage = 'probe'")
    traced = lineage(answer, store=lab.store)["training_rows"]
    assert [row["rewrites"][0]["response"] for row in traced] == [
        row["teacher_reply"].upper() for row in traced
    ]


def test_the_folder_can_be_named(exchange, tmp_path):
    with pytest.raises(AwaitingAnswersError, match=f"{tmp_path}/out/requests/maker-x-"):
        exchange.run(folder=str(tmp_path / "out"))
    (tmp_path / "out/requests/answers.jsonl").write_text('{"custom_id": "r0", "response": "x"}')
    with pytest.raises(InputError, match="Answers go in"):
        exchange.run(folder=str(tmp_path / "out"))
