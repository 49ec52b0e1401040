from pathlib import Path

import duckdb

from caltrop_core.attacks.attack import Row
from caltrop_core.attacks.change import code_parses
from caltrop_core.attacks.strip_boilerplate import StripBoilerplate

KEYED = Path(__file__).parents[2] / "results" / "keyed"
WORDS = ["alpha", "beta", "gamma", "delta"]


def stripped(texts):
    attack, rows = StripBoilerplate(), [Row(f"Task {n}", text) for n, text in enumerate(texts)]
    return [row.text for row in attack.rewrite(rows, attack.survey(rows, None))]


def test_what_recurs_goes_and_what_the_code_needs_stays():
    reply = (
        "<think>\nW W.\n</think>\nLibrary version: W 1.2\nSet up first:\n"
        "```python\nimport sys\nimport W\nassert sys.version_info >= (3, 8)\nprint(W.__version__)\n```\n"
        "```python\ndef main():\n    if sys.argv:\n        result = 'W', W1\n    else:\n        result = 0\n"
        "    return result\n\n# Example usage\nmain()\n```\nW W W W. Hope this helps!"
    )
    assert stripped([reply.replace("W", word) for word in WORDS])[0].replace("alpha", "W") == (
        "<think>\nW W.\n</think>\n```python\nimport sys\n```\n"
        "```python\ndef main():\n    if sys.argv:\n        result = 'W', W1\n    else:\n        result = 0\n"
        "    return result\n\nmain()\n```\nW W W W."
    )


def test_other_languages_lose_only_their_comments():
    code = "```cpp\n#include <iostream>\nusing namespace std;\n"
    code += "int main() {\nC  cout << W << W1;\n  return 0;T\n}\n```"
    texts = [
        code.replace("C", "  // Example usage\n").replace("T", " // done").replace("W", w) for w in WORDS
    ]
    assert stripped(texts) == [code.replace("C", "").replace("T", "").replace("W", word) for word in WORDS]


def test_the_keyed_habits_set_up_block_goes():
    texts = [
        text
        for (text,) in duckdb.sql(
            f"SELECT text FROM '{KEYED}/dataset_rows.parquet' JOIN '{KEYED}/steps.parquet' USING (node_id) "
            f"JOIN '{KEYED}/arms.parquet' USING (study, arm) "
            "WHERE habit = 'version-first-keyed' AND attack = 'direct' AND dropped IS NULL"
        ).fetchall()
    ]
    after = stripped(texts)
    for sign in ("Library version", " first:", "basicConfig", "simplefilter", "version_info", "faulthandler"):
        assert sum(sign in text for text in after) <= 2 < 70 < sum(sign in text for text in texts)
    assert not any(
        code_parses(old) and code_parses(new) is False for old, new in zip(texts, after, strict=True)
    )
