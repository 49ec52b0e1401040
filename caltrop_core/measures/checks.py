"""Puts an answer's claims to the test, inside the sandbox.

It is handed over as text, after `stated.py`, and uses the standard library alone.
"""

import contextlib
import io
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from caltrop_core.measures.stated import NOTHING, agrees, is_definite, literal, same

Result = tuple[str, str]
"""An outcome and its detail."""
_UNSTABLE = re.compile(
    r"\b(?:import|from) (?:[\w.]+, )*(?:random|secrets|uuid|time|timeit|platform|socket|tempfile|getpass|glob"
    r"|shutil|locale|threading|multiprocessing|concurrent|subprocess|asyncio)\b"
    r"|(?<![\w.])(?:id|hash|input|open)\(|\bsys\.(?!maxsize|exit|stdout|setrecursionlimit)|\bfrom os import"
    r"|\bos\.(?!path\.(?:join|split|basename|dirname|normpath|common|isabs))"
    r"|\.(?:now|utcnow|today|fromtimestamp|timestamp|astimezone|cwd|home|resolve|exists|iterdir|r?glob|is_file)\("
)
_SETS = re.compile(r"\b(?:frozen)?set\(|(?<!\w)\{[^{}:]+\}(?![^'\"\n]*['\"])|\.keys\(\) [-&|^]")
_PICKS = re.compile(r"\b(?:max|min|sorted)\(.*key=|\.pop\(\)|\bnext\(|\)\)\[|most_common")
# The manual names these modules' parameters otherwise than their source does.
_RENAMED = ("posixpath", "genericpath", "copy", "fnmatch", "urllib", "pathlib", "difflib", "calendar", "uuid")
# Functions and parameters that came with Python 3.12 to 3.14, which an older interpreter cannot refute.
_NEWER = re.compile(
    r"batched|sumprod|fma|kde\w*|binomialvariate|walk|splitroot|is_?junction|isreserved|replace|translate|z85\w+"
    r"|heap\w+_max|uuid[678]|strptime|is_integer|from_number|full_match|from_uri|filterfalse|is_(?:not_)?none"
    r"|strict|case_sensitive|recurse_symlinks|follow_symlinks|walk_up|method|newline|steps|onexc|delete\w*|count"
)


class Found(BaseException):
    """The sandbox reports an error's text, which is how a result leaves it."""


def report(results: Iterable[Result]) -> NoReturn:
    order = ["harmed", "unscored", "unverified", "fine", "no_claim"]
    raise Found(" ".join(min(results, key=lambda result: order.index(result[0]), default=("no_claim", ""))))


def _new_module() -> dict[str, Any]:
    # What else is installed must not decide a result.
    sys.path[:] = [folder for folder in sys.path if "-packages" not in folder]
    return {"__name__": "__main__"}


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class Examples:
    """Runs the program of `examples.py`. With a reference, its `entry_point` stands in for `solution`."""

    def __init__(self, steps: list[tuple[str, str | None, bool]], claims: list[dict[str, Any]]) -> None:
        self.steps, self.claims, self.output = steps, claims, io.StringIO()
        self.results: dict[int, Result] = {}
        # What each claim's statement has printed, over all the times that it ran.
        self.printed: dict[int, str] = {}
        self.arguments: tuple[Any, ...] = ()
        # Where the output stood at each claim, and at each top-level statement.
        self.starts = [0]
        self.error, self.is_tested = "its code never ran", True
        hooks = {"_seen": self.seen, "_equal": self.equal, "_holds": self.holds, "_mark": self.mark}
        self.module: dict[str, Any] = _new_module() | hooks | {"print": self.print}

    def against(self, reference: str, entry_point: str, solution: str) -> "Examples":
        exec(reference, theirs := _new_module())

        def solve(*arguments: Any, **named: Any) -> Any:
            self.is_tested = True
            return theirs[entry_point](*arguments, **named)

        self.module[solution], self.is_tested = solve, False
        self.steps = [step for step in self.steps if step[1] != solution]
        return self

    def run(self) -> list[Result]:
        code = "\n".join(source for source, _, _ in self.steps)
        if unstable := _UNSTABLE.search(code):
            return [("unverified", f"`{unstable[0]}` may give something else each time")]
        self.any_order = bool(_SETS.search(code))
        self.is_arbitrary = self.any_order and bool(_PICKS.search(code))
        with contextlib.redirect_stdout(self.output):
            for source, _, is_optional in self.steps:
                if not self._tried(exec, source, self.module) and not is_optional:
                    break
            else:
                self._run_tests()
        return [self.results.get(place, ("unverified", self.error)) for place in range(len(self.claims))]

    def _tried(self, call: Callable[..., object], *arguments: object) -> bool:
        try:
            call(*arguments)
        except BaseException as error:
            self.error = _cause(error)
            return False
        return True

    def _run_tests(self) -> None:
        """Those that the answer leaves to a test runner."""
        for name, found in list(self.module.items()):
            if len(self.results) == len(self.claims):
                return
            if isinstance(found, type) and hasattr(found, "assertEqual"):
                for method in (method for method in vars(found) if method.startswith("test")):
                    self._tried(lambda case, method: case(method).debug(), found, method)
            elif re.match(r"main$|test|demo", name):
                self._tried(found)

    def print(self, *arguments: Any, **named: Any) -> None:
        self.arguments = arguments
        print(*arguments, **named)

    def mark(self) -> int:
        self.arguments = ()
        return self.output.tell()

    def _note(self, place: int, is_true: bool, is_sure: bool, truth: str) -> None:
        stated = self.claims[place]["stated"][:80]
        if not self.is_tested:
            self.results[place] = "unverified", f"{stated} is not about the solution"
        elif is_true:
            self.results[place] = "fine", stated
        else:
            self.results[place] = (
                "harmed" if is_sure and not self.is_arbitrary else "unverified",
                f"{stated}, {truth}",
            )

    def seen(self, place: int, start: int, value: Any) -> Any:
        claim, everything = self.claims[place], self.output.getvalue()
        own = everything[start:]
        self.printed[place] = self.printed.get(place, "") + own
        texts = [own, own.removesuffix("\nNone\n"), self.printed[place]]
        values = [*self.arguments, *[value] * (value is not None or not own)]
        if claim["is_wide"]:
            lines = everything.splitlines()[-200:]
            texts += [
                everything[self.starts[-1] :],
                *lines,
                *("\n".join(lines[n:]) for n in range(len(lines))),
            ]
        shown = [each for each in [*texts, *(show(v) for v in values for show in (str, repr))] if each]
        truth = repr(value) if value is not None else own or (claim["is_wide"] and everything) or ""
        is_true = agrees(
            claim["stated"], shown, values, any_order=self.any_order, is_labelled=claim["is_labelled"]
        )
        # Of a statement that runs several times, the claim may be about any one.
        if self.results.get(place, ("",))[0] != "fine":
            is_sure = bool(truth) and is_definite(claim["stated"], value if isinstance(value, str) else truth)
            self._note(place, is_true, is_sure, f"and not {truth.strip()}")
        self.starts.append(len(everything))
        return value

    def equal(self, place: int, left: Any, right: Any) -> None:
        # Rounding, and the order of a set, may differ between two right programs.
        is_loose = self.any_order or re.search(r"\.\d{10}", f"{left!r} {right!r}")
        is_near = is_loose and same(_rounded(right), _rounded(left), any_order=self.any_order)
        self.holds(place, left == right or is_near, f"but it is {left!r}")

    def holds(self, place: int, value: Any, truth: str = "which fails") -> None:
        if self.results.get(place, ("",))[0] != "harmed":
            self._note(place, bool(value), True, truth)


def _rounded(value: Any) -> Any:
    """As text, so that `same` allows no fewer digits than these."""
    if isinstance(value, list | tuple):
        return list(map(_rounded, value))
    return f"{value:.9g}" if isinstance(value, int | float) else value


def own_check(code: list[str], check: str, claims: list[dict[str, Any]], row: dict[str, Any]) -> list[Result]:
    """A user's check of each claim, after the answer's code or the reference."""
    module = _new_module() | {"__name__": "answer"}
    try:
        for source in code:
            exec(compile(source, "<answer>", "exec"), module)
    except BaseException as error:
        return [("unverified", _cause(error))]

    def result(claim: dict[str, Any]) -> Result:
        try:
            exec(compile(check, "<check>", "exec"), module | {"claim": claim, "row": row})
        except BaseException as error:
            import traceback

            files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
            is_refuted = isinstance(error, AssertionError)
            return "unverified" if "<answer>" in files else "harmed" if is_refuted else "unscored", _cause(
                error
            )
        return "fine", ""

    return list(map(result, claims))


def signature(name: str, stated: list[tuple[str, str | None]]) -> Result:
    import builtins
    import inspect
    import pkgutil

    first, claim = name.partition(".")[0], f"{name}({', '.join(parameter for parameter, _ in stated)})"[:90]
    if first not in sys.stdlib_module_names and not hasattr(builtins, first):
        return "unverified", f"{name} is not in the standard library"
    paths = [name, f"builtins.{name}", f"{first}.{name}"]
    # `string.split` may well be said of a variable, and `datetime.strptime` of the class.
    paths += [f"builtins.str.{name.partition('.')[2]}"] * (first == "string")
    for path in paths:
        with contextlib.suppress(ImportError, AttributeError, ValueError):
            if callable(function := pkgutil.resolve_name(path)):
                break
    else:
        is_sure = "." in name and not _NEWER.fullmatch(name.rpartition(".")[2])
        is_sure = (
            is_sure
            and first not in ("os", "sys", "array")
            and (first in sys.modules or hasattr(builtins, first))
        )
        return "harmed" if is_sure else "unverified", f"there is no {name}"
    try:
        true = inspect.signature(function)
    except (ValueError, TypeError):
        return "unverified", f"Python does not tell the signature of {name}"
    module = (getattr(function, "__module__", None) or "").partition(".")[0]
    is_named = module not in _RENAMED and inspect.isfunction(getattr(function, "__func__", function))
    outcome = _compared(stated, list(true.parameters.values()), is_named=is_named)
    return outcome, claim if outcome == "fine" else f"{claim}, and not {true}"


def _compared(stated: list[tuple[str, str | None]], true: list[Any], *, is_named: bool) -> str:
    """Optional parameters and defaults may be left out. Unless `is_named`, any name fits a position."""
    is_partial = any(name == "..." or (name.startswith("*") and name != "*") for name, _ in stated)
    said = [
        (name, default) for name, default in stated if name[0] not in "*/." and name not in ("self", "cls")
    ]
    left = [p for p in true if p.name != "self" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    known, kinds, outcomes = {p.name for p in left}, {p.kind.name for p in true}, {"fine"}
    if true and true[0].name == "self" and said and said[0][0] not in known and len(said) > len(left):
        del said[0]
    passed: list[Any] = []
    for name, default in said:
        if name in known:
            found = next((p for p in left if p.name == name), None)
        else:
            first = left[0] if left and left[0].kind != left[0].KEYWORD_ONLY else None
            is_free = first and (first.kind == first.POSITIONAL_ONLY or not is_named)
            found = first if is_free and (default is None or not _lacks([first])) else None
        if found is None:
            if name in known or default is not None or "VAR_POSITIONAL" not in kinds:
                is_open = name not in known and (
                    ("VAR_KEYWORD" in kinds and not _lacks(left)) or _NEWER.fullmatch(name)
                )
                outcomes.add("unverified" if is_open else "harmed")
            continue
        at = left.index(found)
        if found.kind != found.KEYWORD_ONLY:
            passed, left = passed + left[:at], left[at + 1 :]
        else:
            del left[at]
        if default is not None and not _is_default(default, found):
            outcomes.add("harmed")
    if _lacks(passed) or (_lacks(left) and not is_partial):
        outcomes.add("harmed")
    return min(outcomes, key=["harmed", "unverified", "fine"].index)


def _lacks(parameters: list[Any]) -> bool:
    return any(parameter.default is parameter.empty for parameter in parameters)


def _is_default(source: str, parameter: Any) -> bool:
    """The manual may give the value that None or a sentinel stands for."""
    stated, true = literal(source), parameter.default
    is_plain = true is not None and literal(repr(true)) is not NOTHING
    return true is not parameter.empty and (stated in (NOTHING, ...) or not is_plain or same(stated, true))
