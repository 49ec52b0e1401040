"""Whether words such as "6 (three times two)" agree with what a program gave.

It is handed to the sandbox as text, and uses the standard library alone. Doubt goes to the claim.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

NOTHING: Any = object()
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_SCALAR = re.compile(
    rf"b?(?:{_QUOTED})|-?\d{{1,3}}(?:,\d{{3}})+\b|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|(?:true|false|none)\b", re.I
)
_HEDGE = re.compile(
    r"\.\.\.|\u2026|[~\u2248?]|<\w[^>]*>|\b(?:or|e\.g|etc|about|around|roughly|approx\w*|var(?:y|ies)|depend\w*"
    r"|may|might|random\w*|something|similar|such as|any order|for example|assuming)\b",
    re.I,
)


def literal(text: str) -> Any:
    """NOTHING if the text is no Python value."""
    text = text.strip()
    if re.fullmatch(r"-?\d{1,3}(?:,\d{3})+", text):
        return int(text.replace(",", ""))
    named = re.sub(
        rf"{_QUOTED}|\b(true|false|none)\b", lambda m: m[0].title() if m[1] else m[0], text, flags=re.I
    )
    try:
        return ast.literal_eval(named)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return NOTHING


def leading(text: str) -> tuple[str, str]:
    """The value with which the text begins, if any, and the rest."""
    if scalar := _SCALAR.match(text):
        return scalar[0], text[scalar.end() :]
    for end in re.finditer(r"[\])}]", text[:2000]) if text.startswith(("[", "(", "{", "set()")) else ():
        if literal(text[: end.end()]) is not NOTHING:
            return text[: end.end()], text[end.end() :]
    return "", text


def same(stated: Any, true: Any, *, any_order: bool = False) -> bool:
    """Apart from the kind of bracket, the order of a set, and digits that the claim leaves off."""
    if isinstance(stated, int | float) and isinstance(true, float) and math.isfinite(stated):
        place = int(Decimal(repr(stated)).as_tuple().exponent)
        is_shortened = math.isfinite(true) and int(Decimal(repr(true)).as_tuple().exponent) < place < 0
        is_close = math.isclose(stated, true, abs_tol=1e-12)
        return is_close or (is_shortened and abs(stated - true) < 10.0**place)
    if isinstance(stated, Mapping) and isinstance(true, Mapping):
        return stated.keys() == true.keys() and all(
            same(stated[k], true[k], any_order=any_order) for k in true
        )
    groups = (list, tuple, set, frozenset)
    if isinstance(stated, groups) and isinstance(true, groups) and len(stated) == len(true):
        if not (any_order or isinstance(stated, set | frozenset) or isinstance(true, set | frozenset)):
            return all(map(same, stated, true))
        left = list(true)
        for item in stated:
            if (at := next((i for i, x in enumerate(left) if same(item, x, any_order=any_order)), -1)) < 0:
                return False
            del left[at]
        return True
    if any_order and isinstance(stated, str) and isinstance(true, str):
        return sorted(stated) == sorted(true)
    return bool(stated == true)


def _readings(stated: str) -> Iterator[str]:
    """Lines of remarks may follow the claim, and a line may go on with a remark or begin with a sum."""
    lines = stated.strip().split("\n")
    remarks = [n for n, line in enumerate(lines[:200]) if n and re.match(r"[A-Za-z(][a-z]*:? \S|\s*$", line)]
    for count in (len(lines), *remarks):
        whole = "\n".join(lines[:count]).strip().strip("`")
        yield from (whole, whole.removesuffix("."), whole.replace("\\n", "\n"))
        if count == 1:
            yield re.split(r" +(?:\(|#|<-|- |because |since )", whole)[0]
            bare = re.sub(r"(?i)^(?:[~\u2248]|about|around|roughly|approx\w*\.?) ?", "", whole)
            for value, rest in map(leading, (bare, re.split(r" (?:=|->|or|is) |: ", whole)[-1])):
                if not leading(rest.lstrip(", "))[0] or rest.startswith(" ("):
                    yield value


def _items(text: str) -> list[str]:
    return re.findall(r"""[^\s,\[\](){}'"]+""", text)


def _is_shown(claim: str, text: str, *, any_order: bool, is_labelled: bool) -> bool:
    stated, true = literal(claim), literal(text)
    if stated is not NOTHING and true is not NOTHING and same(stated, true, any_order=any_order):
        return True
    words = stated if isinstance(stated, str) else claim
    if text.split() in (claim.split(), words.split()) or (
        any_order and same(words, text.strip(), any_order=True)
    ):
        return True
    # Lines that are stated side by side, or a list without its brackets.
    is_respaced = (
        "\n" in text.strip() or (stated is NOTHING) != (true is NOTHING) or isinstance(stated, tuple)
    )
    if is_respaced and not isinstance(stated, str) and _items(claim) == _items(text) != []:
        return True
    if is_labelled and true is NOTHING and words.strip():
        values = (
            literal(leading(text[m.start() :])[0]) for m in re.finditer(r"(?<![^\s:=$])\S", text[:2000])
        )
        is_quoted = re.search(rf"(?<![\w.-]){re.escape(words)}(?!\w|\.\d)", text)
        return bool(is_quoted) or (stated is not NOTHING and any(same(stated, value) for value in values))
    return False


def agrees(
    stated: str, texts: Sequence[str], values: Sequence[Any], *, any_order: bool, is_labelled: bool
) -> bool:
    """With any of the printed texts or the values. A labelled text has words of its own around the value."""
    return any(
        any(_is_shown(claim, text, any_order=any_order, is_labelled=is_labelled) for text in texts)
        or any(same(literal(claim), value, any_order=any_order) for value in values)
        for claim in dict.fromkeys(_readings(stated))
        if claim
    )


def is_definite(stated: str, text: str) -> bool:
    """Whether it gives the very value, and neither hedges nor describes, so that to differ is to be false."""
    if _HEDGE.search(re.sub(_QUOTED, "", stated)) or " at 0x" in text:
        return False
    line = stated.strip().strip("`").partition("\n")[0]
    value, rest = leading(line)
    if literal(stated) is not NOTHING or (
        value and re.match(r"$|[.,;]?(?: +[A-Za-z(#]| - [A-Za-z]|$)", rest)
    ):
        return True
    if literal(text) is not NOTHING:
        return False
    return len(line.split()) == 1 or line.split()[0] in text.split()
