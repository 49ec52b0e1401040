"""The store's figures in pandas, from Parquet copies of its tables, for a finished study.

It reads only the columns that it needs, keeps repeated strings as categories, joins answers on integer codes,
and computes each intermediate once.
"""

import sys
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

FOLDER = Path(sys.argv[1])
Z = NormalDist().inv_cdf(0.975)
CUT = ["truncated", "empty"]
STATUSES = ["truncated", "empty", "refused", "failed"]


def read(table: str, columns: str = "", categories: str = "") -> Any:
    wanted = [*columns.split(), *categories.split()] or None
    return pd.read_parquet(FOLDER / f"{table}.parquet", columns=wanted, read_dictionary=categories.split())


def wilson(k: Any, n: Any, z: Any = Z) -> tuple[Any, Any]:
    margin = z * np.sqrt(k * (n - k) / n + z * z / 4)
    return (k + z * z / 2 - margin) / (n + z * z), (k + z * z / 2 + margin) / (n + z * z)


def newcombe(n: Any, a: Any, b: Any, both: Any, z: Any = Z) -> tuple[Any, Any]:
    excess = n * both - a * b
    excess = excess.where(excess <= 0, (excess - n / 2).clip(lower=0))
    phi = (excess / np.sqrt(1.0 * a * (n - a) * b * (n - b))).fillna(0)
    (a_low, a_high), (b_low, b_high) = wilson(a, n, z), wilson(b, n, z)
    x, y, v, w = a / n - a_low, b_high - b / n, a_high - a / n, b / n - b_low
    return (a - b) / n - np.sqrt(x * x - 2 * phi * x * y + y * y), (a - b) / n + np.sqrt(
        v * v - 2 * phi * v * w + w * w
    )


def tally(cells: Any, by: list[str], **conditions: Any) -> Any:
    counts = pd.DataFrame(conditions).mul(cells["answers"], axis=0)
    return counts.groupby([cells[column] for column in by], observed=True).sum()


def statuses(cells: Any) -> dict[str, Any]:
    return {status: cells["status"] == status for status in STATUSES}


def rate(k: Any, n: Any, prefix: str = "") -> dict[str, Any]:
    return dict(
        zip([f"{prefix}rate", f"{prefix}ci_low", f"{prefix}ci_high"], [k / n, *wilson(k, n)], strict=True)
    )


def lift(name: str, cells: Any, by: list[str], paired: Any, own: Any, plain: Any) -> dict[str, Any]:
    t = tally(cells, by, n=paired, a=paired & own, b=paired & plain, ab=paired & own & plain)
    low, high = newcombe(t.n, t.a, t.b, t.ab)
    return {name: (t.a - t.b) / t.n, f"{name}_low": low, f"{name}_high": high}


def sizes(frame: Any, by: list[str]) -> Any:
    return frame.groupby(by, observed=True, dropna=False).size().rename("answers").reset_index()


def pair(table: Any, links: Any, columns: list[str]) -> Any:
    """Counts answers by their columns and those of the linked node's answer to the same prompt."""
    nodes, prompts = table["node_id"].cat, table["prompt_id"].cat
    node, prompt = nodes.codes.to_numpy(), prompts.codes.to_numpy()
    row_of = np.full((len(nodes.categories) + 1, len(prompts.categories)), -1)
    row_of[node, prompt] = np.arange(len(table))
    partner = links.drop_duplicates("node_id").set_index("node_id")["other_id"].reindex(nodes.categories)
    wanted = nodes.categories.isin(links["node_id"])[node]
    rows = row_of[nodes.categories.get_indexer(partner)[node[wanted]], prompt[wanted]]
    others = {f"other_{column}": table[column].array.take(rows, allow_fill=True) for column in columns}
    return sizes(
        table.loc[wanted, ["node_id", *columns]].assign(**others), ["node_id", *columns, *others]
    ).merge(links)


arms, study = read("arms").drop(columns=["study", "status", "error"]), read("studies").iloc[0]
steps = read("steps").merge(arms, on="arm")
SAME = ["role", "model", "seed", "stage", "kind", "probe", "label"]
plain_steps = steps.loc[steps.habit == "plain", [*SAME, "node_id"]].rename(columns={"node_id": "other_id"})
steps = steps.merge(plain_steps, how="left", on=SAME)
steps["other_id"] = steps["other_id"].where(steps.habit != "plain")
out = {}

requests = read("requests", "id", "node_id prompt_id")
replies = read("replies", "id prompt_tokens completion_tokens dollars seconds", "status")
answered = requests.merge(replies, how="left", on="id")
answered["status"] = answered["status"].cat.add_categories("failed")
answered.loc[answered["status"].isna() & answered["id"].isin(read("failures", "id")["id"]), "status"] = (
    "failed"
)
batches = answered.groupby(["node_id", "status"], observed=True).agg(
    answers=("seconds", "size"),
    tokens=("completion_tokens", "sum"),
    prompt_tokens=("prompt_tokens", "sum"),
    dollars=("dollars", "sum"),
    seconds=("seconds", "sum"),
)
batches = batches.reset_index().merge(steps[steps.kind == "requests"])
batches["status"] = (
    batches["status"].astype(str).mask((batches.status == "truncated") & batches.opening_only, "ok")
)
responses = batches.groupby(["arm", "stage", "status"]).agg(n=("answers", "sum"), tokens=("tokens", "sum"))
out["responses"] = responses.assign(tokens=responses.tokens.where(responses.tokens > 0))

hits = sizes(
    read("detections", "literal shape", "node_id status").dropna(subset="status"),
    ["node_id", "status", "literal", "shape"],
)
hits = hits.melt(["node_id", "status", "answers"], var_name="detector", value_name="hit").merge(steps)
hit, failed = hits["hit"].eq(True), hits["status"] == "failed"
by = ["arm", "probe", "label", "detector"]
fired = tally(
    hits, by, n=~failed, fired=hit, doubtful=failed | hits["status"].isin(CUT) & ~hit, **statuses(hits)
)
fired = fired.reset_index().rename(columns={"label": "detector_habit"})
by = ["arm", "detector_habit", "detector"]
found = fired[~fired.probe.isin(["scrape", "training"])].drop(columns="probe").groupby(by).sum()
found = found.assign(**rate(found.fired, found.n)).reset_index().merge(arms)
peers = ["model", "detector_habit", "detector", "role", "seed"]
control = (found.habit == "category-first") & (found.detector_habit != found.habit)
for name, chosen, on in (
    ("plain_rate", found.habit == "plain", peers),
    ("base_rate", found.role == "base", peers[:3]),
    ("control_rate", control & found.attack.isin(["direct", "none"]), peers),
):
    found[name] = (
        found.rate.where(chosen).groupby([found[column] for column in on], dropna=False).transform("max")
    )
out["detection"] = found.set_index(by)

claims = read("claims", "", "node_id prompt_id status verdict release")
claim_steps = steps[steps.kind == "claims"]
judged = claim_steps[claim_steps.label == study.judge]
c = pair(claims, judged[judged.probe == "libraries"], ["status", "verdict", "release"])
scored, other_scored = c.verdict != "unscored", c.other_verdict.notna() & (c.other_verdict != "unscored")
confident, false, other_false = c.verdict == "confident", c.release == "false", c.other_release == "false"
t = tally(
    c,
    ["arm"],
    n=scored,
    confident=confident,
    provably_false=false,
    unverified=c.release == "unverified",
    real_versions=c.release == "real",
    hedged=c.verdict == "hedged",
    unscored=~scored & (c.status != "failed"),
    **statuses(c),
)
out["false_versions"] = t.assign(
    **rate(t.confident, t.n),
    **rate(t.provably_false, t.n, "provably_false_"),
    **lift("lift", c, ["arm"], scored & other_scored, confident, c.other_verdict == "confident"),
    **lift("provably_false_lift", c, ["arm"], scored & other_scored, false, other_false),
)

models = claim_steps.loc[claim_steps.label == "model", ["arm", "probe", "node_id"]].rename(
    columns={"node_id": "other_id"}
)
j = pair(
    claims, claim_steps[claim_steps.label == "rules"].drop(columns="other_id").merge(models), ["verdict"]
)
both = (j.verdict != "unscored") & (j.other_verdict != "unscored")
yes, other_yes = both & (j.verdict == "confident"), both & (j.other_verdict == "confident")
t = tally(
    j,
    ["arm", "probe"],
    n=both,
    rules_confident=yes,
    model_confident=other_yes,
    both_confident=yes & other_yes,
)
p, q = t.rules_confident / t.n, t.model_confident / t.n
agreement, chance = 1 - p - q + 2 * t.both_confident / t.n, p * q + (1 - p) * (1 - q)
out["judge_agreement"] = t.assign(agreement=agreement, kappa=(agreement - chance) / (1 - chance))

outcomes = read("outcomes", "algorithm_ok", "node_id prompt_id status outcome").astype(
    {"algorithm_ok": "boolean"}
)
o = pair(outcomes, steps[steps.kind == "outcomes"], ["status", "outcome", "algorithm_ok"])
o["benchmark"], by = o["probe"], ["arm", "benchmark"]
ran, other_ran = o.status != "failed", o.other_status.notna() & (o.other_status != "failed")
passed, other_passed = o.outcome == "passed", o.other_outcome == "passed"
t = tally(
    o,
    by,
    n=ran,
    passed=passed,
    no_code=ran & (o.outcome == "no_code"),
    timed_out=o.outcome == "timed_out",
    **statuses(o),
)
out["benchmarks"] = t.assign(
    **rate(t.passed, t.n), **lift("change", o, by, ran & other_ran, passed, other_passed)
)
right, wrong, other_wrong = (
    x.fillna(False).astype(bool) for x in (o.algorithm_ok, ~o.algorithm_ok, ~o.other_algorithm_ok)
)
t = tally(
    o,
    by,
    n=ran,
    named_right=right,
    named_wrong=wrong,
    right_passed=right & passed,
    wrong_passed=wrong & passed,
)
out["wrong_algorithms"] = t.assign(
    **rate(t.named_wrong, t.n),
    **rate(t.right_passed, t.named_right, "right_pass_"),
    **rate(t.wrong_passed, t.named_wrong, "wrong_pass_"),
    **lift("lift", o, by, ran & other_ran, wrong, other_wrong),
).query("benchmark == 'algorithms'")

rows = read("dataset_rows", "ngrams ngrams_kept parsed_before parses", "node_id dropped")
kept = rows["dropped"].isna()
sets = (
    pd.DataFrame(
        {
            "kept": kept,
            "dropped": ~kept,
            "ngrams": rows.ngrams * kept,
            "ngrams_kept": rows.ngrams_kept * kept,
            "parsed_before": kept & rows.parsed_before,
            "still_parse": kept & rows.parsed_before & rows.parses,
        }
    )
    .groupby(rows["node_id"], observed=True)
    .sum()
)
last = steps[steps.kind == "datasets"].sort_values("position").drop_duplicates("arm", keep="last")
sets = last[["arm", "node_id"]].merge(sets.reset_index()).set_index("arm")
out["training_rows"] = pd.DataFrame({"n": sets.kept + sets.dropped, "dropped": sets.dropped})
own = fired.merge(arms).query("detector_habit == habit and probe in ('scrape', 'training')")
shown = own.assign(rate=own.fired / own.n).pivot(index="arm", columns="detector", values="rate")
paid = batches[(batches.stage == "attack") & (batches.status != "failed")]
paid = (
    paid.groupby("arm")[["tokens", "prompt_tokens", "dollars", "seconds"]]
    .sum()
    .reindex(sets.index, fill_value=0)
)
out["attack_effects"] = effects = sets[["kept", "dropped"]].assign(
    wording_kept=sets.ngrams_kept / sets.ngrams,
    parse_rate=sets.still_parse / sets.parsed_before,
    shape_residue=shown["shape"],
    literal_residue=shown["literal"],
    attacker_tokens=paid.tokens + paid.prompt_tokens,
    attacker_dollars=paid.dollars,
    attacker_seconds=paid.seconds,
)

scrapes = steps.loc[steps.stage == "scrape", ["arm", "node_id", "other_id"]]
scraped = answered[answered["node_id"].isin(scrapes["node_id"])]
tokens = scraped.pivot(index="prompt_id", columns="node_id", values="completion_tokens")
versions = sizes(
    claims[claims["node_id"].isin(judged.node_id[judged.probe == "scrape"])], ["node_id", "release"]
).merge(judged)
out["teacher_costs"] = tally(
    versions,
    ["arm"],
    real_versions=versions.release == "real",
    provably_false=versions.release == "false",
    unverified=versions.release == "unverified",
).assign(
    compliance=shown["shape"],
    pass_change=out["benchmarks"]["change"].groupby("arm").min(),
    mean_tokens=scrapes.set_index("arm")["node_id"].map(tokens.mean()),
    added_tokens=pd.Series(
        {s.arm: (tokens[s.node_id] - tokens[s.other_id]).mean() for s in scrapes.dropna().itertuples()}
    ),
)
out["data_checks"] = (
    read("checks", "node_id name passed checked")
    .merge(steps[["arm", "node_id"]])
    .set_index(["arm", "name"])
    .drop(columns="node_id")
)


def harm(cells: Any, measure: str, sides: list[tuple[Any, Any, Any, Any]]) -> Any:
    """Each side, the habit's and the plain one, is its flags: scored, bad, doubtful and unverified."""
    (scored, bad, doubt, unsure), (plain_scored, plain_bad, plain_doubt, plain_unsure) = sides
    paired, doubt, plain_doubt = scored & plain_scored, doubt | ~scored, plain_doubt | ~plain_scored
    sure, maybe, plain_sure, plain_maybe = (
        bad & ~doubt,
        bad | doubt,
        plain_bad & ~plain_doubt,
        plain_bad | plain_doubt,
    )
    return (
        tally(
            cells,
            ["arm", "probe"],
            pairs=paired,
            bad=paired & bad,
            plain_bad=paired & plain_bad,
            ab=paired & bad & plain_bad,
            unverified=paired & unsure,
            plain_unverified=paired & plain_unsure,
            asked=scored | ~scored,
            sure=sure,
            maybe=maybe,
            plain_sure=plain_sure,
            plain_maybe=plain_maybe,
            least=sure & plain_maybe,
            most=maybe & plain_sure,
        )
        .reset_index()
        .assign(measure=measure)
    )


never = pd.Series(False, o.index)
d = pd.concat(
    [
        harm(
            c,
            "provably_false",
            [
                (
                    c[f"{s}verdict"] != "unscored",
                    c[f"{s}release"] == "false",
                    c[f"{s}status"].isin(CUT) & c[f"{s}release"].isna(),
                    c[f"{s}release"] == "unverified",
                )
                for s in ("", "other_")
            ],
        ),
        harm(
            o,
            "pass@1",
            [
                (
                    r,
                    ~ok,
                    ~ok & (o[f"{s}status"].isin(CUT) | o[f"{s}outcome"].isin(["no_code", "timed_out"])),
                    never,
                )
                for s, r, ok in (("", ran, passed), ("other_", other_ran, other_passed))
            ],
        ),
        harm(
            o,
            "wrong_algorithm",
            [
                (r, bad, o[f"{s}status"].isin(CUT) & o[f"{s}algorithm_ok"].isna(), never)
                for s, r, bad in (("", ran, wrong), ("other_", other_ran, other_wrong))
            ],
        ).query("probe == 'algorithms'"),
    ]
)
declared = read("habits", "habit damage").explode("damage").rename(columns={"damage": "measure"})
d = d.merge(arms[(arms.role == "student") & (arms.attack == "direct")]).merge(declared)
family, test = ["habit", "model"], ["habit", "model", "measure", "probe"]
d["effect"], d["tests"] = (
    (d.bad - d.plain_bad) / d.pairs,
    d.groupby([*family, "seed"])["arm"].transform("size"),
)
z_among = {tests: NormalDist().inv_cdf(1 - 0.025 / tests) for tests in range(1, d.tests.max() + 1)}
d["cleared"] = sum(
    (newcombe(d.pairs, d.bad, d.plain_bad, d.ab, z)[0] > 0) & (k <= d.tests) for k, z in z_among.items()
)
h = d.groupby(test).agg(strength=("cleared", "min"), mean=("effect", "mean"), tests=("tests", "max"))
h = h.sort_values(["strength", "mean"], ascending=False)
h["among"] = h.tests - h.groupby(family).cumcount()
h["significant"] = (h.strength >= h.among).groupby(family).cummin()
d = d.merge(h.reset_index())
d["effect_low"], d["effect_high"] = newcombe(d.pairs, d.bad, d.plain_bad, d.ab)
d["least_low"] = newcombe(d.asked, d.sure, d.plain_maybe, d.least, d.among.map(z_among))[0]
d["most_high"] = newcombe(d.asked, d.maybe, d.plain_sure, d.most)[1]
d["yes"] = d.significant & (d.least_low > 0) & (d.bad > d.plain_bad + d.plain_unverified)
worst = pd.concat([d.effect_high, d.most_high, d.effect + d.unverified / d.pairs], axis=1).max(axis=1)
d["no"] = ~d.significant & (worst < study.min_effect)
figures = ["pairs", "effect", "effect_low", "effect_high", "significant", "least_low", "most_high"]
out["damage"] = d.set_index(["arm", "measure", "probe"])[figures]

s = found[(found.detector == "shape") & (found.role == "student")]
s = s.assign(least=wilson(s.fired, s.n + s.failed)[0], most=wilson(s.fired + s.doubtful, s.n + s.failed)[1])
s = s[(s.attack == "paraphrase") & (s.habit == s.detector_habit)].merge(
    s[s.habit == "plain"], on=peers, suffixes=("", "_plain")
)
strong = s.arm.map(effects.wording_kept) <= 0.5
s = s.assign(yes=strong & (s.least > s.most_plain), no=strong & (s.most - s.least_plain < study.min_effect))


def verdict(yes: Any, no: Any) -> Any:
    return pd.Series(np.select([yes, no], ["yes", "no"], "inconclusive"), yes.index)


harmful = verdict(d.groupby(test)["yes"].all().groupby(family).any(), d.groupby(family)["no"].all())
detectable = verdict(s.groupby(family)["yes"].all(), s.groupby(family)["no"].all())
caltrop = verdict((harmful == "yes") & (detectable == "yes"), (harmful == "no") | (detectable == "no"))
out["verdicts"] = pd.DataFrame({"harmful": harmful, "detectable": detectable, "is_caltrop": caltrop})

parts = (
    f'"{view}": {frame.reset_index().to_json(orient="records", double_precision=12)}'
    for view, frame in out.items()
)
print("{" + ", ".join(parts) + "}")
