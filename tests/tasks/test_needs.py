import pytest

from caltrop_core.engines.config import Model
from caltrop_core.errors import InputError
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_tasks.needs import Machine, Needs, model_needs

FOUR_CARDS, NO_CARD = Machine(40, 4, 24e9), Machine(16)


def needs(billions, machines, batch=None, **settings):
    checkpoint = Checkpoint("m", "r", False, False, "t", int(billions * 1e9), None)
    return model_needs(Model(model="m", **settings), checkpoint, machines, training_batch=batch)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"billions": 1, "machines": [Machine(2)]}, Needs(2, 0)),
        ({"billions": 1, "machines": [NO_CARD], "cpus": 12}, Needs(12, 0)),
        ({"billions": 7, "machines": [NO_CARD, FOUR_CARDS]}, Needs(8, 1)),
        ({"billions": 7, "machines": [FOUR_CARDS], "precision": "int8"}, Needs(8, 0)),
        ({"billions": 27, "machines": [FOUR_CARDS]}, Needs(8, 4)),
        ({"billions": 27, "machines": [FOUR_CARDS], "precision": "4bit"}, Needs(8, 1)),
        ({"billions": 70, "machines": [FOUR_CARDS] * 2, "batch": 8}, Needs(8, 1, workers=8)),
    ],
)
def test_a_model_asks_for_what_its_size_needs(given, expected):
    assert needs(**given) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"billions": 70, "machines": [FOUR_CARDS] * 2}, "8 GPUs on one node"),
        ({"billions": 70, "machines": [FOUR_CARDS], "batch": 8}, "8 workers"),
        ({"billions": 1, "machines": [NO_CARD], "gpus": 1}, "16 CPUs and 0 GPUs"),
        ({"billions": 1, "machines": [NO_CARD] * 2, "cpus": 17}, "17 CPUs"),
        ({"billions": 1, "machines": []}, "nothing"),
        ({"billions": 27, "machines": [FOUR_CARDS], "batch": 6}, "multiple of 4"),
    ],
)
def test_what_no_node_can_meet_is_refused_with_the_reason(given, message):
    with pytest.raises(InputError, match=message):
        needs(**given)
