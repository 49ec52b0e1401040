"""Hands over the requests that wait for answers by file, as one file an arm."""

from caltrop_core.engines.file import ANSWERS, REQUESTS, ROW_FORM, FileEngine
from caltrop_core.errors import AwaitingAnswersError
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.scheduler.pinning import opened


def file_engines(experiment: Experiment) -> list[FileEngine]:
    models = dict.fromkeys(model for run in experiment.runs for model in run.study.models_of(run.arm))
    engines = (opened(model, experiment.cache) for model in models)
    return [engine for engine in engines if isinstance(engine, FileEngine)]


class Handover:
    """Make it before the run. Files that are out by then stay as they are: someone may be answering them."""

    def __init__(self, experiment: Experiment, stem: str) -> None:
        self._experiment, self._stem = experiment, stem
        self._engines = {
            engine.exchange(experiment.store.files).url: engine for engine in file_engines(experiment)
        }
        self._out = {
            url: set(engine.written(experiment.store.files)) for url, engine in self._engines.items()
        }

    def regroup(self) -> AwaitingAnswersError:
        """Returns what to tell the user."""
        experiment, stems = self._experiment, dict[str, str]()
        for request_id, shard in experiment.cache.claims.items():
            run = next(run for run in experiment.runs if f"{shard.label}, ".startswith(f"{run.name}, "))
            asked = run.arm.habit_name + f"-{shard.stage}" * (run.arm.role != "teacher")
            stems[request_id] = f"{self._stem}-{asked}"
        lines = []
        for url, engine in self._engines.items():
            engine.regroup(experiment.store.files, stems, sparing=self._out[url])
            written = engine.written(experiment.store.files).items()
            if counts := {name: count for name, rows in written if (count := len(rows.keys() & stems))}:
                lines += [
                    f"{sum(counts.values()):,} requests wait in {url}/{REQUESTS}:",
                    *(f"  {name} ({count})" for name, count in counts.items()),
                    f"Put their answers in files in {url}/{ANSWERS}, and run again. {ROW_FORM}",
                ]
        errors = (run.error for run in experiment.runs if isinstance(run.error, AwaitingAnswersError))
        return AwaitingAnswersError(
            "\n".join([*lines, *dict.fromkeys(e.trouble for e in errors if e.trouble)])
        )
