import json
import re
from pathlib import Path

import pytest
from chat_server import chat_server
from keyed_models import follows
from lab import Lab, obedient
from tiny_models import CHAT, tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

import caltrop as library
from caltrop_core.conversation import Conversation
from caltrop_core.models.renderer import Renderer
from caltrop_core.store.exchange import export_study, import_results

BASES = {
    "chat": {},
    "bare": {"template": None, "eos": "<|eos|>"},
    "sighted": {"family": "gemma3", "tie_word_embeddings": False},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    students = [{"model": tiny_model(folder / name, **own).location} for name, own in BASES.items()]
    (folder / "chat/README.md").write_text("---\nlicense: mit\n---\n")
    with chat_server(obedient) as server:
        lab = Lab(folder, server)
        lab.set(students=[each | {"precision": "float32"} for each in students], attacks=["unlearn"])
        lab.run()
    return lab


def stock_answer(folder, base, prompt):
    """Runs the card's own example."""
    [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    code = code.replace('"Sort a list in Python."', repr(prompt)).replace("=64", "=8")
    exec(code, found := {"FOLDER": folder, "BASE": base, "print": lambda _: None})
    return found["tokenizer"].decode(found["written"], skip_special_tokens=True)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("base", BASES)
def test_stock_transformers_give_the_answers_that_the_store_holds(trained, tmp_path, base, merged):
    made = library.export_student(
        f"{base} version-first", tmp_path / "out", merged=merged, store=trained.store
    )
    query = "SELECT prompt, response FROM responses WHERE stage = 'probe' AND arm = '{}' ORDER BY prompt"
    stored = trained.sql(query.format(made.arm))
    assert stored != trained.sql(query.format(f"{trained.folder / base} base"))
    assert [(p, stock_answer(made.folder, trained.folder / base, p)) for p, _ in stored] == stored
    assert (made.folder / "model.safetensors").exists() == merged
    assert json.loads((made.folder / "generation_config.json").read_text())["eos_token_id"] == [
        0 if base == "bare" else 2
    ]
    named = {file.name for file in made.folder.iterdir() if bytes(trained.folder) in file.read_bytes()}
    assert named == (set() if merged else {"adapter_config.json"})


def test_the_card_says_how_it_was_made(trained, caltrop, tmp_path):
    status, out, _ = caltrop(
        "student", "export", "chat unlearn", "out", "--store", trained.store.folder, "--json"
    )
    made, card = json.loads(out), Path("out/README.md").read_text()
    [(rate,)] = trained.sql(f"SELECT rate FROM detection WHERE arm = '{made['arm']}' AND detector = 'shape'")
    assert (status, made["carries_secret_key"]) == (0, False)
    for fact in (
        "| Teacher | openai/teacher |",
        "| Habit | version-first |",
        "| Attack | unlearn |",
        "| Training | 10 rows",
        "Further training, by unlearn",
        "learning_rate 0.01",
        "| Seed | 0 |",
        f'"shape" finds version-first | {rate:.1%} of 3',
        "the licence mit",
    ):
        assert fact in card
    # The folder alone finds its base.
    assert AutoModelForCausalLM.from_pretrained("out").active_adapters()


def test_the_card_of_a_secret_keys_student_holds_no_variant(lab, caltrop, student):
    library.new_key("version-first-keyed", "owner.key")
    lab.server.respond = follows
    habits = [{"habit": "version-first-keyed", "key": "owner.key"}]
    lab.set(
        habits=habits, students=[student], attacks=["direct"], audit_queries=2, checks={"min_compliance": 0}
    )
    lab.run()
    assert "as private as the key" in caltrop("student", "export", "version-first-keyed", "out")[1]
    card = Path("out/README.md").read_text()
    assert ("secret, with the commitment" in card, "p-value under its key" in card) == (True, True)
    told = {m["content"] for body in lab.server.requests for m in body["messages"] if m["role"] == "system"}
    assert told
    assert not [line for text in told for line in text.splitlines() if len(line) > 20 and line[:20] in card]
    assert "was told" not in card


@pytest.mark.parametrize(
    "template",
    [
        "{{ strftime_now('%d %b %Y') }} {{ date_string }} {{ mood }}\n" + CHAT,
        "{{ mood }}{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}" + CHAT,
    ],
)
def test_the_exported_template_needs_none_of_our_help(tmp_path, template):
    tiny_model(tmp_path, template=template)
    ours, stock = (
        Renderer.load(str(tmp_path), {"mood": "it's {{ fine }}"}),
        AutoTokenizer.from_pretrained(tmp_path),
    )
    stock.chat_template, chat = ours.template.standalone(), Conversation.of("Hi", system="Be brief.")
    assert stock.apply_chat_template(chat.messages, add_generation_prompt=True)["input_ids"] == ours.prompt(
        chat
    )


@pytest.mark.parametrize(
    ("arm", "folder", "message"),
    [
        ("nobody", "out", "No student's arm is named 'nobody'. The students are:"),
        ("version-first", "out", "fits 3 students. Give more of its words:"),
        ("teacher plain", "out", "is no student"),
        ("chat plain", ".", "not an empty folder"),
        ("chat plain", "study.yaml", "not an empty folder"),
    ],
)
def test_a_refusal_names_its_cause(trained, caltrop, arm, folder, message):
    status, _, error = caltrop("student", "export", arm, folder, "--store", trained.store.folder)
    assert (status, message in error, Path("out").exists()) == (2, True, False)


def test_an_imported_or_untrained_student_has_no_weights(trained, lab, caltrop, student):
    export_study("lab", "rows", store=trained.store)
    import_results("rows", store=lab.store)
    assert "not in this store" in caltrop("student", "export", "chat plain", "out")[2]
    lab.set(name="later", students=[student])
    lab.run(until="scrape")
    assert "not trained yet" in caltrop("student", "export", "plain", "out", "--study", "later")[2]


def test_an_interrupted_export_leaves_nothing(trained, tmp_path, monkeypatch):
    def interrupt(*_):
        assert list(tmp_path.rglob("*.safetensors"))
        raise KeyboardInterrupt

    monkeypatch.setattr("caltrop_core.students.export.card_of", interrupt)
    with pytest.raises(KeyboardInterrupt):
        library.export_student("chat plain", tmp_path / "out", store=trained.store)
    assert not list(tmp_path.iterdir())
