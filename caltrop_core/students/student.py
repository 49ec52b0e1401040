"""Finds a student in a store, by the words of its arm's name."""

import json
from dataclasses import dataclass
from typing import Any

from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.tables import Rows, among, quoted

_MOST_LISTED = 12
_STEPS = """
    SELECT stage, kind, label, spec, adapter, examples, tokens,
        (SELECT arg_max(loss, step) FROM losses WHERE losses.node_id = steps.node_id) AS loss
    FROM steps LEFT JOIN specs ON id = node_id LEFT JOIN trainings USING (node_id) WHERE {} ORDER BY position
"""


@dataclass(frozen=True)
class Student:
    # Its row of `arms`.
    arm: dict[str, Any]
    steps: Rows
    teachers_steps: Rows

    @property
    def scope(self) -> str:
        """The condition for its rows of a view."""
        return _scope(self.arm)

    @property
    def trainings(self) -> Rows:
        """Each goes on from the one before."""
        return [step for step in self.steps if (step["stage"], step["kind"]) == ("distill", "trainings")]

    @property
    def adapter(self) -> str:
        return str(self.trainings[-1]["adapter"])


def _scope(arm: dict[str, Any]) -> str:
    return f"study = {quoted(arm['study'])} AND arm = {quoted(arm['arm'])}"


def _steps(store: Store, arm: dict[str, Any]) -> Rows:
    rows = store.query(_STEPS.format(_scope(arm)))
    return [step | {"spec": json.loads(step["spec"] or "{}")} for step in rows]


def _listed(arms: Rows) -> str:
    several = len({arm["study"] for arm in arms}) > 1
    lines = [f"\n  {arm['arm']}" + f" (in {arm['study']})" * several for arm in arms[:_MOST_LISTED]]
    return "".join(lines) + f"\n  and {len(arms) - _MOST_LISTED} more" * (len(arms) > _MOST_LISTED)


def _has_words(arm: dict[str, Any], words: list[str]) -> bool:
    return set(words) <= {*arm["arm"].split(), *arm["model"].rpartition("/")[2].split()}


def find_student(store: Store, name: str, study: str | None = None) -> Student:
    """Raises `InputError` unless that is one student, whose weights this store holds."""
    store.require()
    with store.reading():
        scope = among(store.points_of(store.study_named(study))) if study else "true"
        arms = store.query(f"FROM arms WHERE {scope} ORDER BY study, arm")
        students = [arm for arm in arms if arm["role"] == "student"]
        found = [arm for arm in arms if arm["arm"] == name]
        found = found or [arm for arm in students if _has_words(arm, name.split())]
        if not found:
            known = f"The students are:{_listed(students)}" if students else "There are no students."
            raise InputError(f"No student's arm is named {name!r}. {known}")
        if (arm := found[0])["role"] != "student":
            raise InputError(f"{name!r} is no student: Caltrop did not train it.")
        if len(found) > 1:
            more = "more of its words" if len({arm["arm"] for arm in found}) > 1 else ""
            its_study = "its study (--study)" if len({arm["study"] for arm in found}) > 1 else ""
            fix = " and ".join(filter(None, [more, its_study]))
            raise InputError(f"{name!r} fits {len(found)} students. Give {fix}:{_listed(found)}")
        steps = _steps(store, arm)
        student = Student(arm, steps, _steps(store, arm | {"arm": f"teacher {arm['habit']}"}))
    # Probes begin after the last training, and an attack may add a training to the first.
    if not student.trainings or not (arm["status"] == "done" or any(s["stage"] == "probe" for s in steps)):
        raise InputError(f"{arm['arm']} is not trained yet. Run the study {arm['study']} first.")
    if not store.files.has_adapter(student.adapter):
        raise InputError(
            f"The weights of {arm['arm']} are not in this store: an imported study brings only its rows. "
            "Export the student from the store that trained it, or run the study in a new store."
        )
    return student
