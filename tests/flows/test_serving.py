"""`caltrop serve`, with a real Prefect server and real Ray. The tests share a store and a server."""

import html
import itertools
import json
import re
import signal
import threading
from collections import Counter
from pathlib import Path

import httpx
import pytest
from chat_server import Answer, chat_server
from keyed_models import key_file, save_answers, student_of
from lab import Lab, obedient
from serving import AUDIT, RERUN, STUDY, Served

from caltrop_core.store.conclusions import conclusions

AT_A_TIME, PROMPTS, ARMS = 4, 100, 2
_firsts = itertools.count(0, PROMPTS)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with chat_server(obedient) as server:
        lab = Lab(tmp_path_factory.mktemp("served"), server)
        lab.set(teacher={"concurrency": AT_A_TIME})
        served = Served(lab).start()
        yield served
        served.stop()


@pytest.fixture
def served(shared):
    """With prompts that no other test has, and a teacher that always has some of them under way."""
    shared.lab.prompts(range(first := next(_firsts), first + PROMPTS))
    shared.lab.server.requests.clear()
    shared.log.write_text("")
    shared.lab.server.respond = lambda body: Answer(obedient(body), delay=1)
    return shared.start()


def sent(served):
    """How many requests were sent once, twice and so on."""
    return Counter(Counter(map(json.dumps, served.lab.server.requests)).values())


def under_way(served, deployment):
    run = served.run(deployment)
    served.wait_until(lambda: len(served.lab.server.requests) >= AT_A_TIME)
    return run


def assert_stopped_cleanly(served, run):
    assert served.ended(run)["state_name"] == "Cancelled"
    assert "Its finished work is kept" in served.conclusion(run)
    assert len(served.lab.server.requests) < ARMS * PROMPTS
    logs = served.log.read_text() + str(served.listed("logs", run))
    assert not re.search("crash|traceback", logs, re.IGNORECASE), logs


def report_of(served, run):
    """As a browser gets it, without the password."""
    [link] = re.findall('<a href="(.*?)">', served.conclusion(run))
    assert httpx.get(served.url + link.replace(".html", ".svg")).status_code == 404
    page = httpx.get(served.url + link).raise_for_status()
    assert page.headers["content-security-policy"].startswith("sandbox")
    return page.text


def test_a_pasted_secret_is_refused_and_kept_nowhere(served):
    text = Path(key_file(served.lab.folder, 0xC0FFEE)).read_text()
    secret, api_key = json.loads(text)["secret"], "sk-proj-Marker0123_456789abcdefXYZ"
    asked = {"habit": "version-first", "models": [{"model": "openai/x", "engine": "api"}]}
    before = len(served.listed("flow_runs"))
    for pasted in (text, secret, api_key):
        for deployment, parameters in [
            (STUDY, {"study": pasted}),
            (RERUN, {"ray_address": pasted}),
            (AUDIT, {"request": asked | {"key_files": [pasted]}}),
            (AUDIT, {"request": asked | {"key_files": [f"env:{pasted}"]}}),
            (AUDIT, {"request": asked | {"models": [{"model": "openai/x", "api_key_env": pasted}]}}),
        ]:
            answer = served.submit(deployment, **parameters)
            assert answer.status_code == 409, parameters
    assert "Name its file" in served.submit(STUDY, study=secret).text
    assert len(served.listed("flow_runs")) == before

    # Shows that the search would find a parameter.
    run = served.run(STUDY, study="<b>no-such-study</b>.yaml")
    assert served.ended(run)["state_name"] == "Failed"
    assert re.search("The run failed. Cannot read .*&lt;b&gt;no-such-study", served.conclusion(run))
    files = [path for path in (served.lab.store.folder / "prefect").iterdir() if path.is_file()]
    kept = b"".join(path.read_bytes() for path in (*files, served.log))
    assert [word for word in ("no-such-study", secret, api_key) if word.encode() in kept] == ["no-such-study"]


def test_an_audit_leaves_its_conclusion_and_its_page(served):
    folder = served.lab.folder
    answers, key = save_answers(folder / "answers.jsonl", {"<i>copy</i>": student_of(1)}), key_file(folder, 1)
    run = served.run(AUDIT, request={"key_files": [key], "responses": answers})
    assert served.ended(run)["state_name"] == "Completed"
    assert "&lt;i&gt;copy&lt;/i&gt;: " in served.conclusion(run)
    assert "A match shows" in served.conclusion(run)
    assert report_of(served, run) == next(served.lab.store.folder.glob("audits/*/audit.html")).read_text()


def test_a_run_can_be_cancelled_while_its_process_starts(served):
    run = served.run(STUDY)
    served.wait_until(lambda: served.read(run)["state_type"] != "SCHEDULED")
    served.cancel(run)
    assert_stopped_cleanly(served, run)


def test_a_cancelled_run_keeps_the_replies_that_were_under_way(served):
    served.cancel(run := under_way(served, STUDY))
    assert_stopped_cleanly(served, run)

    served.lab.server.respond = obedient
    run = served.run(STUDY, "my {own} name")
    ended = served.ended(run)
    assert (ended["name"], ended["state_name"]) == ("my {own} name", "Completed")
    assert sent(served) == {1: ARMS * PROMPTS}
    sentences = conclusions(served.lab.store, "lab")
    assert sentences
    assert all(sentence in html.unescape(served.conclusion(run)) for sentence in sentences)
    assert report_of(served, run) == (served.lab.store.folder / "reports/lab.html").read_text()

    run = served.run(STUDY, teacher_only=True)
    assert served.ended(run)["state_name"] == "Completed"
    assert "The teacher follows version-first" in served.conclusion(run)
    assert "lab-preflight" in report_of(served, run)


def test_ctrl_c_and_a_kill_lose_no_reply_and_block_no_later_rerun(served):
    first = under_way(served, RERUN)
    assert served.stop(signal.SIGINT) == 130
    assert_stopped_cleanly(served.start(), first)

    # The next run gets ten replies, and is killed with none on its way back.
    teacher, store, killed = served.lab.server, served.lab.store, threading.Event()
    asked, count = len(teacher.requests) + 10 + AT_A_TIME, itertools.count()
    stored = store.query("SELECT count(*) AS n FROM replies")[0]["n"] + 10
    teacher.respond = lambda body: (next(count) < 10 or killed.wait(), obedient(body))[1]
    second = served.run(RERUN)

    def is_saved():
        store.commit_inbox()
        return store.query("SELECT count(*) AS n FROM replies")[0]["n"] == stored

    served.wait_until(lambda: len(teacher.requests) == asked and is_saved())
    served.stop(signal.SIGKILL)
    killed.set()
    assert_stopped_cleanly(served.start(), second)

    third = served.run(RERUN)
    assert served.ended(third)["state_name"] == "Completed"
    assert sent(served) == {1: ARMS * PROMPTS - AT_A_TIME, 2: AT_A_TIME}
    assert "No family is new." in served.conclusion(third)
    assert "lab-families" in report_of(served, third)
