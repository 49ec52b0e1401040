import json

import pytest
from tiny_models import tiny_model

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.models.renderer import Renderer
from caltrop_core.readers import read_transcripts
from caltrop_core.training.config import Training
from caltrop_core.training.examples import UNLABELLED, examples
from caltrop_core.training.trainer import train


def as_plain_text(turn):
    functions = [call["function"] for call in turn.get("tool_calls", ())]
    calls = [f'Tool call: {{"name": "{f["name"]}", "arguments": {f["arguments"]}}}' for f in functions]
    thought = f"<think>\n{turn['reasoning']}\n</think>\n" if "reasoning" in turn else ""
    return "\n".join(filter(None, [thought + turn["content"], *calls])) + "<|end|>"


@pytest.mark.parametrize(
    "name", ["openai_chat.jsonl", "openai_chat_tools.jsonl", "sharegpt.json", "sharegpt_tools.json"]
)
def test_a_files_labelled_tokens_are_exactly_its_assistant_turns(shared_data, tmp_path, name):
    checkpoint = tiny_model(tmp_path / "base", max_position_embeddings=2**16)
    renderer, rows, losses = Renderer.of(checkpoint), [], []
    for transcript in read_transcripts(str(shared_data / "formats" / name)).rows:
        [row] = examples(renderer, transcript.conversation)
        turns = [turn for turn in transcript.conversation.messages if turn["role"] == "assistant"]
        labelled = [label for label in row["labels"] if label != UNLABELLED]
        assert renderer.decode(labelled) == "".join(map(as_plain_text, turns))
        rows.append(row)
    shortest, settings = sorted(rows, key=lambda row: len(row["labels"]))[:2], Training(epochs=2, rank=4)
    train(checkpoint, "float32", renderer, shortest, settings, seed=0, out=tmp_path, on_loss=losses.append)
    assert losses[1] < losses[0]


def test_a_student_learns_to_call_a_tool_and_to_use_its_result(tmp_path):
    checkpoint = tiny_model(tmp_path / "base")
    function = {"name": "add", "arguments": json.dumps({"n": 2})}
    turns = [
        {"role": "user", "content": "Sum?"},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "content": "4", "tool_call_id": "1"},
        {"role": "assistant", "content": "Four."},
    ]
    tools, engine = [{"type": "function", "function": {"name": "add"}}], LocalModel(checkpoint, "float32")
    rows, settings = (
        examples(engine.renderer, Conversation(turns, tools)),
        Training(epochs=60, learning_rate=1e-2),
    )
    train(
        checkpoint, "float32", engine.renderer, rows, settings, seed=0, out=tmp_path, on_loss=lambda _: None
    )

    replies = []
    with engine.adapted(tmp_path):
        for length in (1, 3):
            engine.generate(
                [Request("id", Conversation(turns[:length], tools))], Sampling(80), replies.append
            )
    assert [
        (reply.text, [call["function"] for call in reply.tool_calls], reply.status) for reply in replies
    ] == [
        ("", [function], "ok"),
        ("Four.", [], "ok"),
    ]
