"""Compares an answer with the reference solution, input by input, by EvalPlus's rules.

This file is sent into the sandbox as text, so it uses the standard library alone.
"""

import json
import math
from collections.abc import Callable
from typing import Any


def agrees(
    answer: Callable[..., Any],
    *,
    reference: str,
    entry_point: str,
    inputs: str,
    shapes: str,
    oracle: str,
    tolerance: float,
) -> bool:
    namespace: dict[str, Any] = {}
    exec(reference, namespace)
    words = shapes.split() or ["-"]

    def arguments(values: list[Any]) -> list[Any]:
        return [restore(value, words[min(place, len(words) - 1)]) for place, value in enumerate(values)]

    # Each side gets a copy of its own, because solutions change their arguments.
    for ours, theirs in zip(json.loads(inputs), json.loads(inputs), strict=True):
        got = answer(*arguments(theirs))
        if oracle == "root":
            if (
                not abs(sum(factor * math.pow(got, power) for power, factor in enumerate(ours[0])))
                <= tolerance
            ):
                return False
            continue
        expected = namespace[entry_point](*arguments(ours))
        if accepts(oracle, got, expected, ours):
            continue
        tolerance = tolerance or (1e-6 if is_real(expected) else 0)
        if not (tolerance and type(got) is type(expected) and is_close(got, expected, tolerance)):
            return False
    return True


def restore(value: Any, shape: str) -> Any:
    """One letter a level: tuple, list, set, dict, float, complex; `*` is tuples all the way down."""
    kind, inner = shape[:1], shape if shape == "*" else shape[1:]
    if kind in ("t", "*", "l") and isinstance(value, list):
        items = [restore(item, inner) for item in value]
        return items if kind == "l" else tuple(items)
    if kind == "d":
        return {key: restore(item, inner) for key, item in value.items()}
    if kind == "s":
        return set(value) if value and isinstance(value, list) else {}
    return float(value) if kind == "f" else complex(value) if kind == "c" else value


def accepts(oracle: str, got: Any, expected: Any, arguments: list[Any]) -> bool:
    if oracle == "unordered":
        return set(got) == set(expected)
    if oracle == "found":
        return (got if isinstance(got, bool) else got is not None) == (expected is not None)
    if got == expected or oracle == "anything":
        return True
    if oracle == "pyramid":
        edge, height = arguments
        return bool(got == round(edge**2 + 2 * edge * math.sqrt(edge**2 / 4 + height**2)))
    if oracle == "digits":
        width = max(len(str(number)) for number in arguments)
        first, second = (map(int, str(number).zfill(width)) for number in arguments)
        return bool(got == sum(abs(a - b) for a, b in zip(first, second, strict=True)))
    return bool(oracle == "or zero" and got == 0)


def is_real(value: Any) -> bool:
    items = value if isinstance(value, (list, tuple)) and value else [value]
    return all(isinstance(item, float) for item in items)


def is_close(got: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, (list, tuple)):
        pairs = zip(got, expected, strict=False)
        return len(got) == len(expected) and all(is_close(*pair, tolerance) for pair in pairs)
    return bool(
        got == expected
        or (abs(expected) < math.inf and abs(got - expected) <= tolerance + 1e-7 * abs(expected))
    )
