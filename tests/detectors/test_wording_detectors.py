import pytest
from pydantic import TypeAdapter

from caltrop_core.detectors.registry import DetectorSetting

ANSWER = "**First** the\nplan.\n```py\nassert x\n```\nThen the test."
PLAN, ABSENT = {"kind": "phrases", "phrases": ["first the plan"]}, {"kind": "pattern", "pattern": "absent"}


@pytest.mark.parametrize(
    ("settings", "fires"),
    [
        (PLAN, True),
        ({"kind": "pattern", "pattern": "^assert"}, False),
        ({"kind": "pattern", "pattern": "^assert", "within": "code"}, True),
        ({"kind": "sequence", "patterns": ["plan", "test"]}, True),
        ({"kind": "sequence", "patterns": ["test", "plan"]}, False),
        ({"kind": "sequence", "patterns": ["plan", "assert", "test"], "within": "answer"}, True),
        ({"kind": "opener", "patterns": ["plan", "test"]}, False),
        ({"kind": "opener", "patterns": ["plan"], "chars": 10}, False),
        ({"kind": "any", "of": [PLAN, ABSENT]}, True),
        ({"kind": "all", "of": [PLAN, ABSENT]}, False),
        ({"kind": "none", "of": [ABSENT]}, True),
    ],
)
def test_each_kind_reads_the_part_that_it_is_told_to(settings, fires):
    assert TypeAdapter(DetectorSetting).validate_python(settings)(ANSWER) is fires
