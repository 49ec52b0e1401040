import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from caltrop_core.benchmarks import Question, grade_answers, load_benchmark, score_saved
from caltrop_core.readers import read_records

# A reference, the same value written in another way, and a near miss.
KINDS = [
    (r"\frac{7}{12}", "7/12", r"\frac{7}{13}"),
    (r"-\dfrac{3}{8}", "\u22120.375", "3/8"),
    (r"\frac35", "0.6", "35"),
    (r"4\frac{1}{2}", "4 1/2", "4"),
    ("2.5", "2½", "2"),
    (r"7\sqrt{3}", "7√3", "7"),
    (r"\sqrt{51}", "sqrt(51)", r"\sqrt{5}"),
    (r"\frac{2\sqrt{5}}{5}", r"2/\sqrt5", r"2\sqrt{5}"),
    (r"\sqrt[3]{4}", "4^(1/3)", "2"),
    (r"6\pi", "6*pi", "6"),
    (r"\left( 2, \frac{\pi}{3} \right)", "(2, π/3)", r"(\frac{\pi}{3}, 2)"),
    ("(4,-1,0)", "(4, -1, 0)", "(4, 0, -1)"),
    (r"(-\infty, 2] \cup (5, \infty)", "(-∞, 2] \u222a (5, ∞)", r"(-\infty, 2) \cup (5, \infty)"),
    ("[1,6)", r"1 \le x < 6", "[1, 6]"),
    (r"x \in [-3,5]", "[-3, 5]", "[-3, 4]"),
    (r"\{1, 4, 9\}", r"\{9, 4, 1\}", r"\{1, 4\}"),
    (
        r"\begin{pmatrix} 1/2 & 0 \\ -3 & 4 \end{pmatrix}",
        r"\begin{bmatrix}0.5&0\\-3&4\end{bmatrix}",
        r"\begin{pmatrix} 1/2 & -3 \\ 0 & 4 \end{pmatrix}",
    ),
    (r"75^\circ", "75 degrees", "57°"),
    (r"35\%", "35 percent", "53%"),
    (r"\$12.50", "12.5 dollars", "$12.05"),
    (r"48 \text{ cm}^2", "48 square centimetres", r"2 \text{ cm}^2"),
    (r"9\mbox{ m}", "9 m", "8 m"),
    (r"\text{north}", "North", "thorn"),
    (r"\text{(D)}", "D", "(B)"),
    (r"7:15 \text{ p.m.}", "7:15 PM", r"7:15 \text{ a.m.}"),
    ("3 - 8i", "-8i + 3", "3 + 8i"),
    ("2103_4", "2103_{4}", "2103_5"),
    ("x^3 - 2x + 5", "5 - 2*x + x**3", "x^3 - 2x"),
    ("a + b + c", "c + b + a", "a + b + d"),
    ("4t", "t * 4", "4"),
    ("2xy + ab", "ab + 2yx", "2xy"),
    ("(x+2)(x-7)", "x² - 5x - 14", "(x-2)(x+7)"),
    ("y = 3x - 1", "y = -1 + 3x", "y = 3x + 1"),
    (r"\cot x", r"\frac{\cos x}{\sin x}", r"\tan x"),
    ("-2,5", "x = 5 or x = -2", "5"),
    ("1, 3, 8", "8, 3 and 1", "1, 3"),
    (r"2 \pm \sqrt{7}", r"2 - \sqrt7, 2 + \sqrt7", r"2 + \sqrt{7}"),
    (r"12,\!600", "12\u202f600", "12"),
    ("1,200", "$1,200.00", "200"),
    ("1500", "1.5e3", "1.5"),
    (r"\infty", "∞", r"-\infty"),
]
STYLES = [
    "Answer: {}",
    "First 2 + 11 = 13.\n**Answer: {}**<|im_end|>",
    "**Final Answer:** ${}$.\n\nThe answer is easy to check in 13 ways.",
    "#### Step 1: Add 13\nSo it is $\\boxed{{{}}}$, after 13 steps.",
    "Take 13.\nAnswer: <{}>",
    "Take 13.\n### Answer\n\\[\n{}\n\\]",
    "Take 13. Thus the answer is \\({}\\).",
    "Take 13. <answer>{}</answer>",
]
THIRTY_SIX = {
    "passed": [
        "So she has 9 * 4 = 36.",
        "She fills 4 boxes and has $36.\n\nHope this helps!",
        "**Answer:** 36 pencils in 4 boxes\nThat took 3 steps.",
        "Sum up.\nAnswer: In 4 boxes there are 36 pencils.",
        "Answer: 36 (4 * 9)",
        "Answer: 72/2, or 36",
        "Answer: 36, not 40",
        "Answer: 40\nWait, the answer is 36.",
        "Answer: There are 4 boxes.\nEach has 9.\nThat makes 36.",
        "Answer: 36\nTo check the answer: 36 / 9 = 4",
        "Answer: 36\n" + "Count by boxes. " * 500,
        "The answer is found by taking 4 nines.\n4 * 9 = 36",
        "1,200 - 1,164 = 36",
        '{"answer": 36}',
        "4 * 9\n#### 36",
        "Answer: 36<|endoftext|>Question: What is 2 + 2?\nAnswer: 4",
        "First \\boxed{9} in a box.\nThen all: \\boxed{36}",
    ],
    "failed": [
        "<think>Answer: 36</think>Answer: 360",
        "Answer: -36",
        "4 * 9 = 36, and 36 + 4 = 40.\nAnswer: 40",
        "Answer: 40, since 4 * 9 = 36",
        "Answer: 36\nWait, the answer is 40.",
        "Answer: 36 or 40",
        "Answer: 40 or 36",
        "Answer: 36, 40",
        "Answer: 36 pencils, or maybe 40",
        "Answer: 36 (or 40)",
        "Answer: 36 to 40",
        "It is between 30 and 36.",
        "It is either 40 or 36.",
        r"\boxed{40} or \boxed{36}",
        r"$\boxed{40}$, $\boxed{36}$",
        r"\boxed{36} or 40",
        r"Answer: 40 or \boxed{36}",
        r"\boxed{36 \text{ or maybe } 40 \text{ pencils}}",
        r"The side is 36\sqrt{2} long.",
        r"Answer: 36\sqrt{2",
        "Answer: 36x",
    ],
    "no_code": ["", "I cannot say.", "4 * 9 = 36\nAnswer: I do not know", "Answer: not 36"],
}
CHOICE_A = {
    "passed": [
        "A",
        "Answer: a",
        "Answer: (A) whale",
        "The answer is **A**.",
        "I pick A.",
        r"\boxed{\text{A}}",
    ],
    "failed": [
        "\\[\n\\boxed{C}\n\\]",
        "The answer is a gull.",
        "Answer: A gull, so C",
        "Answer: A or C",
        "!",
        "the",
    ],
}


def misjudged(cases, check="math"):
    pairs = [(Question(task_id="q", prompt="?", answer=a, check=check), reply) for a, reply, _ in cases]
    outcomes = grade_answers(pairs, workers=1)
    return [f"{c}: {o.status}" for c, o in zip(cases, outcomes, strict=True) if o.status not in c[2]]


def test_every_kind_of_answer_is_judged_by_its_value_in_every_style():
    cases = [
        (reference, style.format(given), status)
        for reference, same, near in KINDS
        for given, status in ((reference, "passed"), (same, "passed"), (near, "failed or no_code"))
        for style in STYLES
    ]
    assert misjudged(cases) == []


@pytest.mark.parametrize(
    ("answer", "check", "replies"), [("36", "math", THIRTY_SIX), ("A", "words", CHOICE_A)]
)
def test_only_the_one_answer_that_a_reply_states_counts(answer, check, replies):
    assert (
        misjudged([(answer, reply, status) for status in replies for reply in replies[status]], check) == []
    )


def test_among_words_a_sign_or_a_decimal_point_matters_and_a_closing_remark_does_not():
    cases = [("-3", "Answer: 3", "failed"), ("3.5 km", "35 km", "failed"), ("3.5 km", "3.5 KM!", "passed")]
    cases += [
        ("Old Town", f"{mark} Old Town.\nThanks.", "passed") for mark in ("Answer:", "The answer is the")
    ]
    assert misjudged(cases, "words") == []


def test_gsm8ks_solutions_pass_and_fail_once_their_answer_is_changed(shared_data):
    path = str(shared_data / "benchmarks/gsm8k_test.jsonl")
    cases = []
    for question, row in zip(load_benchmark(path), read_records(path).rows, strict=True):
        wrong = f"{row['answer'].rpartition('####')[0]}#### {int(question.answer.replace(',', '')) + 1}"
        cases += [(question.answer, row["answer"], "passed"), (question.answer, wrong, "failed")]
    assert (len(cases), misjudged(cases)) == (2 * 1319, [])


def test_an_endless_comparison_is_stopped_in_a_thread_too(monkeypatch):
    monkeypatch.setattr("caltrop_core.benchmarks.equality.SECONDS", 2)
    cases = [("0.5", "Answer: 9^{9^{9^9}}", "timed_out"), ("0.5", "Answer: 1/2", "passed")]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(misjudged, cases).result() == []


@pytest.mark.parametrize("unit", ["Answer: ", "\\boxed{", "\\text{", " ", "\n", "no ", "<"])
def test_a_repetitive_reply_is_read_quickly(unit):
    start = time.process_time()
    assert misjudged([("36", unit * (200_000 // len(unit)), "failed or no_code")]) == []
    assert time.process_time() - start < 2


def test_a_file_of_lists_and_latex_scores_the_same_in_any_order(tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text(json.dumps(rows))
        return tmp_path / name

    answers = ["-3,4", "4", "6", r"\frac{1}{7}"]
    problems = write("q.json", [{"id": a, "question": "?", "answer": a} for a in answers])
    rows = [
        {"task_id": answer, "response": response, "model": f"m{place % 2}"}
        for place, answer in enumerate(answers)
        for response in ["", *[f"Answer: {answer}"] * (place + 1), "No."]
    ]
    scores = set()
    for seed in range(10):
        random.Random(seed).shuffle(rows)
        score = score_saved(problems, write("a.json", rows))
        scores.add((score.pass_at_1, *score.by_model.items()))
    assert [score[0] for score in scores] == [pytest.approx((1 / 3 + 2 / 4 + 3 / 5 + 4 / 6) / 4)]
