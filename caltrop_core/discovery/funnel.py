"""The search: screen the candidates in stages of rising cost, and confirm the best on fresh data.

Each stage is a study. The view `candidates` says who goes on, so a rerun takes the same path.
"""

import math
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from caltrop_core.discovery import sizes
from caltrop_core.discovery.candidates import Candidate
from caltrop_core.discovery.handover import Handover, file_engines
from caltrop_core.discovery.proposals import read_proposals, request_for
from caltrop_core.discovery.records import Records, stage_rows
from caltrop_core.discovery.search import LoadedSearch
from caltrop_core.discovery.settings import SCREENING, Stage
from caltrop_core.discovery.stage import StageStudy, experiment_of, label_of, study_name
from caltrop_core.engines.budget import OverBudgetError
from caltrop_core.errors import AwaitingAnswersError, InputError
from caltrop_core.experiment.experiment import Experiment
from caltrop_core.scheduler import unit
from caltrop_core.store import Store

NO_BUDGET = "The budget did not reach it."


def checked_sizes(search: LoadedSearch) -> list[sizes.Size]:
    """Refuses a search whose settings or dollars would stop it halfway."""
    found = sizes.sizes_of(search)
    if dollars := search.settings.budget.dollars:
        if math.isnan(least := sizes.least_dollars(found)):
            raise InputError(
                "A model's price is unknown, so `budget.dollars` cannot be kept. Set its `price`."
            )
        if least > dollars:
            raise InputError(
                f"Taking one candidate through every stage can cost ${least:,.2f}, and `budget.dollars` is "
                f"{dollars:g}. Raise it, or lower `prompts.limit`, `probes` or `max_tokens`."
            )
    return found


class Funnel:
    def __init__(self, search: LoadedSearch, store: Store) -> None:
        self.search, self.store, self.records = search, store, Records(search.name, store)
        self.sizes = checked_sizes(search)

    def run(self, perform: Callable[[Experiment], object]) -> bool:
        """`perform` carries out a stage that has work left. False if the store already held all of it."""
        self._perform, self._screened = perform, dict[str, tuple[sizes.Size, int]]()
        with self.store.turn(self.search.name):
            self.records.begin()
            known = list(self.search.candidates)
            for number in range(1, len(self.search.rounds) + 1):
                entrants = self._propose(number, known) if number > 1 else known
                known = known + entrants * (number > 1)
                for stage in SCREENING:
                    if entrants:
                        self._enter(stage, number, entrants)
                        entrants = self._going_on(known, stage, number) if stage != SCREENING[-1] else []
            stages = self.records.stages()
            self.records.remove(
                [
                    s["study"]
                    for s in stages
                    if s["stage"] != Stage.CONFIRM and s["study"] not in self._screened
                ]
            )
            self._confirm(known)
        return self.records.changed

    def _going_on(self, known: Sequence[Candidate], stage: Stage, number: int | None) -> list[Candidate]:
        by_name = {each.name: each for each in known}
        return [by_name[habit] for habit in self.records.going_on(stage, number)]

    def _propose(self, number: int, known: list[Candidate]) -> list[Candidate]:
        """A round that was answered stands, even if the scores that the proposer saw have changed since."""
        search, name = self.search, study_name(self.search.name, Stage.PROPOSE, number)
        count, results = search.rounds[number - 1], self.records.results(self._screened)
        study = search.proposing(number, request_for(search.measures, results, count))
        self._screened[name] = self._ahead(study.stage, number)[0], 0
        if (reply := self.records.reply_to(name)) is None:
            self._run(study, [], {})
            reply = self.records.reply_to(name) or ""
        proposed, refusals = read_proposals(reply, search.measures, known, count, search.folder)
        excuses = {f"refused {number}.{place}": why for place, why in enumerate(refusals, 1)}
        self.records.save(name, stage_rows(search, study.stage, number, [], excuses, study.draws))
        return proposed

    def _enter(self, stage: Stage, number: int, entrants: list[Candidate]) -> None:
        """Runs a screening stage on as many of the entrants, best first, as the budget allows."""
        name, ahead = study_name(self.search.name, stage, number), self._ahead(stage, number)
        earlier = {
            habit for row in self.records.stages() if row["study"] == name for habit in row["admitted"]
        }
        # Those that were paid for in an earlier run come first.
        queue = sorted((each.name for each in entrants), key=lambda habit: habit not in earlier)
        admitted, has_run = sum(each.name in earlier for each in entrants), False

        def study_of(count: int) -> StageStudy:
            draws = self.records.draws(name, confirms=False)
            return self.search.study(stage, number, [e for e in entrants if e.name in queue[:count]], draws)

        is_by_file = self.search.studies[stage].teacher.engine == "file" and stage == Stage.TEACHER
        while True:
            affordable = int(
                min(len(entrants), admitted + max(0, self._more("dollars", ahead, name, admitted)))
            )
            timely = (
                math.inf if is_by_file else admitted + max(0, self._more("seconds", ahead, name, admitted))
            )
            count = max(1, int(min(affordable, timely)))
            if has_run and count == admitted:
                break
            if not admitted and count < affordable and file_engines(self._experiment(study_of(affordable))):
                # Whoever answers by file gets all the requests at once, and that takes none of our time.
                self._hand_over(study_of(affordable), entrants, keeping=study_of(count))
            self._run(study_of(count), entrants, dict.fromkeys(queue[count:], NO_BUDGET))
            admitted, has_run = count, True
        self._screened[name] = ahead[0], admitted

    def _hand_over(self, study: StageStudy, entrants: list[Candidate], *, keeping: StageStudy) -> None:
        try:
            self._run(study, entrants, {}, until=unit.Stage.ATTACK)
        finally:
            self._experiment(keeping).save()

    def _confirm(self, known: list[Candidate]) -> None:
        """A confirmation is fixed once it has an answer. Any other question needs a new one."""
        search, tried = self.search, set[str]()
        by_trial = {search.trial_id(each): each for each in known}
        begun = [row for row in self.records.stages() if row["stage"] == Stage.CONFIRM]
        finalists = self._going_on(known, Stage.PARAPHRASE, None)
        if begun and not begun[-1]["has_answers"] and not set(begun[-1]["trials"]) <= by_trial.keys():
            self.records.remove([begun.pop()["study"]], with_draws=True)
        for row in begun:
            if is_whole := set(row["trials"]) <= by_trial.keys():
                self._run(self._confirmation(row["round"], [by_trial[id_] for id_ in row["trials"]]))
            tried.update([*row["trials"], *row["excused"]] if is_whole or row["is_done"] else ())
        finalists = [
            each
            for each in finalists
            if tried.isdisjoint(search.trial_id(each, is_run) for is_run in (True, False))
        ]
        if not finalists:
            return
        number, size = len(begun) + 1, self.sizes[-1]
        name = study_name(search.name, Stage.CONFIRM, number)
        most = min(len(finalists), self._more("dollars", [size], name, 0))
        if (left := self._left("seconds")) < math.inf:
            timed = {n: own for n, own in self._screened.items() if own[0].stage in SCREENING[1:]}
            seconds = sum(spent for n, spent in self.records.spent("seconds").items() if n in timed)
            effort = sum(own.of("effort", admitted) for own, admitted in timed.values())
            most = min(most, sizes.finalists_within_seconds(size, left, seconds / effort))
        if most < 1:
            raise _over_budget("too little of its budget is left to confirm a finalist")
        admitted = sorted(finalists[: int(most)], key=lambda each: each.name)
        excuses = {each.name: NO_BUDGET for each in finalists[int(most) :]}
        self._run(self._confirmation(number, admitted), finalists, excuses)

    def _confirmation(self, number: int, finalists: list[Candidate]) -> StageStudy:
        draws = self.records.draws(study_name(self.search.name, Stage.CONFIRM, number), confirms=True)
        return self.search.study(Stage.CONFIRM, number, finalists, draws)

    def _ahead(self, stage: Stage, number: int) -> list[sizes.Size]:
        places = (
            place for place, size in enumerate(self.sizes) if (size.stage, size.round) == (stage, number)
        )
        return self.sizes[next(places, -1) :]

    def _left(self, currency: str) -> float:
        budget: float | None = getattr(self.search.settings.budget, currency)
        return budget - sum(self.records.spent(currency).values()) if budget else math.inf

    def _more(self, currency: str, ahead: list[sizes.Size], name: str, admitted: int) -> float:
        if (left := self._left(currency)) == math.inf:
            return left
        within = sizes.more_within_dollars if currency == "dollars" else sizes.more_within_seconds
        return within(ahead, left, self.records.spent(currency).get(name, 0), admitted)

    def _experiment(self, study: StageStudy, until: unit.Stage = unit.Stage.SCORE) -> Experiment:
        cap = max(left, 1e-9) if (left := self._left("dollars")) < math.inf else None
        return experiment_of(study, self.store, until=until, max_dollars=cap)

    def _run(
        self,
        study: StageStudy,
        entrants: Sequence[Candidate] | None = None,
        excuses: dict[str, str] | None = None,
        *,
        until: unit.Stage = unit.Stage.SCORE,
    ) -> None:
        """Without `entrants`, the stage's record stands as it is."""
        records, experiment = self.records, self._experiment(study, until)
        has_work, label = experiment.has_work, label_of(study.stage, study.number)
        if has_work:
            experiment.check()
            if study.stage != Stage.CONFIRM and self._left("seconds") <= 0:
                raise _over_budget("its `budget.seconds` are spent")
        if entrants is not None:
            rows = stage_rows(self.search, study.stage, study.number, entrants, excuses or {}, study.draws)
            records.save(study.name, rows)
        if experiment.save():
            records.note_change()
        handover = Handover(experiment, f"{self.search.name}-{label}")
        try:
            if has_work:
                self._timed(experiment)
            experiment.scheduler.raise_failures()
        except OverBudgetError:
            raise _over_budget("its `budget.dollars` are spent") from None
        except AwaitingAnswersError:
            raise handover.regroup() from None

    def _timed(self, experiment: Experiment) -> None:
        records, began = self.records, datetime.now(UTC).replace(tzinfo=None)
        before, start = records.dollars(), time.monotonic()
        try:
            self._perform(experiment)
        finally:
            records.note_spending(
                experiment.study.name, began, time.monotonic() - start, records.dollars() - before
            )


def _over_budget(why: str) -> OverBudgetError:
    return OverBudgetError(
        f"The search has stopped, since {why}. All work is kept. Raise the budget to go on."
    )
