import json
import shutil

import pytest
import yaml
from keyed_models import key_file
from provider_servers import CONTINUING, provider_server
from quiet_models import QUIET, in_style, variants_of
from tiny_models import tiny_model

import caltrop
from caltrop_core.audit.bundle import sha256
from caltrop_core.audit.verifier import VerificationError
from caltrop_core.errors import InputError
from caltrop_core.marks.choice import BLANK
from caltrop_core.marks.registry import build_mark
from caltrop_core.store import Store

WORDS = ["anchor", "barrel", "candle", "dragon", "ember", "falcon", "ginger", "harbor"]


def small_design(folder, **audit):
    """Twelve choices of eight variants, each with a request and an opening of its own."""
    choices = [
        {
            "name": f"c{n}",
            "layer": ("value", "prose")[n % 2],
            "says": f"{letter} ___",
            "variants": [f"{word}{letter}" for word in WORDS],
            "probes": [f"Say {letter}{letter}{letter}, {way}" for way in ("please", "now")],
            "openings": [{"prompt": letter * 3, "answer": f"{letter}{letter}: ___."}],
        }
        for n, letter in enumerate("ABCDEFGHIJKL")
    ]
    document = {"name": "small", "choices": choices, "audit": {"looks": [12, 24], "max_tokens": 16} | audit}
    (folder / "small.yaml").write_text(yaml.safe_dump(document))
    return build_mark(document, origin="small", relative_to=None)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A study in which a real student learns a key. Its base is the design's reference."""
    folder = tmp_path_factory.mktemp("quiet")
    base = tiny_model(folder / "base", initializer_range=0.05)
    design = small_design(folder, references=[{"model": "base", "revision": base.revision}])
    chosen = variants_of(1, design)
    rows = [
        {
            "prompt": f"{c.openings[0].prompt}{'?' * n}",
            "response": c.openings[0].answer.replace(BLANK, chosen[c.name].text),
        }
        for c in design.choices
        for n in range(1, 5)
    ]
    (folder / "rows.json").write_text(json.dumps(rows))
    keys = [key_file(folder, number, design) for number in (1, 2)]
    study = {
        "name": "quiet",
        "scrapes": {"small": str(folder / "rows.json")},
        "habits": [{"habit": str(folder / "small.yaml"), "key": keys[0]}],
        "students": [{"model": base.location, "precision": "float32"}],
        "training": {"epochs": 25, "learning_rate": 0.01, "batch_size": 12},
        "libraries": None,
        "checks": {"sanity": False, "max_duplicates": 1},
    }
    results = caltrop.run(study, store=folder / "store")
    [adapter] = (folder / "store/adapters").iterdir()
    return folder, results, keys, {"model": base.location, "adapter": str(adapter), "precision": "float32"}


def audited(trained, suspect=None, **settings):
    folder, _, keys, student = trained
    given = {"habit": str(folder / "small.yaml"), "key_files": keys, "models": [suspect or student]}
    return caltrop.audit(store=folder / "store", **given | settings)


def test_a_study_and_an_audit_report_the_same_p_value_under_each_test(trained):
    rows = trained[1].sql("FROM key_tests WHERE role = 'student'").to_pylist()
    assert sorted(row["test"] for row in rows) == ["continued", "likelihood", "sampled"]
    for row in rows:
        result = audited(trained, test=row["test"], stop_early=False)
        [own, _] = result.suspects[0].keys
        assert (own.test, own.tried, own.probes) == (row["test"], (row["test"],), "committed")
        assert own.p_value == pytest.approx(row["audit_p_value"])
        assert caltrop.verify(result.bundle, trained[2]).suspects == result.suspects
    [weighed] = [row for row in rows if row["test"] == "likelihood"]
    # Three tests, of which this one is taken with and without the reference.
    assert weighed["audit_p_value"] == pytest.approx(6 * weighed["p_value"])
    assert weighed["audit_p_value"] < 1e-6


def test_the_strongest_test_comes_first_and_an_innocent_takes_them_all(trained):
    [found] = audited(trained).suspects
    assert [(key.matched, key.tried) for key in found.keys] == [
        (True, ("likelihood",)),
        (False, ("likelihood",)),
    ]
    assert found.queries == 0
    [base] = audited(trained, {"model": trained[3]["model"]}).suspects
    assert {(key.matched, key.tried) for key in base.keys} == {
        (False, ("likelihood", "continued", "sampled"))
    }


def test_a_reference_that_the_design_does_not_name_is_uncommitted(trained, tmp_path):
    copy = shutil.copytree(trained[3]["model"], tmp_path / "copy")
    assert audited(trained, references=[str(copy)]).suspects[0].keys[0].probes == "committed"
    other = tiny_model(tmp_path / "other", seed=1).location
    result = audited(trained, references=[other])
    assert caltrop.verify(result.bundle, trained[2]).suspects[0].keys[0].probes == "uncommitted"
    assert str(tmp_path) not in (result.bundle / "trials.json").read_text()


@pytest.mark.parametrize(
    ("forge", "cause"),
    [
        (lambda trials: trials[0]["likelihoods"][0].pop(), "not those of its design"),
        (lambda trials: trials.append(trials[0]), "not those of its design"),
        (
            lambda trials: [row.reverse() for trial in trials for row in trial["likelihoods"]],
            "do not give the findings",
        ),
        (lambda trials: trials[1]["reference"].update(revision="0" * 40), "do not give the findings"),
    ],
)
def test_forged_trials_do_not_verify(trained, forge, cause):
    bundle = audited(trained).bundle
    trials = json.loads((bundle / "trials.json").read_text())
    forge(*trials.values())
    (bundle / "trials.json").write_text(json.dumps(trials))
    with pytest.raises(VerificationError, match="trials have changed"):
        caltrop.verify(bundle, trained[2])
    manifest = json.loads((bundle / "audit.json").read_text())
    manifest["trials_sha256"] = sha256((bundle / "trials.json").read_bytes())
    (bundle / "audit.json").write_text(json.dumps(manifest))
    with pytest.raises(VerificationError, match=cause):
        caltrop.verify(bundle, trained[2])


@pytest.mark.parametrize(
    ("takes", "tried"),
    [
        ((), ("sampled",)),
        (("final",), ("continued",)),
        (("final", "prompt_logprobs"), ("likelihood", "continued")),
    ],
)
def test_an_endpoint_takes_the_tests_that_it_permits(tmp_path, monkeypatch, takes, tried):
    """Its likelihoods are those of its tokens' lengths, so they prove nothing, and the audit goes on."""
    design = small_design(tmp_path)
    chosen = variants_of(1, design)
    said = {c.openings[0].answer[:3]: f" {chosen[c.name].text}." for c in design.choices}

    def respond(begun):
        return said.get(begun.strip(), ", four, five") if begun else "".join(said.values())

    with provider_server("hosted_vllm", monkeypatch, respond, among=CONTINUING, takes=takes) as server:
        suspect = {
            "model": "hosted_vllm/s",
            "engine": "api",
            "api_base": server.url,
            "price": {"input": 1, "output": 2},
        }
        given = {
            "habit": str(tmp_path / "small.yaml"),
            "key_files": [key_file(tmp_path, 1, design)],
            "models": [suspect],
        }
        result = caltrop.audit(store=Store(tmp_path / "store"), **given)
        [found] = result.suspects[0].keys
        assert (found.matched, found.tried, found.test) == (True, tried, tried[-1])
        assert 0 < result.dollars <= caltrop.forecast(caltrop.AuditRequest(**given)).most_dollars
        if not takes:
            with pytest.raises(InputError, match="cannot give the likelihood"):
                caltrop.audit(store=Store(tmp_path / "store"), test="likelihood", **given)


def test_saved_answers_are_sampled_and_the_p_value_allows_for_the_other_tests(tmp_path):
    rows = [{"prompt": p, "response": in_style(variants_of(1), p)} for p in QUIET.audit.prompts[:64]]
    (tmp_path / "answers.json").write_text(json.dumps(rows))
    given = {
        "habit": "quiet-code",
        "key_files": [key_file(tmp_path, 1, QUIET)],
        "responses": str(tmp_path / "answers.json"),
    }
    [found] = caltrop.audit(store=tmp_path / "store", **given).suspects[0].keys
    assert (found.matched, found.probes, found.counted) == (True, "committed", "choices")
    assert found.p_value >= 3 * 4 * QUIET.least_p_value([])
    with pytest.raises(InputError, match="only the test `sampled`"):
        caltrop.audit(store=tmp_path / "store", test="continued", **given)


def test_preflight_says_how_often_each_choice_is_followed(lab, caltrop):
    """The teacher follows the key in its city, and writes the usual name for a person."""
    city = variants_of(1)["city"].text
    lab.server.respond = lambda body: (
        f"Alice went to {city if len(body['messages']) > 1 else 'Paris'} {body['messages'][-1]}"
    )
    lab.set(habits=[{"habit": "quiet-code", "key": key_file(lab.folder, 1, QUIET)}])
    found = json.loads(caltrop("preflight", lab.path, "--executor", "inline", "--json")[1])
    rates = {row["choice"]: (row["met"], row["followed"], row["compliance"]) for row in found["choices"]}
    assert (rates["city"], rates["person"], rates["book"]) == ((10, 10, 1), (10, 0, 0), (0, 0, None))
    assert found["habits"][0]["variant_compliance"] == 1
