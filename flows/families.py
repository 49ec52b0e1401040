"""The scheduled re-run: a study, with the student families that a file lists today."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from prefect.client.schemas.objects import State
from prefect.states import Completed
from pydantic import PositiveFloat

from caltrop_core.experiment.experiment import Experiment
from caltrop_core.store import Store
from caltrop_core.store.flags import flags_since, verdicts_of
from caltrop_core.store.tables import Rows
from caltrop_core.study.study import LoadedStudy
from caltrop_flows import artifacts
from caltrop_flows.artifacts import Conclusion
from caltrop_flows.deployed import Ending, deployed
from caltrop_flows.study import carry_out

_FINISHED = """
    SELECT model FROM arms JOIN points USING (study) WHERE role = 'student' AND sweep IN (?, ?)
    GROUP BY sweep, model HAVING bool_and(status = 'done')"""


def _new_families(store: Store, grown: LoadedStudy) -> list[str]:
    """Those that neither the study itself nor a re-run has finished."""
    known = {
        row["model"] for row in store.query(_FINISHED, [grown.name, grown.name.removesuffix("-families")])
    }
    return list(dict.fromkeys(s.model for s in grown.settings.students if s.model not in known))


def _conclusion(store: Store, study: str, new: list[str], before: Rows) -> Conclusion:
    flags, found = flags_since(before, store, study), artifacts.of_study(store, study)
    is_same = before and all(flag["flag"] != "verdict changed" for flag in flags)
    return replace(found, tables=found.tables | {"flags": flags}).opening_with(
        (f"New in this re-run: {', '.join(new)}." if new else "No family is new.")
        + " No verdict has changed since the last re-run." * bool(is_same),
        *("{habit} on {model}, {flag}: {reason}".format_map(flag) for flag in flags),
    )


@deployed("families", run_name=lambda form: Path(form.study).stem)
def families_flow(
    ending: Ending,
    study: str = "study.yaml",
    families: str = "families.yaml",
    store: str | None = None,
    max_dollars: PositiveFloat | None = None,
    ray_address: str | None = None,
) -> State[Any]:
    """Trains the families that are new. A changed verdict, a failed habit or a broken student flags the run.

    Args:
        study: The study's YAML file, on the machine that runs it.
        families: A YAML file with a list of `students`, which join the study's own.
        store: The store's folder. By default CALTROP_STORE, or .caltrop.
        max_dollars: A cap on this run's spending. By default, the study's own.
        ray_address: A Ray cluster, as ray://HOST:PORT. By default CALTROP_RAY_ADDRESS, or this machine alone.
    """
    grown, opened = LoadedStudy(study, families=families), Store(store)
    new, before = _new_families(opened, grown), verdicts_of(opened, grown.name)
    ending.subject, ending.conclusion = grown.name, lambda: _conclusion(opened, grown.name, new, before)
    carry_out(Experiment(grown, opened, max_dollars=max_dollars), ray_address)
    flags = flags_since(before, opened, grown.name)
    return Completed(name="Flagged", message=f"Flags: {len(flags)}.") if flags else Completed()
