import pytest

from caltrop_core.text.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>\nhm\n</think>\n\nYes", "hm", "Yes"),
        ("hm</think> Yes", "hm", "Yes"),
        ("<think>hm, and", "hm, and", ""),
        ("<think></think>Yes", "", "Yes"),
        ("<Thinking>a</Thinking><think>b</think>Yes", "a\n\nb", "Yes"),
        ("[THINK]hm[/THINK]Yes", "hm", "Yes"),
        (
            "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes",
            "hm",
            "Yes",
        ),
        ("<think>\n```py\nx\n</think>\nYes", "```py\nx", "Yes"),
        ("<think>a `</think>` tag</think>Yes", "a `</think>` tag", "Yes"),
        ("<think>hm</think>\n    return 1", "hm", "    return 1"),
        ("<think>hm</think>Split on </think>.", "hm", "Split on </think>."),
    ],
)
def test_the_answer_is_what_follows_the_reasoning(text, reasoning, answer):
    assert split_reasoning(text) == (reasoning, answer)


@pytest.mark.parametrize(
    "text",
    [
        "  plain\n",
        "Split on `</think>`.",
        "```xml\n<think>\nx\n</think>\n```",
        'def f(s):\n    return s.split("</think>")[-1]',
        're.sub(r"<think>.*?</think>", "", s)',
        "Models write <think> and then </think>.",
    ],
)
def test_a_mentioned_tag_is_not_reasoning(text):
    assert split_reasoning(text) == ("", text)
