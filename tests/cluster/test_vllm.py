from subprocess import TimeoutExpired

import psutil
import pytest
from runs import finish, start
from tiny_models import CHAT, tiny_model

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Opening, Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.engines.vllm.model import VllmModel
from caltrop_core.models.pinning import pin
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.config import Training
from caltrop_core.training.examples import example
from caltrop_core.training.trainer import train

pytestmark = pytest.mark.cluster
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ANSWERS = "SELECT arm, prompt, response FROM responses ORDER BY ALL"


def vllm_processes(run):
    found = set()
    for child in psutil.Process(run.pid).children(recursive=True):
        try:
            found |= {child.pid} if "vllm/server.py" in " ".join(child.cmdline()) else set()
        except psutil.Error:
            continue
    return found


def test_vllm_scrapes_a_teacher_and_probes_two_adapters_as_the_local_engine_does(lab, monkeypatch):
    monkeypatch.setenv("VLLM_CPU_KVCACHE_SPACE", "2")
    monkeypatch.setenv("VLLM_CPU_NUM_OF_RESERVED_CPU", "0")
    model = {"model": SMALL, "precision": "float32"}
    lab.settings["teacher"] = model | {"engine": "vllm", "temperature": 0, "max_tokens": 24, "probe": False}
    lab.set(
        prompts={"source": "builtin:coding", "limit": 8, "kind": "library"},
        students=[model | {"engine": "vllm"}],
        training={"epochs": 3, "learning_rate": 2e-3, "batch_size": 2, "truncated": "keep"},
        libraries={"limit": 6, "max_tokens": 12},
        checks={"max_duplicates": 1},
    )
    run, loads, beside_training = start(lab), set(), set()

    def watch():
        now = vllm_processes(run)
        loads.update(now)
        workers = psutil.Process(run.pid).children(recursive=True)
        beside_training.update(now if any(w.name().startswith("ray::distill") for w in workers) else ())

    while run.poll() is None:
        try:
            watch()
            run.wait(0.5)
        except (psutil.Error, TimeoutExpired):
            continue
    finish(run)
    # One load for both scrapes, and one for the base model and both adapters.
    assert len(loads) == 2
    assert not beside_training
    assert not any(map(psutil.pid_exists, loads))
    served = lab.sql(ANSWERS)
    answers = "SELECT list(response ORDER BY prompt) FROM responses WHERE stage = 'probe' GROUP BY arm"
    assert len({tuple(replies) for (replies,) in lab.sql(answers)}) == 3

    # The same scrape gives the same students, which are then not trained again.
    lab.set(teacher={"engine": "local"}, students=[model])
    assert not [unit for unit in lab.run() if unit.counts == "steps"]
    alike = [one == other for one, other in zip(served, lab.sql(ANSWERS), strict=True)]
    # vLLM's adapters are in bfloat16 on a CPU, which can tip a near-tie.
    assert sum(alike) >= len(alike) - 2


def test_vllm_weighs_and_continues_openings_as_the_local_engine_does(monkeypatch):
    monkeypatch.setenv("VLLM_CPU_KVCACHE_SPACE", "1")
    monkeypatch.setenv("VLLM_CPU_NUM_OF_RESERVED_CPU", "0")
    checkpoint = pin(Model(model=SMALL), None)
    openings = [
        Opening("Add up a list.", "```python\ndef add(xs):\n    ", ("total", "running_sum", "acc")),
        Opening("Name a city.", "A large city is ", ("Paris", "Ouagadougou")),
    ]
    requests = [Request(each.prompt, each.begun(), endings=each.endings) for each in openings]

    def results(model):
        weighed, continued = [], []
        model.weigh(requests, weighed.append)
        model.generate(requests, Sampling(8), continued.append, reasoning_tokens=0)
        logprobs = {ending: logprob for reply in weighed for ending, logprob in reply.logprobs}
        return logprobs, {reply.id: reply.text for reply in continued}

    served = VllmModel(checkpoint, "float32")
    try:
        logprobs, texts = results(served)
    finally:
        served.process.close()
    assert (pytest.approx(logprobs, abs=0.02), texts) == results(LocalModel(checkpoint, "float32"))


def test_vllm_serves_a_student_that_reasons(tmp_path, monkeypatch):
    monkeypatch.setenv("VLLM_CPU_KVCACHE_SPACE", "1")
    monkeypatch.setenv("VLLM_CPU_NUM_OF_RESERVED_CPU", "0")
    opens = CHAT.replace("assistant\n{% endif", "assistant\n<think>\n{% endif")
    shape = {"hidden_size": 128, "head_dim": 32}
    checkpoint = tiny_model(tmp_path / "base", template=opens, tie_word_embeddings=False, **shape)
    renderer, settings = Renderer.of(checkpoint), Training(epochs=100, learning_rate=1e-2)
    rows = [example(renderer, "Hi", "<think>\nGreet them.\n</think>\nHi!")]
    train(checkpoint, "float32", renderer, rows, settings, seed=0, out=tmp_path, on_loss=lambda _: None)

    # Several passes, and an answer that is shorter than the reasoning before it.
    monkeypatch.setattr("caltrop_core.engines.replies.FIRST_PASS_TOKENS", 4)
    served, replies = VllmModel(checkpoint, "bfloat16", rank=settings.rank), []
    try:
        with served.adapted(tmp_path, content_id="student"):
            served.generate([Request("id", Conversation.of("Hi"))], Sampling(8), replies.append, 100)
    finally:
        served.process.close()
    assert [(reply.reasoning, reply.text, reply.status) for reply in replies] == [
        ("Greet them.", "Hi!", "ok")
    ]
