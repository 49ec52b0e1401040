"""What the commands do, as calls. `store` is a folder or a `Store`; by default CALTROP_STORE, or .caltrop."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caltrop.results import Results, SearchResults
from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_core.store.comparison import comparison_of
from caltrop_core.store.searches import is_search

if TYPE_CHECKING:
    import pyarrow as pa

    from caltrop_core.audit import AuditRequest, AuditResult
    from caltrop_core.discovery.plan import SearchPlan
    from caltrop_core.discovery.settings import SearchSource
    from caltrop_core.marks.habit import Habit
    from caltrop_core.planning.plan import Plan
    from caltrop_core.scheduler.executor import Watcher
    from caltrop_core.students.export import Exported
    from caltrop_core.study.document import StudySource

Place = str | os.PathLike[str] | Store | None


def _store(place: Place) -> Store:
    return place if isinstance(place, Store) else Store(place)


def run(
    study: "StudySource",
    *,
    store: Place = None,
    executor: str = "inline",
    until: str = "score",
    teacher_only: bool = False,
    max_dollars: float | None = None,
    ray_address: str | None = None,
    watcher: "Watcher | None" = None,
) -> Results:
    """Runs a study, or resumes it. `inline` works in this process, and `ray` through Prefect and Ray."""
    from caltrop_flows import run_study

    opened = _store(store)
    ran = run_study(
        study,
        store=opened,
        executor=executor,
        until=until,
        teacher_only=teacher_only,
        max_dollars=max_dollars,
        ray_address=ray_address,
        watcher=watcher,
    )
    return Results(opened, ran.study, changed=ran.changed)


def discover(
    search: "SearchSource",
    *,
    store: Place = None,
    executor: str = "inline",
    ray_address: str | None = None,
    watcher: "Watcher | None" = None,
) -> SearchResults:
    """Searches for caltrops, or resumes a search. That is a path or a dictionary."""
    from caltrop_flows.search import run_search

    opened = _store(store)
    ran = run_search(search, store=opened, executor=executor, ray_address=ray_address, watcher=watcher)
    return SearchResults(opened, ran.study, changed=ran.changed)


def plan(study: "StudySource", *, store: Place = None) -> "Plan | SearchPlan":
    """What is cached, what is left and why, and what that can cost. Of a search, its size. Calls no model."""
    from caltrop_core.discovery.plan import plan_search
    from caltrop_core.discovery.settings import describes_a_search
    from caltrop_core.planning.plan import plan_study

    if isinstance(study, str | os.PathLike | Mapping) and describes_a_search(study):
        return plan_search(study)
    return plan_study(study, store=_store(store))


def open(store: Place = None, study: str | None = None) -> Results:
    """The results of a study that a store holds. Its name may be left out if it is the only one."""
    opened = _store(store)
    name = opened.study_named(study)
    return (SearchResults if is_search(opened, name) else Results)(opened, name)


def export_habit(
    study: "StudySource",
    habit: str,
    out: str | os.PathLike[str],
    *,
    point: str | None = None,
    store: Place = None,
) -> "Habit":
    """Writes a habit of a study that has run, with the detector that was learned for it."""
    from caltrop_core.experiment import habit_export
    from caltrop_core.study.study import LoadedStudy

    return habit_export.export_habit(LoadedStudy(study), habit, Path(out), store=_store(store), point=point)


def name_of(study: str | os.PathLike[str]) -> str:
    """A study's name, given that or its file."""
    if isinstance(study, str) and not study.lower().endswith((".yaml", ".yml")):
        return study
    from caltrop_core.discovery.settings import describes_a_search, read_search
    from caltrop_core.study.document import read_study

    return read_search(study)[0].name if describes_a_search(study) else read_study(study)[0].name


def compared(studies: Sequence[str | os.PathLike[str] | Results], store: Store) -> list[str]:
    """The stored studies that these stand for, each once."""
    given = [each.study if isinstance(each, Results) else name_of(each) for each in studies]
    names = list(dict.fromkeys(point for name in given for point in store.points_of(store.study_named(name))))
    if len(names) < 2:
        raise InputError("Name two or more studies to compare, or a sweep.")
    return names


def compare(*studies: str | os.PathLike[str] | Results, store: Place = None) -> "pa.Table":
    """Each arm of each study under each measure, with its paired difference from the first study's.

    A study is a name, a file or its `Results`. A sweep stands for its points.
    """
    stores = [each.store for each in studies if isinstance(each, Results)]
    opened = _store(store or next(iter(stores), None))
    if any(other.folder.resolve() != opened.folder.resolve() for other in stores):
        raise InputError("These studies are in different stores. Export one, and import it into the other's.")
    return opened.arrow(comparison_of(compared(studies, opened)))


def export_student(
    arm: str,
    folder: str | os.PathLike[str],
    *,
    study: str | os.PathLike[str] | None = None,
    merged: bool = False,
    trust_remote_code: bool = False,
    store: Place = None,
) -> "Exported":
    """Writes a student's adapter, or its merged weights, with its tokenizer and a card.

    `arm` is its name, or enough of that name's words to tell it apart, such as "version-first direct".
    """
    from caltrop_core.students.export import export
    from caltrop_core.students.student import find_student

    student = find_student(opened := _store(store), arm, name_of(study) if study else None)
    return export(opened, student, folder, merged=merged, trust_remote_code=trust_remote_code)


def audit(request: "AuditRequest | None" = None, /, *, store: Place = None, **settings: Any) -> "AuditResult":
    """Tests suspects for a habit, and against keys. `settings` are those of an `AuditRequest`."""
    from caltrop_core import audit as audits

    if request and settings:
        raise InputError("Give either an AuditRequest or its settings.")
    return audits.audit(request or audits.AuditRequest(**settings), store=_store(store))
