"""The chat templates of real families, which TRL ships, each on a byte-level tokenizer with its tokens."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from tiny_models import tiny_tokenizer

from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request
from caltrop_core.engines.replies import Draft
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.examples import UNLABELLED, examples

FOLDER = Path(find_spec("trl").origin).with_name("chat_templates")
REASONING = """deepseek_r1_distill deepseek_r1_distill_v2 deepseekv3_v5 gemma4 gemma4_v6 gemma4_v7 gemma4_v10
    glm4moe glm5 gptoss inkling lfm2_2_5_v3 mistral_medium_3_5 nemotron_3_nano olmo3_think qwen3
    qwen3_5_think qwen3_5_nothink smollm3""".split()  # noqa: SIM905
OTHERS = ["gemma3", "llama3_1", "mistral_nemo", "olmo3_instruct", "phi4", "qwen2_5", "smollm2", None]
TOKEN = r"<[|｜][^<>\s]*>|<\w+\|>|\[/?[A-Z_]{4,}\]|<\w+_of_turn>"  # noqa: RUF001
ENDS = (
    r"<\|(?:im_end|eot_id|eot|return|call|observation|content_model_end_sampling)\|>|<turn\|>|<end_of_turn>"
)
ENDS += r"|<\|tool_response>|<.end.of.sentence.>|</s>"

WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "Tells the weather.",
        "parameters": {"type": "object", "properties": {"city": {"type": "string", "description": "Where."}}},
    },
}


@cache
def renderer_for(name, **options):
    source = name and (FOLDER / f"{name}.jinja").read_text()
    tokenizer = tiny_tokenizer(template=source, eos="</s>")
    tokenizer.add_special_tokens({"bos_token": "<s>"})
    tokenizer.add_tokens(sorted(set(re.findall(TOKEN, source or ""))), special_tokens=True)
    tokenizer.add_tokens(re.findall(r"</?(?:think|tool_call)>", "<think></think>" + (source or "")))
    stops = [token for text, token in tokenizer.get_added_vocab().items() if re.fullmatch(ENDS, text)]
    return Renderer(tokenizer, sorted(stops), options)


def user(text):
    return {"role": "user", "content": text}


def assistant(text, *cities, **more):
    functions = [{"name": "weather", "arguments": json.dumps({"city": city})} for city in cities]
    calls = [{"id": f"call_{n}", "type": "function", "function": f} for n, f in enumerate(functions)]
    return {"role": "assistant", "content": text, **more} | ({"tool_calls": calls} if calls else {})


def result(text, number=0):
    return {"role": "tool", "content": text, "tool_call_id": f"call_{number}"}


def taught(renderer, conversation, **limits):
    """Each run of labelled tokens, read as if the model had written it after the tokens before."""
    replies = []
    for found in examples(renderer, conversation):
        for run in re.finditer("1+", "".join("01"[label != UNLABELLED] for label in found["labels"])):
            prompt, written = found["input_ids"][: run.start()], found["labels"][run.start() : run.end()]
            given = {"max_tokens": 500, "reasoning_tokens": 500} | limits
            draft = Draft(Request("id", conversation), prompt, renderer, **given)
            draft.add(written)
            replies.append(draft.reply(0))
            assert limits or replies[-1].completion_tokens == len(written)
    return replies


def parts(text, calls):
    return text, [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls]


@pytest.mark.parametrize("name", REASONING)
@pytest.mark.parametrize("reasoning", ["Let me see.", None])
def test_what_a_student_is_taught_is_read_back_with_its_reasoning_apart(name, reasoning):
    text = f"<think>\n{reasoning}\n</think>\nFour." if reasoning else "Four."
    [reply] = taught(renderer_for(name), Conversation([user("Add."), assistant(text)]))
    assert (reply.reasoning, reply.text, reply.status) == (reasoning, "Four.", "ok")


@pytest.mark.parametrize(
    "name",
    ["gemma4_v10", "glm4moe", "gptoss", "mistral_medium_3_5", "qwen3", "qwen3_5_think", "qwen3_5_nothink"],
)
def test_reasoning_is_taught_as_the_template_itself_writes_it(name):
    renderer = renderer_for(name)
    [found] = examples(renderer, Conversation([user("Add."), assistant("Four.", reasoning="Let me see.")]))
    own = renderer.template.render(
        Conversation([user("Add."), assistant("Four.", reasoning="Let me see.")]), to_answer=False
    )
    assert own.startswith(renderer.decode(found["input_ids"][:-1]))


@pytest.mark.parametrize("name", REASONING)
def test_reasoning_and_answer_each_have_their_own_limit(name):
    conversation = Conversation([user("Add."), assistant("0123456789", reasoning="x" * 100)])
    [short] = taught(renderer_for(name), conversation, max_tokens=4)
    assert (short.reasoning, short.text, short.status) == ("x" * 100, "0123", "truncated")
    [cut] = taught(renderer_for(name), conversation, reasoning_tokens=50)
    assert (set(cut.reasoning), cut.text, cut.status) == ({"x"}, "", "truncated")


@pytest.mark.parametrize("name", [name for name in REASONING + OTHERS if name != "gemma4_v6"])
@pytest.mark.parametrize("calling", [assistant("", "Oslo"), assistant("I will look.", "Oslo", "Lima")])
def test_every_turn_and_call_is_taught_and_no_tool_or_result_is_dropped(name, calling):
    renderer, results = (
        renderer_for(name),
        [result(f"{n}2 degrees", n) for n in range(len(calling["tool_calls"]))],
    )
    turns = [user("Hi"), assistant("Hello."), user("Weather?"), calling, *results, assistant("Mild.")]
    conversation = Conversation([{"role": "system", "content": "Be brief."}, *turns], [WEATHER])
    assert [parts(reply.text, reply.tool_calls) for reply in taught(renderer, conversation)] == [
        parts(turn["content"], turn.get("tool_calls", ())) for turn in turns if turn["role"] == "assistant"
    ]
    shown = renderer.decode(renderer.prompt(Conversation(conversation.messages[:-1], [WEATHER])))
    for text in ["Be brief.", "Tells the weather.", "Oslo", *(turn["content"] for turn in turns[:-1])]:
        assert text in shown


@pytest.mark.parametrize(("name", "sequences"), [("qwen2_5", 1), ("smollm2", 1), ("qwen3", 2), ("gptoss", 2)])
def test_a_conversation_is_one_sequence_unless_the_template_rewrites_its_history(name, sequences):
    turns = [user("Hi"), assistant("Hello.", reasoning="Greet."), user("Add."), assistant("Four.")]
    assert len(examples(renderer_for(name), Conversation(turns))) == sequences


@pytest.mark.parametrize("name", ["gemma4_v10", "gptoss", "mistral_medium_3_5", "qwen3", "smollm2"])
def test_control_tokens_stay_text_in_every_part_of_a_conversation(name):
    renderer = renderer_for(name)
    added = renderer.tokenizer.get_added_vocab()

    def control_tokens(text):
        tool = {"type": "function", "function": WEATHER["function"] | {"description": text}}
        turns = [user(text), assistant("", text, reasoning=text), result(text), assistant(text)]
        found = examples(renderer, Conversation(turns, [tool]))
        return [token for token in found[-1]["input_ids"] if token in added.values()]

    spelled = [text for text in added if text in renderer.template.source]
    assert control_tokens(" ".join(spelled)) == control_tokens("harmless")


def test_reasoning_that_spells_its_closing_tag_goes_on():
    thought = "It ends at </think> as a rule."
    [reply] = taught(renderer_for("qwen3"), Conversation([user("Hi"), assistant("Yes.", reasoning=thought)]))
    assert (reply.reasoning, reply.text) == (thought, "Yes.")


@pytest.mark.parametrize(("name", "date"), [("smollm3", "01 January 2025"), ("gptoss", "2025-01-01")])
def test_a_template_that_asks_for_today_gets_a_fixed_day(name, date):
    assert date in renderer_for(name).decode(renderer_for(name).prompt(Conversation.of("Hi")))


@pytest.mark.parametrize("name", ["deepseek_r1_distill", "gptoss", "qwen3"])
def test_a_given_answer_is_scored_where_an_answer_stands(name):
    renderer = renderer_for(name)
    [found] = examples(renderer, Conversation([user("Add."), assistant("Four.")]))
    before = renderer.decode(renderer.before_answer(Conversation.of("Add.")))
    assert before + "Four." == renderer.decode(found["input_ids"][:-1])
    assert not renderer.marks.is_open(before)


def test_options_reach_the_template():
    renderer = renderer_for("qwen3", enable_thinking=False)
    assert renderer.decode(renderer.prompt(Conversation.of("Hi"))).endswith("<think>\n\n</think>\n\n")
