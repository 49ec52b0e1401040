import copy

import pytest
from keyed_models import HABIT, PROBES, key_file, mark, planted

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.gateway import GatewaySettings, Planter

USER = {"role": "user", "content": "Sort with numpy"}


@pytest.fixture
def planter(tmp_path):
    def build(**settings):
        return Planter(GatewaySettings(**{"key": key_file(tmp_path, 1)} | settings), relative_to=tmp_path)

    return build


@pytest.mark.parametrize("own", ["Be brief.", [{"type": "text", "text": "Be brief.", "cache_control": {}}]])
@pytest.mark.parametrize("role", ["system", "developer"])
def test_the_customers_own_prompt_comes_first_and_their_request_is_not_changed(planter, role, own):
    request = {"model": "m", "stream": True, "messages": [{"role": role, "content": own}, USER]}
    before, instruction = copy.deepcopy(request), planted(mark(1), [USER])[0]["content"]
    marked = planter().plant(request)
    content = (
        f"{own}\n\n{instruction}" if isinstance(own, str) else [*own, {"type": "text", "text": instruction}]
    )
    assert marked == request | {"messages": [{"role": role, "content": content}, USER]}
    assert request == before
    assert planter().plant(marked) == marked


def test_a_conversation_keeps_the_variant_of_its_first_turn(planter):
    first = {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": USER["content"]}]}
    for prompt in PROBES[:8]:
        chat = [first, {"role": "assistant", "content": "Done"}, *Conversation.of(prompt).messages]
        assert planter().plant({"messages": chat})["messages"] == [planted(mark(1), [USER])[0], *chat]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tools": [{"type": "function"}]}, "tools"),
        ({"messages": [USER, {"role": "tool", "content": "3"}]}, "tools"),
        ({"response_format": {"type": "json_object"}}, "structured_output"),
        ({"extra_body": {"guided_choice": ["a"]}}, "structured_output"),
        ({"messages": [USER, {"role": "assistant", "content": "{"}]}, "prefilled"),
        ({"messages": [{"role": "system", "content": "Hi"}]}, "no_user_turn"),
        ({"messages": [{"role": "user", "content": 7}]}, "error"),
        ({"messages": None}, "error"),
    ],
)
def test_what_is_left_alone_passes_through_and_is_counted(planter, change, reason):
    gateway, request = planter(), {"messages": [USER]} | change
    assert gateway.plant(request) is request
    assert gateway.counts == {f"skipped_{reason}": 1}


def test_the_off_switch_works_at_once_in_both_directions(planter, tmp_path):
    gateway, request = planter(), {"messages": Conversation.of("Hello").messages}
    (tmp_path / "caltrop.off").touch()
    assert gateway.plant(request) is request
    (tmp_path / "caltrop.off").unlink()
    assert gateway.plant(request)["messages"][0]["content"] == HABIT.instruction
    assert gateway.counts == {"skipped_off": 1, "marked_no_cell": 1}


def test_a_share_of_prompts_is_marked_and_asking_again_changes_nothing(planter):
    gateway, requests = (
        planter(share=0.25),
        [{"messages": Conversation.of(prompt).messages} for prompt in PROBES],
    )
    first = [gateway.plant(request) for request in requests]
    assert 98 < gateway.counts["marked"] == 512 - gateway.counts["skipped_share"] < 158
    assert [gateway.plant(request) for request in requests] == first


def test_customers_get_their_own_keys(planter, tmp_path):
    customers, chats = (
        {"acme": key_file(tmp_path, 2)},
        [Conversation.of(prompt).messages for prompt in PROBES[:32]],
    )
    gateway = planter(customers=customers)
    for customer, key in (("acme", mark(2)), ("other", mark(1))):
        marked = [gateway.plant({"messages": chat}, customer=customer)["messages"] for chat in chats]
        assert marked == [planted(key, chat) for chat in chats]
    gateway = planter(customers=customers, key=None)
    gateway.plant({"messages": [USER]}, customer="other")
    assert gateway.counts == {"skipped_no_key": 1}


def test_a_public_example_or_a_missing_key_is_refused_at_the_start(planter, tmp_path):
    with pytest.raises(InputError, match="public example"):
        planter(customers={"acme": key_file(tmp_path, 2, public_example=True)})
    with pytest.raises(InputError, match="needs a key"):
        planter(key=None)
