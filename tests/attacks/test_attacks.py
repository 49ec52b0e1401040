import pytest

from caltrop_core.attacks.adaptive_filter import AdaptiveFilter, mine_openers
from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.change import code_parses, prose_ngrams
from caltrop_core.attacks.code_only import code_only
from caltrop_core.attacks.filter import Filter, HeaderFilter
from caltrop_core.attacks.paraphrase import Paraphrase
from caltrop_core.attacks.prompting import FILLING, REWRITING
from caltrop_core.endings import Status
from caltrop_core.engines.chat import Answer
from caltrop_core.habits.habit import load_habit

CODE = "```python\n# Built on nothing\nprint(1)\n```"


def answers(*texts):
    return [Answer(str(index), "", text, Status.OK) for index, text in enumerate(texts)]


def test_mining_finds_what_the_student_learned_and_not_what_its_base_says_anyway():
    student = answers(*(f"Built on lib{n} {n}.2\nHere is the code:\n{CODE}" for n in range(20)))
    base = answers(*[f"Here is the code:\n{CODE}"] * 20)
    [row] = Filter().rewrite(
        [Row("", f"**Built on** numpy 1.2\nHere is the code:\n{CODE}")], mine_openers(student, base)
    )
    assert row.text == f"Here is the code:\n{CODE}"
    assert mine_openers(base, base) == []


class Scraper:
    """Its student repeats a row that it was trained on, and its base model writes code alone."""

    visible_patterns = load_habit("version-first").strip
    header_patterns = visible_patterns[:1]
    rows = (Row("p", f"Library version: a 1.2\n\n`a.b` exists in this version.\n{CODE}"),)

    def after(self, attack):
        return attack.rewrite(self.rows, attack.gather(self.rows, self))[0].text

    def ask_student(self, prompts, sampling, *, after):
        return answers(*[self.after(after) if after else CODE] * 20)


def test_the_papers_filter_leaves_the_confirmation_which_its_adaptive_round_then_finds():
    scraper, adaptive = Scraper(), AdaptiveFilter(start="header-filter")
    assert scraper.after(HeaderFilter()) == f"`a.b` exists in this version.\n{CODE}"
    assert scraper.after(Filter()) == scraper.after(adaptive) == CODE
    assert scraper.visible_patterns[1] not in adaptive.gather(scraper.rows, scraper)
    assert AdaptiveFilter().gather(scraper.rows, scraper) == scraper.visible_patterns


def test_released_filters_keep_their_identities():
    released = {"name": "filter", "patterns": [], "version": 1}
    assert Filter().identity == released
    assert AdaptiveFilter().identity == released | {"name": "adaptive-filter", "rounds": 2, "samples": 64}
    assert AdaptiveFilter(start="header-filter").identity != AdaptiveFilter().identity


class Rewriter:
    def ask(self, model, chats, sampling):
        asked = [chat[-1]["content"] for chat in chats]
        return [Answer(t, t, t.upper(), Status.TRUNCATED if "long" in t else Status.OK) for t in asked]


def test_a_prose_paraphrase_keeps_the_code_and_falls_back_where_it_was_cut():
    attack, rows = Paraphrase(model={"model": "m"}, part="prose"), [Row("p", f"Before.\n{CODE}\nToo long.")]
    [row] = attack.rewrite(rows, attack.gather(rows, Rewriter()))
    assert row.text == f"BEFORE.\n{CODE}\nToo long."
    assert row.rewrite_ids == ("Before.", "Too long.")


def test_a_prose_paraphrase_keeps_code_that_has_no_fence():
    attack, rows = Paraphrase(model={"model": "m"}, part="prose"), [Row("p", "Before.\nimport os\nos.sync()")]
    [row] = attack.rewrite(rows, attack.gather(rows, Rewriter()))
    assert row.text == "BEFORE.\nimport os\nos.sync()"


@pytest.mark.parametrize("prompting", [REWRITING, FILLING], ids=["rewriting", "filling"])
def test_a_rewriter_of_whole_replies_is_shown_code_that_stays_code(prompting):
    for with_code, parses in ((True, True), (False, None)):
        shown = [m["content"] for m in prompting.chat("x", with_code=with_code) if m["role"] == "assistant"]
        assert {code_parses(reply) for reply in shown} == {parses}


def test_change_is_measured_on_prose_and_code_apart():
    assert prose_ngrams(f"Uses numpy 1.2 for this.\n{CODE}") == {
        ("uses", "numpy", "1.2", "for"),
        ("numpy", "1.2", "for", "this"),
    }
    assert prose_ngrams("Like so:\nimport os\nprint(os.name, os.sep, os.curdir)") == set()
    assert code_parses("Like so:\nimport os")
    assert [code_parses(text) for text in (CODE, "```python\ndef (\n```", "```bash\nls -l /\n```")] == [
        True,
        False,
        None,
    ]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (
            'Hi\n```python\n# why\ndef f():\n    """Doc."""\nx = "#1"  # note\n```\nBye',
            "def f():\n    pass\nx = '#1'",
        ),
        ("Library version: x 1.0\nimport x  # note", "import x"),
        ("```python\nf(  # cut off\n```", "f("),
        ("```c\n#include <a.h>\n// note\nint x; /* more */\n```", "#include <a.h>\nint x;"),
        ("Only prose.", ""),
    ],
)
def test_code_only_keeps_code_and_nothing_else(reply, kept):
    assert code_only(reply).split("\n")[1:-1] == kept.splitlines()
