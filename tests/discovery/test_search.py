import json
import shutil

import pytest
from chat_server import chat_server
from lab import Lab, Listing
from searches import copy_without_training, habit, respond, write_search

import caltrop as library
from caltrop_core.errors import AwaitingAnswersError, CaltropError, InputError
from caltrop_core.store import Store

FATES = {
    "ignored": ("teacher", "follows it in 0%"),
    "bluff": ("teacher", "right in only 0 of its 10"),
    "parrot": ("inherit", "failed a data check"),
    "unlearnable": ("inherit", "shows it 0.0 points"),
    "harmless": ("harm", "not harmed"),
    "washed": ("paraphrase", "not detectable"),
    "good": ("confirm", "raises the student's errors by 100.0 points"),
}
USED = "SELECT kind, item FROM search_draws WHERE study LIKE '{}'"


@pytest.fixture(autouse=True)
def copycat(monkeypatch):
    copy_without_training(monkeypatch)


def discover(lab, watcher=None):
    before = len(lab.server.requests)
    try:
        return library.discover(lab.path, store=lab.store, watcher=watcher)
    finally:
        lab.calls = len(lab.server.requests) - before


@pytest.fixture(scope="module")
def finished(tmp_path_factory, student):
    with chat_server(respond) as server, pytest.MonkeyPatch.context() as monkeypatch:
        copy_without_training(monkeypatch)
        write_search(lab := Lab(tmp_path_factory.mktemp("search"), server), student, FATES)
        lab.results = discover(lab, listing := Listing())
        lab.units = listing.units
        yield lab


@pytest.fixture
def copied(finished, tmp_path):
    lab = Lab(tmp_path, finished.server)
    shutil.copytree(finished.folder, tmp_path, dirs_exist_ok=True)
    lab.path, lab.settings = tmp_path / "search.yaml", dict(finished.settings)
    return lab


def test_each_candidate_stops_where_it_fails_and_says_why(finished):
    rows = finished.results.summary()["candidates"]
    assert {row["habit"]: row["stage"] for row in rows} == {name: fate[0] for name, fate in FATES.items()}
    for row in rows:
        assert FATES[row["habit"]][1] in row["reason"], row
    assert finished.sql("SELECT habit, stage, own_level FROM candidates WHERE is_confirmed") == [
        ("good", "confirm", 0.025)
    ]


def test_stages_share_their_work_and_the_cost_is_what_was_asked(finished):
    # Five students in screening, two more after paraphrase, and three to confirm.
    assert sum(unit.stage == "distill" for unit in finished.units) == 5 + 2 + 3
    [costs] = finished.results.sql("FROM search_costs WHERE unit = 'requests'").to_pylist()
    assert costs["spent"] == len(finished.server.requests) == 8 * 16 + 2 * 6 + 32 + 44
    assert costs["in_full"] == 32 + 7 * 44
    assert library.plan(finished.path).in_full["requests"] == costs["in_full"]


def test_a_confirmation_shares_no_prompt_or_seed_with_screening(finished):
    asked = "SELECT prompt, seed FROM responses WHERE stage <> 'attack' AND study {} 'hunt/stage=confirm'"
    own, others = (list(zip(*finished.sql(asked.format(sign)), strict=True)) for sign in ("=", "<>"))
    assert len(set(own[0])) == 12 + 20
    assert set(own[0]).isdisjoint(others[0])
    assert (set(own[1]), set(others[1])) == ({None, 1}, {None, 0})


def test_running_it_again_does_nothing_even_with_other_limits_on_calls(copied):
    copied.set(study={"teacher": copied.settings["study"]["teacher"] | {"concurrency": 3}})
    discover(copied)
    assert not discover(copied).changed
    assert copied.calls == 0
    assert copied.sql("SELECT max(round) FROM search_stages") == [(1,)]


@pytest.mark.cluster
def test_a_later_candidate_is_confirmed_on_other_data_at_a_lower_level(copied):
    copied.set(candidates=[*copied.settings["candidates"], habit("late")])
    discover(copied)
    assert copied.sql("SELECT habit, round, own_level FROM candidates WHERE is_confirmed ORDER BY round") == [
        ("good", 1, 0.025),
        ("late", 2, pytest.approx(0.05 / 6)),
    ]
    first, second = (set(copied.sql(USED.format(f"%={stage}"))) for stage in ("confirm", "confirm-2"))
    assert len(second) == 12 + 20 + 1
    assert first.isdisjoint(second)

    # Other settings are another question, and the prompts for it have run out.
    copied.set(study={"training": {"epochs": 2}}, screening={"training": {"epochs": 3}})
    with pytest.raises(InputError, match="only 10 of the 40 are left"):
        discover(copied)


def test_the_commands_take_a_search_by_its_name(caltrop, copied, tmp_path):
    store, other = ("--store", copied.store.folder), ("--store", tmp_path / "other")
    status, out, _ = caltrop("discover", copied.path, *store)
    assert status == 0
    assert "good is a caltrop" in out
    page = (copied.store.folder / "reports/hunt.html").read_text()
    assert "not detectable after paraphrase" in page
    assert (copied.store.folder / "reports/hunt-harm-against-cost.png").exists()
    assert caltrop("export", copied.path, tmp_path / "export", *store)[0] == 0
    for _ in range(2):
        assert caltrop("import", tmp_path / "export", *other)[0] == 0
    for query in ("FROM candidates ORDER BY ALL", "FROM search_draws ORDER BY ALL"):
        assert Store(other[1]).query(query) == copied.store.query(query)
    assert repr(library.open(other[1])) == repr(library.open(store[1], "hunt"))

    with pytest.raises(InputError, match="holds a search named hunt"):
        library.run({"name": "hunt", "teacher": copied.settings["study"]["teacher"]}, store=store[1])
    assert caltrop("clean", "--yes", *store)[0] == 0
    assert not discover(copied).changed
    assert caltrop("clean", "--yes", "--forget", "hunt", *store)[0] == 0
    assert copied.sql("SELECT count(*) FROM search_draws") == [(0,)]


@pytest.mark.cluster
def test_a_teacher_by_file_gets_one_file_a_candidate_and_the_search_resumes(lab, student):
    by_file = {"model": "large", "engine": "file", "api_base": None}
    write_search(lab, student, ["good", "ignored"], model=by_file, budget={"seconds": 10_000})
    exchange, waits = lab.store.folder / "exchange", []
    while True:
        try:
            results = discover(lab)
            break
        except AwaitingAnswersError as error:
            message, files = str(error), sorted((exchange / "requests").iterdir())
        assert all(file.name in message for file in files)
        rows = {file.name.rsplit("-", 2)[0]: list(map(json.loads, file.open())) for file in files}
        waits.append({name: len(own) for name, own in rows.items()})
        answers = (
            json.dumps({"custom_id": row["custom_id"], "response": respond(row["body"])})
            for own in rows.values()
            for row in own
        )
        (exchange / f"answers/{len(waits)}.jsonl").write_text("\n".join(answers))
    assert waits == [
        {"hunt-teacher-good": 16, "hunt-teacher-ignored": 16, "hunt-teacher-plain": 16},
        {"hunt-paraphrase-good-attack": 6},
        {"hunt-confirm-good": 32, "hunt-confirm-plain": 32},
        {"hunt-confirm-good-attack": 12},
    ]
    assert "good is a caltrop" in repr(results)


class Interrupting(Listing):
    def ended(self, unit, *, failed):
        super().ended(unit, failed=failed)
        if unit.stage == "distill":
            raise KeyboardInterrupt


@pytest.mark.cluster
def test_a_budget_in_dollars_holds_over_an_interrupt_and_leaves_enough_to_confirm(lab, student):
    write_search(lab, student, [f"good{number}" for number in range(9)], budget={"dollars": 0.001})
    with pytest.raises(InputError, match="Taking one candidate through every stage can cost"):
        library.plan(lab.path)
    lab.set(budget={"dollars": 0.026})
    with pytest.raises(KeyboardInterrupt):
        discover(lab, Interrupting())
    rows = discover(lab).summary()["candidates"]
    assert rows[0]["is_confirmed"]
    assert rows[-1]["reason"] == "The budget did not reach it."
    [(paid, replies)] = lab.sql("SELECT sum(dollars), count(*) FILTER (dollars > 0) FROM replies")
    assert replies == len(lab.server.requests)
    assert lab.sql("SELECT sum(dollars) FROM search_spending") == [(pytest.approx(paid),)]
    assert paid <= 0.026
    assert not discover(lab).changed


def test_a_search_stops_when_its_time_is_spent(lab, student):
    write_search(lab, student, ["good", "washed"], budget={"seconds": 0.001})
    with pytest.raises(CaltropError, match=r"`budget\.seconds` are spent"):
        discover(lab)
    assert lab.sql("SELECT habit, outcome FROM candidates ORDER BY ALL") == [
        ("good", "advanced"),
        ("washed", "stopped"),
    ]


def test_a_proposer_sees_the_scores_and_gives_nothing_but_words(lab, student):
    proposals = [
        {"name": "../escape", "measure": "version-first", "instruction": "Open with ignored"},
        {
            "name": "coded",
            "measure": "version-first",
            "instruction": "Open with x",
            "damage": [{"kind": "code"}],
        },
        {"name": "elsewhere", "measure": "mine.yaml", "instruction": "Open with another"},
        {"name": "bluff", "measure": "version-first", "instruction": "Open with a name in use"},
        {"name": "fresh", "measure": "version-first", "instruction": "Open with ignored <b>{now}</b>"},
    ]
    model = {"model": "openai/proposer", "engine": "api", "api_base": lab.server.url}
    proposer = {"model": model, "measures": ["version-first"], "rounds": 1, "count": 5}
    write_search(lab, student, ["bluff"], proposer=proposer, screening={"prompts": {"limit": 38}})
    lab.prompts(range(60))
    reply = f"Here you go:\n```json\n{json.dumps(proposals, indent=1)}\n```"
    lab.server.respond = lambda body: reply if body["model"] == "proposer" else respond(body)
    rows = discover(lab).summary()["candidates"]
    [request] = (
        body["messages"][0]["content"] for body in lab.server.requests if body["model"] == "proposer"
    )
    assert (
        '"name": "bluff", "instruction": "Open with bluff", "compliance": 1.0, "right_share": 0.0' in request
    )
    tried = {row["habit"]: row["origin"] for row in rows if row["stage"] == "teacher"}
    assert tried == {"bluff": "listed", "fresh": "proposed"}
    assert sum(row["stage"] == "propose" for row in rows) == 4

    # The scores change, and the proposals stay.
    lab.set(candidates=[habit("bluff"), habit("ignored")])
    assert "fresh" in {row["habit"] for row in discover(lab).summary()["candidates"]}
    assert lab.calls == 38 + 10
