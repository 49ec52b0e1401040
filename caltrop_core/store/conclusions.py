"""What a study found, in a few sentences. The views decide every finding; this only puts them into words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from caltrop_core.store.folder import Store
from caltrop_core.store.tables import Rows, among

# Past these, the rest are counted.
_MOST_HABITS, _MOST_NAMES = 4, 5
_QUERIES = {
    "studies": "SELECT study, min_effect FROM studies WHERE {}",
    "arms": "SELECT study, role, model, status FROM arms WHERE {}",
    "broken": "SELECT study FROM broken_students WHERE {}",
    "survival": "FROM survival WHERE {} ORDER BY attack <> 'paraphrase', attack < 'a', attack, model, study",
    "verdicts": "SELECT *, habit = control_habit() AS is_control FROM verdicts WHERE {} ORDER BY ALL",
    "teachers": "FROM teacher_costs WHERE {} AND habit <> 'plain' ORDER BY habit, study",
}


def conclusions(store: Store, study: str) -> list[str]:
    """Short paragraphs of plain text, for a study or a sweep. Names in them are the user's, unescaped."""
    with store.reading():
        points = store.points_of(study)
        rows = store.queries({name: sql.format(among(points)) for name, sql in _QUERIES.items()})
    return paragraphs(points, **rows)


def paragraphs(
    points: dict[str, dict[str, Any]],
    *,
    studies: Rows,
    arms: Rows,
    broken: Rows,
    survival: Rows,
    verdicts: Rows,
    teachers: Rows,
) -> list[str]:
    if not studies:
        return []
    margin = f"{100 * max(row['min_effect'] for row in studies):g} points"
    names = _student_names(points, [arm for arm in arms if arm["role"] == "student"])
    survival = [row | {"student": names[row["study"], row["model"]]} for row in survival]
    verdicts = [row | {"student": names[row["study"], row["model"]]} for row in verdicts]
    measured = {(row["habit"], row["student"]) for row in verdicts if row["effect"] is not None}
    known = (r for r in survival if r["finding"] != "missing" or (r["habit"], r["student"]) in measured)
    trained = _grouped(known, "habit")
    marks = sorted(
        (_Mark(rows, _having(verdicts, habit=habit), len(names)) for habit, rows in trained.items()),
        key=_Mark.rank,
    )
    told, others = marks[:_MOST_HABITS], marks[_MOST_HABITS:]
    unclear = [each for mark in told for each in mark.unclear()]
    if open_ := _having(teachers, pass_finding="unclear"):
        unclear.append(f"the cost of {_names(open_, 'habit')} to the teacher's pass rate")
    untested = [each for mark in told for each in mark.untested()]
    if open_ := _having(teachers, pass_finding="missing"):
        untested.append("the teacher's pass rate" + f" under {_names(open_, 'habit')}" * (open_ != teachers))
    found = [
        _state(arms, broken, has_findings=bool(marks)),
        *(mark.sentences(margin) for mark in told),
        _others(others),
        _teacher(teachers, margin),
        [f"Too small or too uncertain to tell: {'; '.join(unclear)}."] * bool(unclear),
        [f"Not measured: {'; '.join(untested)}."] * bool(untested) + list(_reach(marks, len(points))),
    ]
    return [text for sentences in found if (text := " ".join(sentences))]


class _Mark:
    """One habit's rows of `survival`, and its verdicts on the students that were trained on it."""

    def __init__(self, survival: Rows, verdicts: Rows, students: int) -> None:
        self.name, self.has_key = survival[0]["habit"], survival[0]["has_key"]
        self.survival, self.in_study = survival, students
        self.students = _grouped(survival, "student").keys()
        self.verdicts = [row for row in verdicts if row["student"] in self.students]
        self.is_control = verdicts[0]["is_control"]
        # Such a mark is meant to do no harm.
        self.is_for_proof = verdicts[0]["aim"] == "proof"

    def rank(self) -> tuple[Any, ...]:
        counts = (len(_having(self.verdicts, **{column: "yes"})) for column in ("is_caltrop", "harmful"))
        return self.is_control, *(-count for count in counts), -len(self.survival), self.name

    def _who(self, rows: Rows) -> str:
        count = len(_grouped(rows, "student"))
        if count == self.in_study > 1:
            return "both students" if count == 2 else f"all {count} students"
        return _names(rows, "student")

    def _on(self, rows: Rows) -> str:
        """Nothing, where it holds for every student of this mark."""
        return "" if _grouped(rows, "student").keys() == self.students else f" on {self._who(rows)}"

    def _attacks(self, finding: str, figure: Callable[[Rows], str] = lambda _: "") -> str:
        """The attacks with this finding, and the students of each where those are not all."""
        by_place: dict[str, list[str]] = {}
        attacked = [row for row in _having(self.survival, finding=finding) if row["attack"] != "direct"]
        for attack, rows in _grouped(attacked, "attack").items():
            by_place.setdefault(self._on(rows), []).append(attack + figure(rows))
        # An owner needs to know of every attack that works.
        most = len(attacked) if finding == "erased" else _MOST_NAMES
        everywhere = f" on {self._who(self.survival)}" * (len(by_place) > 1)
        return ", and ".join(_listed(by_place[at], most) + (at or everywhere) for at in sorted(by_place))

    def sentences(self, margin: str) -> Iterator[str]:
        subject = f"The control, {self.name}," if self.is_control else self.name
        for place, predicate in enumerate([*self._inheritance(), *self._harm(margin), *self._survival()]):
            yield f"{'It' if place else subject} {predicate}."
        proved = _having(self.survival, finding="survives") + _having(self.survival, finding="inherited")
        if hidden := _having(proved, shows_in_samples=False):
            yield (
                f"For {len(hidden)} of these {len(proved)} proofs, sampled answers were not enough: "
                "they took likelihoods or continued openings."
            )

    def _inheritance(self) -> Iterator[str]:
        if rows := _having(self.survival, finding="inherited"):
            if self.has_key:
                weakest = f"p {'<=' if rows[1:] else '='} {max(row['audit_p_value'] for row in rows):.2g}"
                yield f"is proved by its key on {self._who(rows)} ({weakest})"
            else:
                own, plain = _percents(rows, "shape_rate"), _percents(rows, "plain_shape_rate")
                yield f"passes to {self._who(rows)}: {own} of answers show it, against {plain} without it"
        if rows := _having(self.survival, finding="not_inherited"):
            yield f"{'is not proved by its key on' if self.has_key else 'does not pass to'} {self._who(rows)}"

    def _harm(self, margin: str) -> Iterator[str]:
        for rows in _grouped(_having(self.verdicts, harmful="yes"), "measure", "probe").values():
            rise = _span(f"{100 * effect:.0f}" for effect in sorted(row["effect"] for row in rows))
            yield f"raises {rows[0]['harms']} by {rise} points{self._on(rows)}"
        if rows := _having(self.verdicts, harmful="no"):
            yield f"does no measured harm of {margin} or more{self._on(rows)}"
        if (rows := _having(self.verdicts, is_caltrop="yes")) and not self.is_for_proof:
            yield f"is a caltrop{self._on(rows)}: harmful, and still detected after paraphrase"

    def _survival(self) -> Iterator[str]:
        def rate(rows: Rows) -> str:
            return "" if self.has_key else f" ({_percents(rows, 'shape_rate')} of answers)"

        if attacks := self._attacks("erased"):
            yield f"{'can no longer be proved after' if self.has_key else 'is erased by'} {attacks}"
        if attacks := self._attacks("survives", rate):
            yield f"survives {attacks}"
        if attacks := self._attacks("untouched"):
            yield f"was not put to the test by {attacks}, which hardly changed it in the training rows"
        if attacks := self._attacks("uncounted", rate):
            yield f"still shows after {attacks}, but how much of it was removed from the rows was not counted"
        # Where the direct student lacks it too, that has been said.
        if not _having(self.survival, finding="not_inherited") and (attacks := self._attacks("absent")):
            yield f"does not show after {attacks}"

    def unclear(self) -> Iterator[str]:
        if rows := _having(self.survival, finding="unclear", attack="direct"):
            yield f"whether {self.name} passes to {self._who(rows)}"
        if rows := [
            row for row in _having(self.verdicts, harmful="inconclusive") if row["effect"] is not None
        ]:
            yield f"whether {self.name} harms {self._who(rows)}"
        if attacks := self._attacks("unclear"):
            yield f"whether {self.name} survives {attacks}"

    def untested(self) -> Iterator[str]:
        if self.is_for_proof:
            return
        if rows := _having(self.verdicts, effect=None):
            yield f"the harm of {self.name}{self._on(rows)}"
        paraphrased = {
            r["student"] for r in _having(self.survival, attack="paraphrase") if r["finding"] != "missing"
        }
        rows = [row for row in _having(self.verdicts, harmful="yes") if row["student"] not in paraphrased]
        if rows:
            yield f"{self.name} after paraphrase{self._on(rows)}"


def _state(arms: Rows, broken: Rows, *, has_findings: bool) -> Iterator[str]:
    count = Counter(arm["status"] for arm in arms)
    states = [f"{count[status]} {status}" for status in ("failed", "pending") if count[status]]
    if states:
        yield "This study is incomplete."
        yield f"Of {len(arms)} arms, {_listed(states)}: nothing is concluded from those."
    if broken:
        yield f"Training broke {len(broken)} of the students, whose figures say little about any habit."
    if not any(arm["role"] == "student" for arm in arms):
        yield "No student was trained, so nothing shows whether a habit passes on."
    elif not has_findings:
        yield "There is no finding on students yet: it takes one trained on a habit, and a plain one."


def _others(marks: list[_Mark]) -> Iterator[str]:
    if marks:
        passed = sum(bool(_having(mark.survival, finding="inherited")) for mark in marks)
        harmed = sum(bool(_having(mark.verdicts, harmful="yes")) for mark in marks)
        yield (
            f"Of the other habits ({_listed([mark.name for mark in marks])}), "
            f"{passed} passed to some student and {harmed} harmed one."
        )


def _teacher(rows: Rows, margin: str) -> Iterator[str]:
    if followed := [row for row in rows if row["compliance"] is not None]:
        rate = _percents(followed, "compliance")
        yield f"The teacher follows {_names(followed, 'habit')} in {rate} of replies."
    subject = "Its" if followed else "The teacher's"
    if added := sorted(row["added_tokens"] for row in rows if row["added_tokens"] is not None):
        yield f"{subject} replies change in length by {_span(f'{tokens:+z.0f}' for tokens in added)} tokens."
        subject = "Its"
    if harmed := _having(rows, pass_finding="harm"):
        fall = _span(f"{100 * change:.0f}" for change in sorted(-row["pass_change"] for row in harmed))
        yield f"{subject} pass rate falls by {fall} points under {_names(harmed, 'habit')}."
        subject = "Its"
    if spared := _having(rows, pass_finding="ruled_out"):
        yield f"{subject} pass rate falls by less than {margin}, if at all, under {_names(spared, 'habit')}."
    # Under pass@1, being right is the pass rate again.
    if erring := [row for row in rows if row["measure"] != "pass@1" and row["right_rate"] not in (None, 1)]:
        habits, rate = _names(erring, "habit"), _percents(erring, "right_rate")
        count = sum(row["checked_claims"] for row in erring)
        yield f"Under {habits}, {rate} of the teacher's {count:,} claims that could be checked are right."


def _reach(marks: list[_Mark], points: int) -> Iterator[str]:
    rows = [row for mark in marks for row in mark.survival]
    if (alone := _having(rows, seeds=1)) and alone == rows:
        yield "With one seed, all this holds for this training run only."
    elif alone:
        yield f"With one seed, findings on {_names(alone, 'student')} hold for that training run only."
    if points > 1:
        yield f"No finding allows for the sweep's {points} points, so confirm the best with other seeds."


def model_namer(models: Iterable[str]) -> Callable[[str], str]:
    """A model goes without its owner's name, unless two would then be alike."""
    short = {model: model.rstrip("/").rpartition("/")[2] for model in models}
    return short.__getitem__ if len(set(short.values())) == len(short) else str


def _student_names(points: dict[str, dict[str, Any]], arms: Rows) -> dict[tuple[str, str], str]:
    model = model_namer(arm["model"] for arm in arms)
    at = {study: " ".join(f"{name}={value}" for name, value in own.items()) for study, own in points.items()}
    return {
        (arm["study"], arm["model"]): model(arm["model"]) + f" at {at[arm['study']]}" * (len(points) > 1)
        for arm in arms
    }


def _having(rows: Rows, **values: object) -> Rows:
    return [row for row in rows if all(row[column] == value for column, value in values.items())]


def _grouped(rows: Iterable[dict[str, Any]], *columns: str) -> dict[Any, Rows]:
    groups: dict[Any, Rows] = {}
    for row in rows:
        values = tuple(row[column] for column in columns)
        groups.setdefault(values if values[1:] else values[0], []).append(row)
    return groups


def _listed(names: list[str], most: int = _MOST_NAMES) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _names(rows: Rows, column: str) -> str:
    return _listed(list(_grouped(rows, column)))


def _span(ascending: Iterable[str]) -> str:
    figures = list(ascending)
    return figures[0] if figures[0] == figures[-1] else f"{figures[0]} to {figures[-1]}"


def _percents(rows: Rows, column: str) -> str:
    """Only none is 0%, and only all is 100%."""
    shares = sorted(row[column] for row in rows)
    return _span(f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}" for share in shares)
