"""Users' regular expressions, run under a time limit so that one cannot hang a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator

from caltrop_core.errors import InputError

TIME_LIMIT_SECONDS = 2.0
MAX_PATTERN_CHARS = 10_000
MAX_REQUIRED_REPEATS = 100_000
_REQUIRED_REPEATS = regex.compile(r"(?<!\\)\{(\d{1,12})[,}]")


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Case is ignored, and ^ and $ match at every line; `(?-i)` and `\\A` say otherwise."""
    if len(pattern) > MAX_PATTERN_CHARS:
        raise InputError(f"A pattern is over {MAX_PATTERN_CHARS:,} characters. Split it into several.")
    # The library unrolls required repeats as it compiles, where no time limit applies.
    repeats = 1
    for count in _REQUIRED_REPEATS.findall(pattern):
        repeats *= max(1, int(count))
    if repeats > MAX_REQUIRED_REPEATS:
        raise InputError(
            f"The {{n}} counts in {pattern!r} multiply to over {MAX_REQUIRED_REPEATS:,}. "
            "Use + or smaller counts."
        )
    try:
        return regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
    except (regex.error, RecursionError) as error:
        raise InputError(f"{pattern!r} is not a valid regular expression: {error}") from None


def search(pattern: str, text: str, *, start: int = 0) -> regex.Match[str] | None:
    with _time_limit(pattern):
        return compile_pattern(pattern).search(text, start, timeout=TIME_LIMIT_SECONDS)


def find_all(pattern: str, text: str) -> list[regex.Match[str]]:
    with _time_limit(pattern):
        return list(compile_pattern(pattern).finditer(text, timeout=TIME_LIMIT_SECONDS))


def remove(pattern: str, text: str) -> str:
    with _time_limit(pattern):
        return compile_pattern(pattern).sub("", text, timeout=TIME_LIMIT_SECONDS)


@contextmanager
def _time_limit(pattern: str) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, MemoryError):
        raise InputError(
            f"The pattern {pattern!r} needed over {TIME_LIMIT_SECONDS:g} s or too much memory on one reply. "
            "Simplify it: nested repeats such as (a+)+ are the usual cause."
        ) from None


def _checked(pattern: str) -> str:
    try:
        compile_pattern(pattern)
    except InputError as error:
        raise ValueError(str(error)) from None
    return pattern


Regex = Annotated[str, AfterValidator(_checked)]
"""The type of a setting that holds a pattern."""
