"""Fits the curves behind `caltrop design` to results/quiet, and checks them against a student left out.

python -m benchmarks.forecast            # prints the check
python -m benchmarks.forecast --write    # and replaces the curves that the package ships
"""

import itertools
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean, median

from caltrop_core.designing.curves import FILE, Curves, Learning
from caltrop_core.designing.traffic import Exchange, signs_of
from caltrop_core.habits.habit import load_habit
from caltrop_core.keys import load_key
from caltrop_core.marks.mark import Sample
from caltrop_core.store import Store
from caltrop_core.store.exchange import import_results

RESULTS = Path(__file__).parents[1] / "results/quiet"
QUIET = load_habit("quiet-code")
KEYS = {"quiet-code": 1, "quiet-code-2": 2, "quiet-code-3": 3}
LEFT_OUT = "100-rows"
POINTS = """
    SELECT attack, marked_rows, key_curves.queries, -log10(key_curves.p_value) AS digits
    FROM key_curves JOIN (SELECT DISTINCT study, arm, marked_rows FROM evidence_by_rows) USING (study, arm)
    WHERE is_own_key AND test = 'sampled' AND model LIKE '%SmolLM2%' ORDER BY ALL"""


def scrape(store, habit):
    query = "SELECT prompt, response FROM responses WHERE stage = 'scrape' AND habit = ? ORDER BY prompt"
    return dict(store.table(query, [habit])[1])


def reach_of(store):
    """By choice and sign: the share of marked replies that follow it, over the three keys."""
    plain, seen, followed = scrape(store, "plain"), Counter(), Counter()
    signs = [
        signs_of(QUIET.choices, [Exchange(p, logged and plain[p]) for p in plain]) for logged in (True, None)
    ]
    for habit, number in KEYS.items():
        key = load_key(RESULTS / f"keys/{number}.key")
        for row, (prompt, reply) in enumerate(scrape(store, habit).items()):
            _, choices = QUIET.following([QUIET.read(Sample(prompt, reply))], key)
            for (place, each), own in itertools.product(enumerate(choices), signs):
                seen[each.choice, own[row][place]] += 1
                followed[each.choice, own[row][place]] += each.followed
    every = sorted({sign for _, sign in seen})
    shares = {pair: followed[pair] / n for pair, n in seen.items()}
    # A choice of the user's own has no sign but those that they wrote for it.
    usual = {s: median(share for (_, sign), share in shares.items() if sign == s) for s in every}
    usual |= {"uncued, unmet": 0.0, "uncued, unanswered": 0.0}
    # Few replies show some signs, so each share is drawn towards the usual one, as by one prompt more.
    reach = {
        c.name: {s: round((followed[c.name, s] + 3 * usual[s]) / (seen[c.name, s] + 3), 3) for s in every}
        for c in QUIET.choices
    }
    return reach, {sign: round(share, 3) for sign, share in usual.items()}


def measured_reach(store):
    query = "SELECT choice, avg(reach) FROM choice_rates WHERE role = 'teacher' GROUP BY choice"
    return dict(store.table(query)[1])


def learning_of(points, reach):
    """Least squares on the square root of the digits, so that small scrapes count too."""
    shapes = itertools.product(
        [2 ** (n / 2) for n in range(6, 26)], [1, 1.25, 1.5, 1.75, 2, 2.5], [0.2, 0.4, 0.6, 0.8, 1]
    )

    def fitted(half_way, rows_power, queries_power):
        unit = Learning(most=1, half_way=round(half_way), rows_power=rows_power, queries_power=queries_power)
        pairs = [
            (unit.total(QUIET.choices, reach, p["marked_rows"], p["queries"]) ** 0.5, p["digits"] ** 0.5)
            for p in points
        ]
        scale = min(1, sum(x * y for x, y in pairs) / sum(x * x for x, _ in pairs))
        return math.fsum((scale * x - y) ** 2 for x, y in pairs), unit.model_copy(
            update={"most": round(scale**2, 3)}
        )

    return min(itertools.starmap(fitted, shapes), key=lambda pair: pair[0])[1]


def fit(store):
    from litellm import token_counter

    points = [point for point in store.query(POINTS) if point["attack"] != LEFT_OUT]
    tokens = {
        habit: fmean(token_counter(text=t) for t in scrape(store, habit).values())
        for habit in (*KEYS, "plain")
    }
    style = QUIET.style(load_key(RESULTS / "keys/1.key"))
    reach, usual = reach_of(store)
    sizes = [point["marked_rows"] for point in points]
    return Curves(
        reach=reach,
        usual_reach=usual,
        sampled=learning_of(points, measured_reach(store)),
        reply_growth=round(fmean(tokens[habit] for habit in KEYS) / tokens["plain"], 2),
        characters_a_token=round(len(style) / token_counter(text=style), 2),
        measured_rows=(min(sizes), max(sizes)),
    )


def check(store, curves):
    """Each measured look, with the digits that the curves give for it."""
    reach = measured_reach(store)
    return [
        point
        | {"forecast": curves.sampled.total(QUIET.choices, reach, point["marked_rows"], point["queries"])}
        for point in store.query(POINTS)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        import_results(RESULTS, store=(store := Store(folder)))
        curves = fit(store)
        for point in check(store, curves):
            use = "left out" if point["attack"] == LEFT_OUT else "fitted"
            look = "{marked_rows:4} rows, {queries:3} queries: {digits:5.1f} digits, forecast {forecast:5.1f}"
            print(look.format(**point), use)
    if "--write" in sys.argv:
        FILE.write_text(curves.model_dump_json(indent=1) + "\n")
