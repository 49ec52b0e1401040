from subprocess import TimeoutExpired

import psutil
import pytest
from runs import finish, start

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
