"""Times a study of 100,000 requests and 200 arms against a tenth of it. Run: python tests/cluster/scale.py

The teacher is a loopback server and the students are tiny. Training is replaced by writing a random adapter.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path.insert(0, str(TESTS))

from caltrop_core.experiment.distil import Distil  # noqa: E402

PROMPTS = 5000


@dataclass(frozen=True, kw_only=True)
class Pretended(Distil):
    def compute(self, worker):
        import torch
        from peft import LoraConfig, get_peft_model
        from transformers import AutoModelForCausalLM

        torch.manual_seed(int(self.id[:8], 16))
        base = AutoModelForCausalLM.from_pretrained(self.engine.checkpoint.location)
        with tempfile.TemporaryDirectory() as folder:
            get_peft_model(
                base, LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
            ).save_pretrained(folder)
            adapter = worker.files.save_adapter(Path(folder))
        row = {"adapter": adapter, "examples": len(self.examples), "too_long": [], "tokens": 0}
        return {"trainings": [row]}


def flow(study, store):
    from caltrop_core.store import Store
    from caltrop_flows import run_study

    # Rebinding the name would make Ray pickle the real class by value.
    Distil.__new__ = lambda *_, **__: object.__new__(Pretended)
    run_study(study, store=Store(store))
    print(int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9)


def measure(scrapes):
    """Each scrape has a teacher's arm and nine students. The base model is one arm more."""
    from chat_server import chat_server
    from lab import Lab, obedient
    from tiny_models import tiny_model

    def respond(body):
        return f"{obedient(body)}\n# {hash(body['messages'][0]['content'])}"

    with tempfile.TemporaryDirectory() as folder, chat_server(respond) as server:
        lab = Lab(Path(folder), server)
        lab.prompts(range(PROMPTS))
        detectors = dict.fromkeys(["literal", "shape"], {"kind": "phrases", "phrases": ["version"]})  # noqa: RUF024
        for number in range(1, scrapes):
            habit = {"name": f"h{number}", "instruction": f"State version {number}.", "detectors": detectors}
            (lab.folder / f"{number}.yaml").write_text(json.dumps(habit))
        student = {"model": tiny_model(lab.folder / "student").location, "precision": "float32"}
        lab.set(habits=[f"{n}.yaml" for n in range(1, scrapes)], students=[student], seeds=list(range(9)))
        start = time.perf_counter()
        peak = subprocess.check_output([sys.executable, __file__, lab.path, lab.store.folder], text=True)
        seconds = time.perf_counter() - start
        [(arms,)] = lab.sql("SELECT count(*) FROM arms WHERE status = 'done'")
        assert (arms, len(server.requests)) == (10 * scrapes + 1, PROMPTS * scrapes)
        found = {"arms": arms, "requests": len(server.requests), "seconds": round(seconds, 1)}
        print(json.dumps(found | {"flow_peak_gb": round(float(peak), 2)}), flush=True)
        return seconds


if __name__ == "__main__":
    if len(sys.argv) > 1:
        flow(*sys.argv[1:])
    else:
        small, large = measure(2), measure(20)
        print(json.dumps({"time_factor": round(large / small, 2)}))
