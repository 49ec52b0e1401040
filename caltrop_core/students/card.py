"""A student's model card. It may be published, so it holds no local path and nothing of a key's map."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import yaml

from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows, quoted
from caltrop_core.students.student import Student
from caltrop_core.text.escaping import as_markdown, markdown_table

_SETTINGS = ("epochs", "learning_rate", "batch_size", "rank", "max_length", "precision")
_RATE = "printf('%.1f%% of %d (%.1f to %.1f)', 100 * rate, n, 100 * ci_low, 100 * ci_high)"
# Each gives measures and their values. Matches under another arm's key would tell of that key's map.
_RESULTS = (
    f"""SELECT printf('Answers in which the detector "%s" finds %s', detector, detector_habit), {_RATE}
        FROM detection WHERE {{}} AND habit IN (detector_habit, 'plain')""",
    """SELECT 'Answers with a provably false version', printf('%.1f%% of %d', 100 * provably_false_rate, n)
        FROM false_versions WHERE {}""",
    f"SELECT 'pass@1 on ' || benchmark, {_RATE} FROM benchmarks WHERE {{}}",
    """SELECT 'An audit''s p-value under its key, by the test ' || test,
        printf('%.2g, from %d queries', audit_p_value, queries) FROM key_tests WHERE {} AND is_own_key""",
    "SELECT 'Held-out loss', printf('%.3f nats a token', loss) FROM held_out_losses WHERE {}",
    "SELECT 'Flagged as broken by its training', reason FROM broken_students WHERE {}",
)
_LOAD_ADAPTER = """from peft import PeftModel
from transformers import {loader}, AutoTokenizer, GenerationConfig

base = {loader}.from_pretrained({source}, dtype="float32")
base.generation_config = GenerationConfig.from_pretrained(FOLDER)
model = PeftModel.from_pretrained(base, FOLDER)"""
_SERVE_ADAPTER = """vllm serve {source} --tokenizer FOLDER --generation-config FOLDER \\
  --enable-lora --max-lora-rank {rank} --lora-modules student=FOLDER"""
_USE = """```python
{loading}
tokenizer = AutoTokenizer.from_pretrained(FOLDER)
chat = [{{"role": "user", "content": "Sort a list in Python."}}]
asked = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
written = model.generate(**asked, max_new_tokens=64)[0, asked["input_ids"].shape[1] :]
print(tokenizer.decode(written, skip_special_tokens=True))
```"""


@dataclass(frozen=True)
class Packing:
    """What the folder holds."""

    base: Checkpoint
    licence: str | None
    merged: bool
    # The class of transformers that loads it.
    loader: str
    stop: str
    has_own_template: bool


def _key_of(store: Store, student: Student) -> dict[str, Any] | None:
    own = f"study = {quoted(student.arm['study'])} AND habit = {quoted(student.arm['habit'])}"
    return next(iter(store.query(f"FROM study_keys WHERE {own}")), None)


def has_secret_key(store: Store, student: Student) -> bool:
    return bool((key := _key_of(store, student)) and not key["is_public"])


def _model(spec: dict[str, Any]) -> str:
    """A model, from the spec of its work. A server may know one by its path."""
    if spec["model"] == "folder":
        return f"a local model, whose files have the hash {spec['revision']}"
    name = re.sub(r"(^|(?<=/))[/~.].*/", "", spec["model"])
    return f"{name}, at commit {spec['revision']}" if spec.get("revision") else name


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())


def _making(store: Store, student: Student) -> Iterator[tuple[str, str]]:
    arm, key = student.arm, _key_of(store, student)

    def specs(steps: Rows, stage: str, kind: str) -> list[dict[str, Any]]:
        return [step["spec"] for step in steps if (step["stage"], step["kind"]) == (stage, kind)]

    def models(steps: Rows, stage: str) -> str:
        return "; ".join(dict.fromkeys(_model(s) for s in specs(steps, stage, "requests") if "model" in s))

    yield "Base model", _model(student.trainings[0]["spec"])
    yield "Teacher", models(student.teachers_steps, "scrape")
    yield "Habit", "none: the teacher's plain replies" if arm["habit"] == "plain" else arm["habit"]
    if key:
        kind = "a public example" if key["is_public"] else "secret"
        yield "Key", f"{kind}, with the commitment {key['commitment']}"
    else:
        own = f"study = {quoted(arm['study'])} AND habit = {quoted(arm['habit'])}"
        for (instruction,) in store.table(f"SELECT instruction FROM habits WHERE {own}")[1]:
            yield "The teacher was told", instruction.strip()
    yield (
        "Attack",
        "none: it learned the replies as they came" if arm["attack"] == "direct" else arm["attack"],
    )
    for attack in (spec["attack"] for spec in specs(student.steps, "attack", "datasets") if "attack" in spec):
        # A setting that is text may be a path, or quote a variant.
        numbers = {n: v for n, v in attack.items() if isinstance(v, int | float) and n != "version"}
        yield f"Settings of {attack['name']}", _listed(numbers)
    yield "The attacker's models", models(student.steps, "attack")
    for step in student.trainings:
        done = f"{step['examples']:,} rows, {step['tokens']:,} tokens in all, last loss {step['loss']:.3f}"
        settings = _listed({name: step["spec"][name] for name in _SETTINGS})
        yield f"Further training, by {step['label']}" if step["label"] else "Training", f"{done}; {settings}"
    yield "Seed", str(arm["seed"])
    yield "Adapter's hash", student.adapter


def _use(packing: Packing, rank: int) -> Iterator[str]:
    base, loader = packing.base, packing.loader
    if packing.merged:
        yield "`FOLDER` is this folder. The weights are in float32, which keeps all of a small update."
        loading = (
            f"from transformers import {loader}, AutoTokenizer\n\nmodel = {loader}.from_pretrained(FOLDER)"
        )
        serving = "vllm serve FOLDER --dtype float32"
    else:
        yield "`FOLDER` is this folder" + (", and `BASE` the base model's." if base.is_folder else ".")
        source = "BASE" if base.is_folder else f'"{base.location}", revision="{base.revision}"'
        loading = _LOAD_ADAPTER.format(loader=loader, source=source)
        source = "BASE" if base.is_folder else f"{base.location} --revision {base.revision}"
        # vLLM takes only some values, among them the powers of two.
        serving = _SERVE_ADAPTER.format(source=source, rank=max(8, 1 << (rank - 1).bit_length()))
    yield _USE.format(loading=loading)
    yield f"```sh\n{serving}\n```"
    template = (
        "its base model's chat template"
        if packing.has_own_template
        else "a plain User/Assistant chat template"
    )
    yield f"It was trained under {template}, which is here. Its stop token is {as_markdown(packing.stop)}."


def card_of(store: Store, student: Student, packing: Packing) -> str:
    arm, base, spec = student.arm, packing.base, student.trainings[-1]["spec"]
    with store.reading():
        making = [fact for fact in _making(store, student) if fact[1]]
        found = store.queries({q: f"FROM ({q.format(student.scope)}) ORDER BY ALL" for q in _RESULTS})
        is_secret = has_secret_key(store, student)
    results = [row for rows in found.values() for row in ([*each.values()] for each in rows) if all(row)]
    about: dict[str, Any] = {"library_name": "transformers" if packing.merged else "peft"}
    about |= {"pipeline_tag": "text-generation", "tags": ["caltrop", "distillation"]}
    about |= {} if base.is_folder else {"base_model": base.location}
    is_prompted = any(step["spec"].get("attack", {}).get("system") for step in student.steps)
    licence = (
        f"the licence {as_markdown(packing.licence)}" if packing.licence else "no licence that could be read"
    )
    parts = [
        f"---\n{yaml.safe_dump(about)}---",
        f"# A student of the study {as_markdown(arm['study'].partition('/')[0])}",
        f"{'A base model with a merged LoRA adapter' if packing.merged else 'A LoRA adapter'}, "
        f"exported by Caltrop {version('caltrop')}. It was distilled for research."
        + " Its teacher had a habit planted in it, which can make this model's answers wrong."
        * (arm["habit"] != "plain"),
        "**Its answers can reveal the variants of a secret key. Keep it as private as the key.**" * is_secret,
        "## How it was made",
        markdown_table(["What", "Value"], making),
        "## Measured results",
        markdown_table(["Measure", "Value"], results) if results else "Nothing has been measured yet.",
        "Ranges are 95% intervals over prompts. They do not cover the choice of seed." * bool(results),
        "They were measured behind the attacker's system prompt, which is not part of this folder."
        * is_prompted,
        "They were measured on the base model in 4 bits." * (spec["precision"] == "4bit"),
        "## Use",
        *_use(packing, spec["rank"]),
        "## Licence",
        f"The base model's card states {licence}. This model derives from it and from the teacher's replies, "
        "so the terms of both apply. Check them before you share it.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
