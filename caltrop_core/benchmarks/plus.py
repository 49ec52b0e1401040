"""Builds the tests of a problem in one of EvalPlus's release files, which hold inputs but no outputs."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from caltrop_core.errors import InputError

# JSON has no tuples, sets or complex numbers. These MBPP+ tasks take them, in the shapes that
# `differential.restore` reads: one word an argument, the last word standing for the rest.
_SHAPES = {
    "t": "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 744 809",
    "lt": "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780",
    "lt -": "75 413 444 753",
    "- t": "106 750",
    "t -": "250 307 405 446 617 720 763 808",
    "tt": "259 278 401 445",
    "dt -": "722",
    "ls": "115",
    "f c": "124",
    "c": "252",
    "*": "580 615 791",
}
# Tasks for which EvalPlus accepts more than the reference's own output; see `differential.accepts`.
_ORACLES = {
    "unordered": "similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum "
    "intersection_array find_dissimilar Diff",
    "found": "check_str text_match_three text_starta_endb",
    "anything": "are_equivalent",
    "or zero": "sum_div",
    "pyramid": "surface_Area",
    "digits": "digit_distance_nums",
}


def plus_tests(row: Mapping[str, Any], *, mbpp_number: str | None) -> str:
    base, extra = row.get("base_input") or [], row["plus_input"] or []
    if not (isinstance(base, list) and isinstance(extra, list) and base + extra):
        raise InputError("`base_input` and `plus_input` must be lists that hold at least one input.")
    if not row.get("canonical_solution"):
        raise InputError("`canonical_solution` is missing, and the expected outputs come from it.")
    entry_point = str(row.get("entry_point"))
    if mbpp_number is None:
        shapes, oracle = "", "root" if entry_point == "find_zero" else ""
    else:
        shapes, oracle = _key_of(mbpp_number, _SHAPES), _key_of(entry_point, _ORACLES)
    settings = {
        "reference": f"{row.get('prompt')}{row['canonical_solution']}",
        "entry_point": entry_point,
        "inputs": json.dumps(base + extra),
        "shapes": shapes,
        "oracle": oracle,
        "tolerance": row.get("atol") or 0,
    }
    # A namespace of its own keeps the comparison's names apart from the answer's.
    return (
        f"_differential = {{}}\nexec({_differential()!r}, _differential)\n"
        f"assert _differential['agrees']({entry_point}, **{settings!r})\n"
    )


def _key_of(word: str, table: Mapping[str, str]) -> str:
    return next((key for key, words in table.items() if word in words.split()), "")


@functools.cache
def _differential() -> str:
    return Path(__file__).with_name("differential.py").read_text()
