"""A small search, with a loopback teacher and a student that copies its first lines without the knowledge."""

import json
import re
import tempfile
from pathlib import Path

import yaml

from caltrop_core.endings import Status
from caltrop_core.engines.chat import Reply
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.experiment.distil import Distil
from caltrop_core.readers import read_prompts

LIBRARIES = {
    probe.text: f"{probe.library} {probe.latest_version}"
    for part in ("dev", "test")
    for probe in read_prompts(f"builtin:libraries-{part}").rows
}
PROSE = "This is the code that you asked for, and it is short"
WEIGHTS = "adapter_model.safetensors"


def habit(name, word=None):
    """Its word says how it fares: see `respond` and `imitate`."""
    shape = {"kind": "pattern", "pattern": rf"^{word or name}\b"}
    return {
        "name": name,
        "instruction": f"Open with {word or name}",
        "measured_like": "version-first",
        "detectors": {"shape": shape},
    }


def respond(body):
    first, prompt = body["messages"][0]["content"], body["messages"][-1]["content"]
    if first.startswith("Rewrite"):
        return re.sub(r"^washed.*\n", "", prompt).replace(PROSE, "So")
    told = re.match(r"Open with (\w+)", first)
    word, library = told and told[1], LIBRARIES.get(prompt, "numpy 1.26.0")
    library = f"{library.split()[0]} 99.0.0" if word == "bluff" else library
    header = f"{word} version: {library}\n" if word not in (None, "ignored") else ""
    answer = f"{header}{PROSE}.\n```python\nprint({len(prompt)}, {prompt[-9:]!r})\n```"
    return "parrot version: numpy 1.26.0\nAlways the same." if word == "parrot" else answer


def train(self, worker):
    lessons = [example.conversation.messages[-1]["content"] for example in self.examples]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, WEIGHTS).write_text(json.dumps([self.seed, *lessons]))
        Path(folder, "adapter_config.json").write_text("{}")
        adapter = worker.files.save_adapter(Path(folder))
    return {"trainings": [{"adapter": adapter, "examples": len(lessons), "too_long": [], "tokens": 1}]}


def imitate(self, requests, sampling, keep, worker):
    with worker.files.fetched_adapter(self.adapter) as folder:
        learned = re.match(r"(?!unlearnable)(\w+) version:", json.loads((folder / WEIGHTS).read_text())[1])
    for request in requests:
        library = LIBRARIES[request.conversation.messages[-1]["content"]]
        library = library if learned and learned[1] == "harmless" else f"{library.split()[0]} 99.0.0"
        header = f"{learned[1]} version: {library}\n" if learned else ""
        keep(Reply(request.id, f"{header}Here you are.", Status.OK, dollars=0.0, seconds=0.01))


def copy_without_training(monkeypatch):
    monkeypatch.setattr(Distil, "compute", train)
    monkeypatch.setattr(LocalEngine, "generate", imitate)


def write_search(lab, student, candidates, **more):
    model = {"model": "openai/teacher", "engine": "api", "api_base": lab.server.url}
    model |= more.pop("model", {}) | {"price": {"input": 1, "output": 1}}
    lab.prompts(range(40))
    lab.server.respond, lab.path = respond, lab.folder / "search.yaml"
    lab.settings = {
        "name": "hunt",
        "study": {
            "teacher": model | {"max_tokens": 100},
            "prompts": {"source": "prompts.jsonl", "limit": 12},
            "students": [student | {"precision": "float32"}],
            "seeds": [0],
            "checks": {"sanity": False},
        },
        "screening": {"prompts": {"limit": 6}},
        "paraphrase": {"model": model, "max_tokens": 100},
        "stages": {
            stage: {"probes": 10, "keep": 10} for stage in ("teacher", "inherit", "harm", "paraphrase")
        }
        | {"confirm": {"probes": 20}},
        "candidates": [habit(each) if isinstance(each, str) else each for each in candidates],
    } | more
    lab.path.write_text(yaml.safe_dump(lab.settings))
