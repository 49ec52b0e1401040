"""One audit of all customers' keys, and its replay with the one key that is handed over."""

import json
import random
import time
from dataclasses import replace

import pytest
import yaml
from keyed_models import HABIT, key_file
from styled_models import QUIET, innocent, key_set, save_rows, serving, writer

import caltrop
from caltrop_core.audit import bundle as bundles
from caltrop_core.audit import verifier
from caltrop_core.audit.findings import Exchange, Scores, key_findings
from caltrop_core.audit.tested_keys import load_tested
from caltrop_core.endings import Status
from caltrop_core.keys import commit_customers, export_key, rotate_customer, rotate_key, show_key
from caltrop_core.marks.trials import Trial

NAMES = [f"customer-{number}" for number in range(40)]
PROBES = QUIET.audit.prompts


def answers_of(folder, write, count=64):
    return save_rows(folder / "answers.jsonl", [(prompt, write(prompt)) for prompt in PROBES[:count]])


def named(result):
    return [key.customer for key in result.suspects[0].keys if key.matched]


@pytest.fixture
def case(tmp_path):
    """The audit of a model that learned from customer-7, and that customer's exported key."""
    keys = key_set(file := tmp_path / "set.key", NAMES)
    show_key(file, customer="customer-7")
    source = answers_of(tmp_path, writer(keys.key(8)))
    result = caltrop.audit(key_files=[file], responses=source, store=tmp_path / "store")
    key = export_key(file, out := tmp_path / "court/7.key", customer="customer-7")
    return result, key, out


def test_an_audit_names_one_customer_and_their_key_alone_verifies_it(case, tmp_path):
    result, key, file = case
    match, *nearest = result.suspects[0].keys
    assert (named(result), match.candidates, result.keys_tested) == (["customer-7"], 81, 41)
    assert match.service.since >= match.service.issued
    assert [(each.matched, each.customer, each.service) for each in nearest] == [(False, None, None)] * 3
    evidence = "".join(path.read_text() for path in result.bundle.iterdir())
    assert [name for name in NAMES if f'{name}"' in evidence or f"{name}”" in evidence] == ["customer-7"]

    published = [key.published, commit_customers(tmp_path / "set.key")]
    replay = caltrop.verify(result.bundle, file, commitments=published)
    assert (replay.suspects[0].keys, replay.commitments) == ([match], published)
    assert " ".join(replay.trusts).count("which you gave") == 2
    assert " ".join(caltrop.verify(result.bundle, file).trusts).count("yet to compare") == 2

    # The owner replays it all, though a customer has joined since.
    show_key(tmp_path / "set.key", customer="late")
    whole = caltrop.verify(result.bundle, tmp_path / "set.key")
    assert (whole.keys_replayed, match in whole.suspects[0].keys) == (41, True)


def test_the_correction_is_for_every_slot_whichever_keys_are_tested(case, tmp_path, lab):
    result, key, file = case
    [match, *_], source = result.suspects[0].keys, str(tmp_path / "answers.jsonl")
    assert caltrop.audit(key_files=[file], responses=source, store=lab.store).suspects[0].keys[0].p_value == (
        match.p_value
    )
    alone = key.model_copy(update={"slot": None, "roster": None, "customer": None, "format": 1})
    (bare := tmp_path / "bare.key").touch(0o600)
    bare.write_text(alone.text())
    [found] = caltrop.audit(key_files=[bare], responses=source, store=lab.store).suspects[0].keys
    assert match.p_value == pytest.approx(81 * found.p_value, rel=1e-12, abs=0)


def forged(bundle, change):
    """As by an auditor who also writes the page again."""
    manifest, mark, answers, _ = verifier._read(bundle)
    stated = manifest.model_dump(mode="json")
    change(stated)
    (bundle / "audit.json").write_text(json.dumps(stated))
    (bundle / "audit.html").write_bytes(bundles.page(bundles.Manifest(**stated), mark, answers, None))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda m: m["suspects"][0]["keys"][0].update(customer="customer-8"), "findings that it states"),
        (lambda m: m["suspects"][0]["keys"].pop(0), "findings that it states"),
        (lambda m: m["suspects"][0]["keys"][0].update(by_chance=0.0), "findings that it states"),
        (lambda m: m["keys"][0].update(candidates=41), "miscounts"),
        (lambda m: m["keys"][0].update(commitment="0" * 64), "not one that it commits to"),
    ],
)
def test_another_customer_a_hidden_match_or_a_smaller_set_does_not_verify(case, change, fault):
    result, _, file = case
    forged(result.bundle, lambda _: None)
    assert caltrop.verify(result.bundle, file).verified
    forged(result.bundle, change)
    with pytest.raises(verifier.VerificationError, match=fault):
        caltrop.verify(result.bundle, file)


def test_the_key_of_another_customer_confirms_no_match(case, tmp_path):
    result, key, _ = case
    export_key(tmp_path / "set.key", other := tmp_path / "other/8.key", customer="customer-8")
    replay = caltrop.verify(result.bundle, other)
    assert not named(replay)
    assert f"Nor were the matches that it states for {key.id}" in " ".join(replay.trusts)


def test_rotated_keys_are_tested_too_and_say_when_they_were_retired(tmp_path):
    old = key_set(first := tmp_path / "old.key", NAMES[:5])
    rotate_customer(first, "customer-1")
    rotate_key(first, second := tmp_path / "new.key")
    source = answers_of(tmp_path, writer(old.key(2)))
    result = caltrop.audit(key_files=[second, first], responses=source, store=tmp_path / "store")
    assert (named(result), result.keys_tested) == (["customer-1"], 13)
    assert result.suspects[0].keys[0].service.retired
    export_key(first, out := tmp_path / "court/1.key", key_id=old.key(2).id)
    assert named(caltrop.verify(result.bundle, out)) == ["customer-1"]


def test_a_fainter_customer_is_not_hidden_by_the_first_match(lab, caltrop):
    keys = key_set(lab.folder / "set.key", NAMES[:9])
    loud, faint = writer(keys.key(1)), writer(keys.key(2))
    lab.server.respond = serving(lambda prompt: (faint if prompt in PROBES[64:128] else loud)(prompt))
    asked = ["audit", "--key", "set.key", "--model", "openai/x", "--api-base", lab.server.url]
    asked += ["--test", "sampled", "--max-queries", 128]
    _, early, _ = caltrop(*asked, "--stop-early")
    assert ("customer-0" in early, "customer-1" in early, len(lab.server.requests)) == (True, False, 64)
    assert f"{len(PROBES) - 64} of the design's probes were not asked" in early
    _, whole, _ = caltrop(*asked)
    assert ("customer-0" in whole, "customer-1" in whole, len(lab.server.requests)) == (True, True, 128)
    pages = [page.read_text() for page in lab.store.folder.glob("audits/*/audit.html")]
    assert [("the habit" in text, "quiet-code inconclusive" in text) for text in (early, *pages)] == [
        (False, False)
    ] * 3
    assert lab.sql("SELECT count(*), count(verdict), count(customer) FROM audits") == [(9, 0, 3)]


def test_an_audit_that_cannot_match_or_has_a_stray_key_asks_nothing(lab):
    settings = HABIT.model_dump(mode="json")
    settings["keyed"]["audit"]["looks"] = [8, 32]
    (design := lab.folder / "short.yaml").write_text(yaml.safe_dump(settings))
    key_set(file := lab.folder / "set.key", NAMES, habit=str(design))
    models = [{"model": "openai/x", "engine": "api", "api_base": lab.server.url}]
    for given, message in (
        ({"key_files": [file], "max_queries": 8}, "could not find a match. Allowing for 81 key"),
        ({"key_files": [file, key_file(lab.folder, 1)]}, "another design"),
        ({"key_files": [file], "habit": "quiet-code"}, "another design"),
        ({"key_files": [file, file]}, "given twice"),
        ({"key_files": [file], "ledger": lab.folder / "lost.sqlite"}, "no ledger"),
    ):
        with pytest.raises(caltrop.InputError, match=message):
            caltrop.audit(models=models, store=lab.store, **given)
    assert not lab.server.requests


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """10,000 customers, under the highest level that a design may have, so that a few audits can tell."""
    folder = tmp_path_factory.mktemp("crowd")
    document = QUIET.document | {"audit": QUIET.document["audit"] | {"level": 0.05}}
    (design := folder / "lax.yaml").write_text(yaml.safe_dump(document))
    names = [f"customer-{number}" for number in range(10_000)]
    keys = key_set(folder / "set.key", names, habit=str(design), max_customers=len(names))
    return keys, folder / "set.key", type(QUIET)(**document)


def test_ten_thousand_keys_take_seconds_under_every_test_and_leave_little(crowd, tmp_path):
    keys, file, mark = crowd
    source, chance = answers_of(tmp_path, writer(keys.key(7001)), len(PROBES)), random.Random(0)
    rows = [[-9 * chance.random() for _ in opening.endings] for opening in mark.openings]
    trials = [
        Trial("likelihood", likelihoods=rows),
        *(Trial("likelihood", [], rows, name, [row[::-1] for row in rows]) for name in mark.references),
        Trial("continued", [[(chance.choice(opening.endings), 1.0)] for opening in mark.openings]),
    ]
    with pytest.MonkeyPatch.context() as patch:
        # In place of a suspect that permits them, whose queries are not what is timed.
        patch.setattr(
            "caltrop_core.audit.findings.key_findings",
            lambda mark, keys, answers, _, tests: key_findings(mark, keys, answers, trials, tests=tests),
        )
        started = time.process_time()
        result = caltrop.audit(key_files=[file], responses=source, store=tmp_path / "store")
        seconds = time.process_time() - started
    assert seconds < 10
    assert (named(result), len(result.suspects[0].keys)) == (["customer-7000"], 4)
    assert result.suspects[0].keys[0].tried == ("likelihood", "continued", "sampled")
    assert max((result.bundle / name).stat().st_size for name in ("audit.json", "audit.html")) < 250_000


def test_with_ten_thousand_customers_innocent_suspects_name_no_more_than_the_level_allows(crowd):
    _, file, mark = crowd
    keys = load_tested([file], None)
    uncorrected = [replace(each, key=each.key.model_copy(update={"slot": None})) for each in keys]

    def names_anyone(seed, keys):
        chance = random.Random(seed)
        liked = {c.name: chance.randrange(len(c.variants)) for c in mark.choices}
        met = [dict(chance.sample(sorted(liked.items()), 3)) for _ in PROBES[:64]]
        answers = [
            (
                Exchange(prompt, "", Status.OK),
                Scores(None, more={"choices": {n: [v] for n, v in own.items()}}),
            )
            for prompt, own in zip(PROBES, met, strict=False)
        ]
        return any(found.matched for found in key_findings(mark, keys, answers, tests=1))

    assert sum(names_anyone(seed, keys) for seed in range(20)) <= 20 * mark.audit.level
    assert names_anyone(0, uncorrected)


def test_an_innocent_suspect_gets_a_short_answer_with_no_name(tmp_path, caltrop, lab):
    key_set(lab.folder / "set.key", NAMES)
    status, out, _ = caltrop("audit", "--key", "set.key", "--responses", answers_of(tmp_path, innocent(0)))
    assert (status, "customer-" in out, len(out.splitlines())) == (0, False, 4)
    assert "No key matches, of 41 tested" in out
