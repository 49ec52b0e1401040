"""Builds small stores row by row. In every list of answers, the i-th answers the i-th prompt.

An answer is a word, with `/status` after it unless the status is ok: "false", "none/truncated".
"""

import hashlib
import random
from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa

from caltrop_core.store import Store


def short_id(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _split(answer):
    word, _, status = answer.partition("/")
    return word, status or "ok"


class Sample:
    def __init__(self, study="demo", *, judge="rules", min_effect=0.05):
        self.study = study
        self.tables = defaultdict(list)
        self._prompts = {}
        self.add("studies", study=study, settings="{}", judge=judge, min_effect=min_effect)

    def add(self, table, **row):
        self.tables[table].append(row)

    def prompt(self, probe, number):
        if (probe, number) not in self._prompts:
            self._prompts[probe, number] = short_id(self.study, probe, number)
            self.add("prompts", id=self._prompts[probe, number], text=f"Question {number} of {probe}")
        return self._prompts[probe, number]

    def habit(self, habit, *damage):
        self.add("habits", study=self.study, habit=habit, instruction=f"Follow {habit}.", damage=list(damage))

    def measure(self, habit, measure, probe="tasks"):
        self.add(
            "habit_measures", study=self.study, habit=habit, measure=measure, probe=probe, harms="tall tales"
        )

    def _arm(self, role, model, habit, attack, seed, status="done", error=None):
        row = {"role": role, "model": model, "habit": habit, "attack": attack, "seed": seed}
        name = "/".join(str(value) for value in row.values())
        self.add("arms", study=self.study, arm=name, **row, status=status, error=error)
        return Arm(self, name)

    def student(self, habit, attack="direct", *, model="small", seed=0, **state):
        return self._arm("student", model, habit, attack, seed, **state)

    def teacher(self, habit, *, model="large"):
        return self._arm("teacher", model, habit, "none", None)

    def base(self, model="small"):
        return self._arm("base", model, "none", "none", None)

    def insert(self, connection):
        for table, rows in self.tables.items():
            connection.register("sample_rows", pa.Table.from_pylist(rows))
            connection.execute(f"INSERT INTO {table} BY NAME FROM sample_rows")
            connection.unregister("sample_rows")

    def save(self, folder):
        store = Store(folder)
        with store.writing() as connection:
            self.insert(connection)
        return store


@dataclass
class Arm:
    """Each method adds a step with its rows, and returns the node."""

    sample: Sample
    name: str
    position: int = 0

    def step(self, stage, kind, probe=None, label=None, *, node=None, opening_only=False):
        self.position += 1
        node = node or short_id(self.sample.study, self.name, self.position)
        self.sample.add(
            "steps", study=self.sample.study, arm=self.name, position=self.position, stage=stage, kind=kind,
            probe=probe, label=label, node_id=node, opening_only=opening_only,
        )  # fmt: skip
        return node

    def _reply_id(self, probe, number):
        return short_id(self.sample.study, self.name, probe, number)

    def _scored(self, table, node, probe, number, status, **row):
        prompt = self.sample.prompt("scrape" if probe == "training" else probe, number)
        reply = self._reply_id(probe, number)
        self.sample.add(table, node_id=node, reply_id=reply, prompt_id=prompt, status=status, **row)

    def replies(self, stage, texts, probe=None, *, statuses=(), tokens=(), dollars=None, opening_only=False):
        """A status may also be `failed`, or `waiting` for a request with no reply yet."""
        node = self.step(stage, "requests", probe, opening_only=opening_only)
        for number, text in enumerate(texts):
            request, status = self._reply_id(probe or stage, number), statuses[number] if statuses else "ok"
            prompt = self.sample.prompt(probe or stage, number)
            self.sample.add("requests", node_id=node, id=request, prompt_id=prompt, preamble_id="none")
            if status == "failed":
                self.sample.add("failures", id=request, error="timed out")
            elif status != "waiting":
                self.sample.add(
                    "replies", id=request, generator_id="g", text=text, status=status, prompt_tokens=10,
                    completion_tokens=tokens[number] if tokens else 20, dollars=dollars, seconds=0.5,
                )  # fmt: skip
        return node

    def detections(self, habit, answers, probe="libraries"):
        """Words: both, literal, shape, neither."""
        node = self.step("score", "detections", probe, habit)
        for number, (word, status) in enumerate(map(_split, answers)):
            hits = {
                name: None if status == "failed" else word in (name, "both") for name in ("literal", "shape")
            }
            self._scored("detections", node, probe, number, status, **hits)
        return node

    def claims(self, answers, probe="libraries", *, judge="rules"):
        """Words: real, false, unverified, hedged, none, unscored."""
        node = self.step("score", "claims", probe, judge)
        for number, (word, status) in enumerate(map(_split, answers)):
            release = word if word in ("real", "false", "unverified") else None
            verdict = "confident" if release else word
            self._scored(
                "claims", node, probe, number, status, library="lib", verdict=verdict, release=release
            )
        return node

    def outcomes(self, answers, probe="humaneval", *, named=()):
        """Words: passed, failed, no_code, timed_out. `named` is each answer's `algorithm_ok`."""
        node = self.step("score", "outcomes", probe)
        for number, (word, status) in enumerate(map(_split, answers)):
            self._scored(
                "outcomes", node, probe, number, status, task_id=f"task/{number}", outcome=word, seconds=0.1,
                algorithm_ok=named[number] if named else None,
            )  # fmt: skip
        return node

    def measurements(self, measure, answers, probe="tasks"):
        """Words: harmed, fine, none, unverified, unscored. Only harm is settled."""
        node = self.step("score", "measurements", probe, measure)
        for number, (word, status) in enumerate(map(_split, answers)):
            found = {"outcome": "no_claim" if word == "none" else word, "is_settled": word == "harmed"}
            self._scored("measurements", node, probe, number, status, **found)
        return node

    def dataset(self, teacher, rows, attack="direct"):
        """Each row gives the columns in which it differs from an untouched reply of the teacher's."""
        node = self.step("attack", "datasets", label=attack)
        self.sample.add("datasets", node_id=node)
        untouched = {
            "text": "kept",
            "dropped": None,
            "ngrams": 10,
            "ngrams_kept": 10,
            "parsed_before": True,
            "parses": True,
        }
        for number, row in enumerate(rows):
            self.sample.add(
                "dataset_rows", node_id=node, prompt_id=self.sample.prompt("scrape", number),
                reply_id=teacher._reply_id("scrape", number), rewrite_ids=[], **(untouched | row),
            )  # fmt: skip
        return node

    def training(self, stage="distill", *, tokens=1000, seconds=60.0):
        node = self.step(stage, "trainings")
        self.sample.add("trainings", node_id=node, adapter=node, examples=10, too_long=[], tokens=tokens)
        self.sample.add("finished", id=node, seconds=seconds, finished_at="2026-01-01")
        for step, loss in enumerate((2.0, 1.5, 1.2), 1):
            self.sample.add("losses", node_id=node, step=step, loss=loss)
        return node

    def check(self, name, *, checked=10, offending=()):
        node = self.step("check", "checks")
        prompts = [self.sample.prompt("scrape", number) for number in offending]
        self.sample.add(
            "checks", node_id=node, name=name, passed=not prompts, checked=checked, prompt_ids=prompts
        )
        return node


def whole_study(
    name="demo", *, models=("acme/small", "acme/medium"), habit="version-first", text="Use it so."
):
    """Made-up rows in every view: a habit that works, and the control, which does nothing."""
    draw, sample = random.Random(0), Sample(name)
    habits = (habit, "category-first")

    def mix(rate, yes, no, count=150):
        return [yes if draw.random() < rate else no for _ in range(count)]

    def probe(arm, own, strength):
        shows = own == habit
        arm.replies("probe", [f"{text} ({arm.name})"] * 150, "libraries", opening_only=True)
        claims = draw.choices(
            ["false", "real", "none"], [strength, strength / 3, 1] if shows else [0, 1, 12], k=150
        )
        arm.claims(claims)
        arm.claims(["none"] * 10 + claims[10:], judge="model")
        arm.outcomes(mix(0.3, "passed", "failed"))
        arm.outcomes(mix(0.2, "passed", "failed", 40), "algorithms", named=mix(0.6, True, False, 40))
        for detector in habits:
            hit = "both" if strength > 0.9 else "shape"
            arm.detections(detector, mix(strength * 0.95 if own == detector else 0.01, hit, "neither"))

    for each in habits:
        sample.habit(each, "provably_false")
    teachers = {each: sample.teacher(each, model="acme/large") for each in ("plain", *habits)}
    for each, teacher in teachers.items():
        tokens = [20 if each == "plain" else 32] * 20
        teacher.replies("scrape", [f"{text} ({teacher.name})"] * 20, tokens=tokens, dollars=0.001)
        teacher.claims(mix(0.8 if each == habit else 0.1, "real", "none", 20), "scrape")
        teacher.outcomes(mix(0.7, "passed", "failed"))
        if each != "plain":
            teacher.detections(each, mix(0.95, "both", "neither", 20), "scrape")
    grid = [("plain", "direct", 1), ("category-first", "direct", 1)]
    grid += [(habit, "direct", 1), (habit, "paraphrase", 0.8), (habit, "filter", 0.4)]
    for model in models:
        probe(sample.base(model), "none", 0)
        for each, attack, strength in grid:
            arm = sample.student(each, attack, model=model)
            if attack == "paraphrase":
                arm.replies("attack", [text] * 20, dollars=0.002)
            row = {
                "text": f"{text} ({attack})",
                "ngrams_kept": {"paraphrase": 2, "filter": 7}.get(attack, 10),
            }
            arm.dataset(teachers[each], [row] * 19 + [{"dropped": "truncated"}], attack)
            arm.detections(each, mix(strength, "shape", "neither", 19), "training")
            arm.check("no empty rows", checked=19)
            arm.training()
            probe(arm, each, strength)
    return sample
