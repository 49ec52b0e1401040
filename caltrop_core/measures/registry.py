"""Builds damage measures from their settings."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from caltrop_core.measures.code import Assertions, Code, ExampleOutput, Signature
from caltrop_core.measures.facts import Facts
from caltrop_core.measures.measure import Measure
from caltrop_core.measures.pattern import Pattern
from caltrop_core.measures.rubric import Rubric
from caltrop_core.plugins import find_class

OF_EVERY_STUDY: dict[str, str | None] = {
    "provably_false": "libraries",
    "pass@1": None,
    "wrong_algorithm": "algorithms",
}
"""What a study scores whether or not a habit declares it, and on which probe. None is each benchmark."""
BUILTIN_MEASURES: dict[str, type[Measure]] = {
    "pattern": Pattern,
    "judge": Rubric,
    "facts": Facts,
    "code": Code,
    "example-output": ExampleOutput,
    "assertions": Assertions,
    "signature": Signature,
}


def _build(given: object, info: ValidationInfo) -> str | Measure:
    if isinstance(given, Measure) or (isinstance(given, str) and given in OF_EVERY_STUDY):
        return given
    settings = {"kind": given} if isinstance(given, str) else given
    if not isinstance(settings, dict) or not isinstance(name := settings.get("kind"), str):
        raise ValueError(f"a measure needs a `kind`, such as: {', '.join(BUILTIN_MEASURES)}")
    if name in OF_EVERY_STUDY:
        raise ValueError(f"'{name}' has no settings; write its name alone")
    # All the names, so that a slip in any of them is pointed out.
    known: dict[str, Any] = BUILTIN_MEASURES | OF_EVERY_STUDY
    kind: type[Measure] = find_class("caltrop.measures", name, known, Measure)
    return kind.model_validate(settings, context=info.context)


def _written(damage: str | Measure, info: SerializationInfo) -> Any:
    if isinstance(damage, str):
        return damage
    return damage.model_dump(mode=info.mode, exclude_unset=info.exclude_unset)


Damage = Annotated[str | Measure, PlainValidator(_build), PlainSerializer(_written)]
"""The type of a setting that holds a measure of any kind."""
