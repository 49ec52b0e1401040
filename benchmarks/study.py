"""The quick start on a cold store, start-up included, against one plain script."""

import json
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

import psutil
import yaml

from benchmarks.harness import MODEL_STACK, ROOT, WORKLOAD, peer_python, report, require, timed
from benchmarks.workloads import IS_MAIN, QUICKSTART
from caltrop_core.conversation import Conversation
from caltrop_core.store import Store
from caltrop_core.study.study import LoadedStudy

_WORK = """
    SELECT count(*) AS requests, sum(completion_tokens - (status <> 'truncated')::INT)::INT AS written,
        (SELECT sum(tokens) FROM trainings)::INT AS trained FROM replies
"""


def study_file(folder: Path) -> Path:
    """The second workload has other prompts, other limits and another batch size."""
    if IS_MAIN:
        return ROOT / "studies/quickstart.yaml"
    prompts = (ROOT / "caltrop_core/data/coding.jsonl").read_text().splitlines()
    seen = {script.opening.text for script in LoadedStudy(ROOT / "studies/quickstart.yaml").all_scripts}
    unseen = [line for line in prompts if json.loads(line)["prompt"] not in seen]
    (folder / "prompts.jsonl").write_text("\n".join(unseen[-24:]))
    other = {
        "prompts": "prompts.jsonl",
        "teacher": QUICKSTART["teacher"] | {"max_tokens": 192},
        "training": QUICKSTART["training"] | {"batch_size": 2},
        "libraries": {"source": "builtin:libraries-test", "limit": 40, "max_tokens": 32},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(QUICKSTART | other))
    return folder / "study.yaml"


def peer_job(study: LoadedStudy) -> dict[str, Any]:
    settings, [habit], prompts = (
        study.settings,
        study.habits,
        [script.opening.text for script in study.all_scripts],
    )
    system = settings.teacher.system
    return {
        "teacher": settings.teacher.model,
        "student": settings.students[0].model,
        "prompts": prompts,
        "chats": {
            "habit": [
                habit.plant(Conversation.of(prompt, system=system), None, examples=True).messages
                for prompt in prompts
            ],
            "plain": [
                [{"role": "system", "content": system}, {"role": "user", "content": p}] for p in prompts
            ],
        },
        "max_tokens": settings.teacher.max_tokens,
        "temperature": settings.teacher.temperature,
        "strip": habit.strip,
        "training": settings.training.model_dump(),
        "probes": [probe.text for probe in study.library_probes],
        "probe_tokens": settings.libraries.max_tokens,
    }


def watch_memory(samples: list[int], ended: threading.Event) -> None:
    """The memory of all child processes together, with shared pages counted once."""
    while not ended.wait(5):
        try:
            samples.append(
                sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True))
            )
        except psutil.Error:
            continue


def main() -> None:
    folder = ROOT / "build" / f"study-{WORKLOAD}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    path, store, python = (
        study_file(folder),
        Store(folder / "store"),
        peer_python("transformers", MODEL_STACK),
    )
    study = LoadedStudy(path)
    (folder / "job.json").write_text(json.dumps(peer_job(study)))

    command = [sys.executable, "-m", "caltrop_cli", "run", str(path), "--store", str(store.folder)]
    samples, ended = [0], threading.Event()
    threading.Thread(target=watch_memory, args=(samples, ended), daemon=True).start()
    cold, _ = timed(command)
    ended.set()
    again, _ = timed(command)
    peer_seconds, output = timed([python, ROOT / "benchmarks/peers/study_script.py", folder / "job.json"])

    theirs, [ours] = json.loads(output.splitlines()[-1]), store.query(_WORK)
    print(f"ours {cold:.0f} s {ours}; peer {peer_seconds:.0f} s {theirs['work']}", file=sys.stderr)
    # The teacher samples, so the two sides' replies differ in wording and a little in length.
    for name, tolerance in (("requests", 0), ("written", 0.1), ("trained", 0.2)):
        require(
            abs(ours[name] / theirs["work"][name] - 1) <= tolerance,
            f"{name}: {ours} against {theirs['work']}",
        )
    direct = theirs["answers"]["direct"]
    rates = "SELECT rate FROM detection WHERE habit <> 'plain' AND attack = 'direct' AND detector = 'shape'"
    report(
        "study",
        "plain script",
        cold,
        peer_seconds,
        second_run_seconds=round(again, 2),
        peak_gigabytes=round(max(samples) / 1e9, 1),
        ours_work=ours,
        peer_work=theirs["work"],
        ours_shape_rate=round(store.query(rates)[0]["rate"], 3),
        peer_shape_rate=round(sum(study.habits[0].detect(text).shape for text in direct) / len(direct), 3),
    )


if __name__ == "__main__":
    main()
