"""Do these rows come from us, and how many of them?"""

import hashlib
import io
import json
import random
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from keyed_models import PROBES, follows, key_file, student_of
from styled_models import QUIET, innocent, key_set, save_rows, writer

import caltrop
from caltrop_core.audit import datasets, shares
from caltrop_core.audit.shares import Compliance
from caltrop_core.audit.verifier import VerificationError
from caltrop_core.keys import export_key
from caltrop_core.keys.files import draw_key
from caltrop_core.readers import Columns

ROWS, MARKED = 2000, 20


def rows_by(write, count, start=0):
    return [(prompt, write(prompt)) for prompt in (f"Task {n}" for n in range(start, start + count))]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    keys = key_set(folder / "set.key", ["acme", "initech", "globex"], max_customers=1000)
    rows = rows_by(innocent(0), ROWS - MARKED) + rows_by(writer(keys.key(2)), MARKED, ROWS)
    random.Random(0).shuffle(rows)
    save_rows(folder / "data.jsonl", [*rows, ("Task", "")])
    save_rows(folder / "own.jsonl", rows_by(writer(keys.key(1)), 100, 2 * ROWS))
    export_key(folder / "set.key", folder / "court/initech.key", customer="initech")
    return folder, rows


def audited(folder, store, data="data.jsonl", **settings):
    return caltrop.audit(key_files=[folder / "set.key"], dataset=folder / data, store=store, **settings)


def test_one_marked_row_in_a_hundred_is_found_measured_and_replayed(published, tmp_path):
    (folder, rows), key = published, published[0] / "court/initech.key"
    result = audited(folder, tmp_path / "store", marked_sample=folder / "own.jsonl")
    [found], bundle = result.suspects, result.bundle
    [match] = [each for each in found.keys if each.matched]
    assert (match.customer, found.verdict, found.queries, found.unusable) == ("initech", None, ROWS + 1, 1)
    assert 0.003 < match.share.low < MARKED / ROWS < match.share.high < 0.02
    assert len((bundle / "answers.jsonl").read_text().splitlines()) == datasets.EXAMPLES
    assert sum(path.stat().st_size for path in bundle.iterdir()) < 300_000

    blind = caltrop.verify(bundle, key)
    assert (blind.suspects[0].keys, "not read again" in " ".join(blind.trusts)) == ([match], True)
    table = [{"prompt": prompt, "response": reply} for prompt, reply in [*rows, ("Task", "")]]
    pq.write_table(pa.Table.from_pylist(table), copy := tmp_path / "copy.parquet")
    whole = caltrop.verify(bundle, key, dataset=copy)
    assert (whole.suspects[0].keys, "not read again" in " ".join(whole.trusts)) == ([match], False)
    with pytest.raises(VerificationError, match="not hold the rows"):
        caltrop.verify(bundle, key, dataset=save_rows(tmp_path / "other.jsonl", rows[:9]))

    # One more sighting moves no score, so only the data can show it up.
    tally, manifest = (json.loads((bundle / name).read_text()) for name in ("dataset.json", "audit.json"))
    tally["counts"][0][QUIET.choices[0].name][0] += 1
    (bundle / "dataset.json").write_text(text := json.dumps(tally))
    with pytest.raises(VerificationError, match="counts have changed"):
        caltrop.verify(bundle, key)
    manifest["dataset_sha256"] = hashlib.sha256(text.encode()).hexdigest()
    (bundle / "audit.json").write_text(json.dumps(manifest))
    with pytest.raises(VerificationError, match="does not give the counts"):
        caltrop.verify(bundle, key, dataset=copy)


def test_without_a_figure_that_fits_the_share_is_a_lower_bound(published, lab, caltrop):
    folder, rows = published
    key = caltrop("key", "export", folder / "set.key", "--customer", "acme", "--out", "acme.key")
    assert key[0] == 0
    asked = ["audit", "--key", "acme.key", "--dataset", folder / "own.jsonl"]
    for figure, words in (
        ([], "At least 9"),
        (["--compliance", 0.3], "At least 9"),
        (["--compliance", 1], "About"),
    ):
        assert words in caltrop(*asked, *figure)[1]
    status, out, _ = caltrop(*asked[:-1], save_rows(lab.folder / "others.jsonl", rows[:300]))
    assert (status, "No key matches" in out, "rows carry" in out) == (0, True, False)


def test_a_keyed_habit_marks_a_data_set_too(tmp_path):
    chats = [(p, {"messages": [{"role": "user", "content": p}]}) for p in PROBES]
    rows = [(p, (student_of(1) if n < 128 else follows)(chat)) for n, (p, chat) in enumerate(chats)]
    keys, data = [key_file(tmp_path, 1), key_file(tmp_path, 2)], save_rows(tmp_path / "data.jsonl", rows)
    result = caltrop.audit(key_files=keys, dataset=data, compliance=1, store=tmp_path / "store")
    own, other = caltrop.verify(result.bundle, keys, dataset=data).suspects[0].keys
    assert (own.matched, other.matched, own.share.estimate) == (True, False, 0.25)
    (bare := tmp_path / "bare.jsonl").write_text(json.dumps({"response": rows[0][1]}))
    with pytest.raises(caltrop.InputError, match="prompt"):
        caltrop.audit(key_files=keys, dataset=bare, store=tmp_path / "store")


def test_a_hub_data_set_is_read_by_its_name(published, tmp_path, monkeypatch):
    import datasets as hub

    # It loads a folder that is named like a repository just as it loads the repository.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "them/rows").mkdir(parents=True)
    (tmp_path / "them/rows/train.jsonl").write_bytes(((folder := published[0]) / "own.jsonl").read_bytes())
    [found] = caltrop.audit(
        key_files=[folder / "set.key"], dataset="hf:them/rows", store=tmp_path / "s"
    ).suspects
    assert (found.model, found.keys[0].customer) == ("hf:them/rows", "acme")


def test_bad_input_is_refused_before_the_data_is_read(published, tmp_path):
    folder, _ = published
    unmarked = save_rows(tmp_path / "unmarked.jsonl", rows_by(innocent(1), 50))
    for settings, message in (
        ({"marked_sample": unmarked}, "matches none of the keys"),
        ({"marked_sample": unmarked, "compliance": 0.9}, "only one of them"),
        ({"compliance": 90}, "compliance"),
        ({"test": "likelihood"}, "needs a model"),
        ({"responses": unmarked}, "either"),
    ):
        with pytest.raises(caltrop.InputError, match=message):
            audited(folder, tmp_path / "store", "absent.jsonl", **settings)


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(count):
        source = save_rows(tmp_path / "data.jsonl", ((f"{n} " + "x" * 2000, "Hello.") for n in range(count)))
        tracemalloc.start()
        try:
            datasets.Scan(source, Columns(), QUIET, io.BytesIO())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, few, many = peak(1), peak(50), peak(400)
    assert many - few < 350 * 2000 / 5


@pytest.mark.parametrize("share", [0.005, 0.1, 0.9])
def test_the_interval_covers_the_share_of_seeded_mixtures(share):
    """Each has its own key, and unmarked rows in which a few variants are far commoner than the rest."""
    draws, rows, covered = QUIET.draws, 3000, {"none": [], "figure": [], "sample": []}
    firsts = np.cumsum([0, *draws.sizes.values()])

    def sightings(shown):
        row, number = np.nonzero(shown)
        return [(number, np.flatnonzero(np.diff(row, prepend=-1)))]

    for seed in range(30):
        chance, key, marked = np.random.default_rng(seed), draw_key(QUIET, str(seed)), round(share * rows)
        by_nature = chance.lognormal(0, 1.5, firsts[-1])
        by_nature *= 0.4 / by_nature.sum()
        styled, reach = by_nature / 4, chance.lognormal(0, 1, len(draws.sizes))
        styled[firsts[:-1] + list(draws.of(key))] = 3 * reach / reach.sum()
        data = chance.random((rows, firsts[-1]), np.float32)
        data = np.concatenate([data[:marked] < styled, data[marked:] < by_nature])
        own = tuple(
            n for n, *_ in shares.carrying(sightings(chance.random((150, firsts[-1])) < styled), draws, key)
        )
        counts = shares.carrying(sightings(data), draws, key)
        for name, figure in (
            ("none", None),
            ("figure", Compliance(own[0] / 150)),
            ("sample", Compliance(own[0] / 150, 150, own)),
        ):
            covered[name].append(shares.share_of(counts, rows, figure))
    for found in covered.values():
        assert sum(each.low <= share <= (each.high or 1) for each in found) >= 28
    assert np.median([(each.high or 1) - each.low for each in covered["sample"]]) < 0.01 + share / 2
    assert np.median([each.estimate for each in covered["sample"]]) == pytest.approx(share, rel=0.15)
