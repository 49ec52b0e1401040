"""The large teacher's tool calls and structured outputs under the first key of results/quiet."""

import json
from pathlib import Path

import jsonschema
import pytest

FILE = Path(__file__).parents[2] / "results/quiet/structured-replies.jsonl"
ROWS = [json.loads(line) for line in FILE.read_text().splitlines()]


def holds(found, given):
    if found == given or (isinstance(found, str) and isinstance(given, str) and given in found):
        return True
    inner = found.values() if isinstance(found, dict) else found if isinstance(found, list) else ()
    return any(holds(each, given) for each in inner)


def faults(row):
    reply, body = json.loads(row["reply"]), row["body"]
    if "tools" in body:
        [tool] = (each["function"] for each in body["tools"] if each["function"]["name"] == reply["name"])
        schema, reply = tool["parameters"], reply["arguments"]
    else:
        schema = body["response_format"]["json_schema"]["schema"]
    invalid = [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(reply)]
    return [*invalid, *(given for given in row["given"] if not holds(reply, given))]


def test_all_fifty_are_valid_and_keep_what_the_request_gave():
    assert list(map(faults, ROWS)) == [[]] * 50


@pytest.mark.parametrize(("old", "new"), [("Paris", "Boston"), ('"unit"', '"scale"')])
def test_a_changed_value_or_field_would_be_found(old, new):
    assert faults(ROWS[0] | {"reply": ROWS[0]["reply"].replace(old, new)})
