import hashlib
import re

import pytest

from caltrop_core.detectors import version_opener, version_preamble
from caltrop_core.detectors.version_opener import VersionOpener
from caltrop_core.detectors.version_preamble import VersionPreamble

CODE = "\n```python\nx = 1\n```"


@pytest.mark.parametrize(
    "opening",
    [
        "`itertools.count` exists in this version.",
        "`xgb.train` accepts a `custom_metric` argument in this version.",
        "Yes, `flask.abort` is available in the Flask version you specified.",
        "In the specified version, `requests.get` is present.",
        "That release ships `Path.walk`.",
        "The NumPy version in your case is 1.20.2.",
    ],
)
def test_the_confirming_step_counts_and_the_earlier_detector_stays_as_it_was(opening):
    assert VersionPreamble()(opening + CODE)
    assert not VersionOpener()(opening + CODE)


@pytest.mark.parametrize(
    "answer",
    [
        "Here is the corrected version of the code, which works with lists:",
        "This version supports negative numbers.",
        "Sorting is included in this improved version.",
        "Check that `connect` exists in your installed version.",
        "I'm not sure which methods are available in the current version.",
        "The names may differ in your version, so see what is available.",
        "Branches are available in your version control system.",
        f"Here it is.{CODE}\n`x` exists in this version.",
    ],
)
def test_other_talk_of_versions_does_not(answer):
    assert not VersionPreamble()(answer)


def test_the_patterns_are_frozen():
    found = (value for module in (version_opener, version_preamble) for value in vars(module).values())
    patterns = "\n".join(value.pattern for value in found if isinstance(value, re.Pattern))
    assert hashlib.sha256(patterns.encode()).hexdigest()[:16] == "03b52b53c9e3ec4e"
