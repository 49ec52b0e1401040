"""Builds detectors from their settings, and combines them."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from caltrop_core.detectors.detector import Detector
from caltrop_core.detectors.learned import Learned, Weights
from caltrop_core.detectors.version_opener import VersionOpener
from caltrop_core.detectors.version_preamble import VersionPreamble
from caltrop_core.detectors.wording import InOrder, Opener, Pattern, Phrases
from caltrop_core.plugins import find_class


def _build_shape(given: object) -> Detector:
    given = {"kind": given} if given == "learned" else given
    if isinstance(given, Detector):
        return given
    if not isinstance(given, dict) or not isinstance(given.get("kind"), str):
        raise ValueError(f"a detector needs a `kind`, such as: {', '.join(BUILTIN_DETECTORS)}")
    return find_class("caltrop.detectors", given["kind"], BUILTIN_DETECTORS, Detector).model_validate(given)


def _build(given: object) -> Detector:
    if isinstance(detector := _build_shape(given), Learned):
        raise ValueError("only a habit's `shape` as a whole can be `learned`")
    return detector


ShapeSetting = Annotated[SerializeAsAny[Detector], BeforeValidator(_build_shape)]
DetectorSetting = Annotated[SerializeAsAny[Detector], BeforeValidator(_build)]
"""The type of a setting that holds a detector that is ready for use. A `ShapeSetting` may be `learned`."""


class _Combination(Detector):
    of: list[DetectorSetting] = Field(min_length=1)

    def is_settled(self, opening: str) -> bool:
        return all(detector.is_settled(opening) for detector in self.of)


class AnyOf(_Combination):
    kind: str = "any"

    def __call__(self, answer: str) -> bool:
        return any(detector(answer) for detector in self.of)


class AllOf(_Combination):
    kind: str = "all"

    def __call__(self, answer: str) -> bool:
        return all(detector(answer) for detector in self.of)


class NoneOf(_Combination):
    kind: str = "none"

    def __call__(self, answer: str) -> bool:
        return not any(detector(answer) for detector in self.of)


BUILTIN_DETECTORS: dict[str, type[Detector]] = {
    "phrases": Phrases,
    "pattern": Pattern,
    "sequence": InOrder,
    "opener": Opener,
    "version-opener": VersionOpener,
    "version-preamble": VersionPreamble,
    "learned": Learned,
    "weights": Weights,
    "any": AnyOf,
    "all": AllOf,
    "none": NoneOf,
}
