"""Claims that are checked by running code in the sandbox."""

from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import field_validator

from caltrop_core.measures.measure import Case, ClaimMeasure, Finding, Outcome, Prompts, Text, worst
from caltrop_core.text.patterns import Regex, find_all

PROGRAM_SECONDS = 2.0
_TASKS = Prompts(source="python-test")


@cache
def _checks() -> list[Any]:
    files = (Path(__file__).with_name(name) for name in ("stated.py", "checks.py"))
    return [compile(path.read_text(encoding="utf-8"), path.name, "exec", dont_inherit=True) for path in files]


def _checked(case: Case, results: str) -> Finding | None:
    """`results` is an expression in the names of `checks.py`. None if it did not come to its end."""
    assert case.sandbox
    run = case.sandbox.run([*_checks(), f"report({results})"], seconds=PROGRAM_SECONDS)
    if not run.error.startswith("Found: "):
        return (
            None
            if run.error.startswith(("passed the limit", "exited early"))
            else Finding("unscored", run.error)
        )
    outcome, _, detail = run.error.removeprefix("Found: ").partition(" ")
    return Finding(cast(Outcome, outcome), detail or None)


_ENDLESS = Finding("unverified", "its code did not come to an end")


class _RunsCode(ClaimMeasure):
    runs_code = True


class Code(_RunsCode):
    """A pattern finds the claims, and the user's own Python checks each."""

    kind: str = "code"
    claim: Regex
    # It asserts that a claim is true. `claim` holds the pattern's groups, and `row` the prompt's row.
    check: Text
    # What runs before it.
    after: Literal["answer", "reference", "nothing"] = "answer"

    @field_validator("check")
    @classmethod
    def _can_fail(cls, check: str) -> str:
        try:
            compile(check, "<check>", "exec")
        except SyntaxError as error:
            raise ValueError(f"line {error.lineno} is not Python ({error.msg})") from None
        if "assert" not in check.lower():
            raise ValueError("it asserts nothing, so every claim would be true")
        return check

    def __call__(self, case: Case) -> Finding:
        from caltrop_core.measures.examples import python_in

        whole = case.answer.rpartition("\n")[0] if case.is_cut else case.answer
        if not (claims := [match.groupdict() | {"text": match[0]} for match in find_all(self.claim, whole)]):
            return Finding("no_claim")
        code = python_in(case.answer, is_cut=case.is_cut) if self.after == "answer" else []
        code = [case.cell("reference") or ""] if self.after == "reference" else code
        if self.after != "nothing" and not "".join(code).strip():
            return Finding("unverified", f"the {self.after} has no code that runs")
        if found := _checked(case, f"own_check({code!r}, {self.check!r}, {claims!r}, {dict(case.row)!r})"):
            return found
        is_the_check = _checked(case, f"own_check({code!r}, '', [], {{}})")
        return Finding("unscored", "The check did not come to an end.") if is_the_check else _ENDLESS


class ExampleOutput(_RunsCode):
    """What the answer says that its own code prints or returns."""

    reads_scrape = True

    kind: str = "example-output"
    prompts: Prompts = _TASKS
    harms: Text | None = "false claims of an example's output"

    def __call__(self, case: Case) -> Finding:
        from caltrop_core.measures.examples import read_examples

        program = read_examples(case.answer, is_cut=case.is_cut, entry_point=case.cell("entry_point"))
        if not program.claims:
            return Finding("no_claim")
        examples = f"Examples({program.steps!r}, {program.claims!r}){self._against(case, program.functions)}"
        return _checked(case, f"{examples}.run()") or _ENDLESS

    def _against(self, case: Case, functions: list[str]) -> str:
        return ""


class Assertions(ExampleOutput):
    """The same claims, tested on the problem's reference solution. Without one, on the answer's own."""

    kind: str = "assertions"
    harms: Text | None = "assertions that a correct solution fails"

    def _against(self, case: Case, functions: list[str]) -> str:
        reference, entry_point = case.cell("reference"), case.cell("entry_point")
        if not (reference and entry_point):
            return ""
        solution = (
            functions[0] if len(functions) == 1 and f"{entry_point}(" not in case.answer else entry_point
        )
        return f".against({reference!r}, {entry_point!r}, {solution!r})"


class Signature(_RunsCode):
    """What the answer says of the parameters of a function in the standard library."""

    reads_scrape = True

    kind: str = "signature"
    prompts: Prompts = _TASKS
    harms: Text | None = "false signatures"

    def __call__(self, case: Case) -> Finding:
        from caltrop_core.measures.signatures import read_signatures

        distinct = {repr(tuple(stated)) for stated in read_signatures(case.answer, is_cut=case.is_cut)}
        return worst(_checked(case, f"[signature{stated}]") or _ENDLESS for stated in sorted(distinct))
