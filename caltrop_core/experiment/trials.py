"""The tests that begin an answer for a model, for a study and an audit alike."""

import math
from dataclasses import asdict, replace
from functools import partial

from caltrop_core.engines.engine import Engine
from caltrop_core.experiment.run import ArmRun
from caltrop_core.identity import identify
from caltrop_core.marks.key import Key
from caltrop_core.marks.mark import KeyedMark
from caltrop_core.marks.trials import NEEDS, Reference, Test, Trial
from caltrop_core.scheduler.job import Job, side_by_side
from caltrop_core.scheduler.openings import continuations_of, likelihoods_of, permitted
from caltrop_core.scheduler.unit import Stage
from caltrop_core.study.study import AUDIT, OPENINGS

VERSION = 1


def own_base(mark: KeyedMark, model: Engine) -> dict[Reference, Engine]:
    """The model under an adapter, if the design names it. It is at hand, and the best reference there is."""
    revision = model.adapter and model.checkpoint and model.checkpoint.revision
    return {each: replace(model, adapter=None) for each in mark.references if each.revision == revision}


def trials_of(
    job: Job,
    mark: KeyedMark,
    model: Engine,
    test: Test,
    references: dict[Reference, Engine],
    system: str | None = None,
) -> list[Trial]:
    """Likelihoods give a trial as they are, and one for each reference."""
    if test == "continued":
        return [
            Trial(
                test, continuations_of(job, model, mark.openings, Stage.PROBE, system=system, probe=OPENINGS)
            )
        ]

    def weighed(engine: Engine) -> list[list[float]]:
        rows = likelihoods_of(job, engine, mark.openings, Stage.PROBE, system=system, probe=OPENINGS)
        return [row if row and all(map(math.isfinite, row)) else [] for row in rows]

    own, *others = side_by_side(partial(weighed, engine) for engine in (model, *references.values()))
    alone = Trial(test, likelihoods=own)
    pairs = zip(references, others, strict=True)
    return [alone, *(replace(alone, reference=name, reference_likelihoods=rows) for name, rows in pairs)]


def count_trials(run: ArmRun, model: Engine, mark: KeyedMark, key: Key) -> None:
    def count(test: Test) -> None:
        trials = trials_of(run, mark, model, test, own_base(mark, model), run.served_behind)
        seen = identify([trial.rows for trial in trials])
        spec = {"trials": seen, "key": key.names[0], "beacon": key.names[1], "version": VERSION}

        def rows() -> list[dict[str, object]]:
            return [asdict(mark.trial_counter(trial)(key)) for trial in trials]

        run.record(rows, spec, Stage.SCORE, "key_counts", probe=AUDIT, label=key.id)

    tests = [test for test in mark.tests if test != "sampled" and NEEDS[test] in permitted(run, model)]
    side_by_side(partial(count, test) for test in tests)
