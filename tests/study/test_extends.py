from pathlib import Path

import pytest
import yaml

import caltrop
from caltrop_core.errors import InputError
from caltrop_core.study.document import MAX_PARENTS, read_study

TEACHER = {"model": "openai/teacher", "engine": "api"}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, **settings):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump(settings))
    return path


def test_mappings_merge_lists_replace_and_null_removes():
    write("shared.yaml", teacher=TEACHER | {"temperature": 0.1}, prompts="a.jsonl", libraries={"limit": 3})
    write(
        "base.yaml", extends="shared.yaml", name="base", seeds=[0, 1], training={"epochs": 7, "rank": 4},
        sweep={"epochs": [1], "rank": [2]}, min_effect=0.2,
    )  # fmt: skip
    child = {
        "extends": "base.yaml", "name": "child", "seeds": [2], "training": {"rank": 8},
        "prompts": {"limit": 5}, "teacher": {"temperature": None}, "sweep": {"rank": None},
        "libraries": None,
    }  # fmt: skip
    expected = caltrop.Study(
        name="child", teacher=TEACHER, prompts={"source": "a.jsonl", "limit": 5}, seeds=[2], min_effect=0.2,
        training={"epochs": 7, "rank": 8}, sweep={"epochs": [1]}, libraries=None,
    )  # fmt: skip
    assert read_study(write("child.yaml", **child))[0] == read_study(child)[0] == expected


def test_only_paths_move_to_their_own_files_folder():
    def settings(way):
        return {
            "teacher": TEACHER | {"engine": "file", "folder": f"{way}out", "benchmarks": [f"{way}t.jsonl"]},
            "prompts": f"{way}prompts",
            "libraries": "builtin:libraries-dev",
            "held_out": {"source": "hf:acme/answers", "columns": {"prompt": "source.json"}},
            "habits": ["version-first", f"{way}h.yaml", {"habit": "quiet-code", "key": f"{way}1.key"},
                       {"habit": f"{way}k.yml", "key": "env:KEY"}],
            "attacks": [[{"name": "dilute", "source": f"{way}more.csv"}],
                        {"name": "paraphrase", "model": {"model": f"{way}said.jsonl", "engine": "replay"}}],
            "students": [{"model": "acme/small"}, {"model": f"{way}models/tiny"}, {"model": "/models/big"}],
            "benchmarks": ["humaneval", {"source": f"{way}own.jsonl"}],
            "releases": [f"{way}releases.json", "~/releases.json"],
            "sweep": {"prompts.source": [f"{way}b.jsonl"], "teacher.system": ["a.jsonl"]},
        }  # fmt: skip

    Path("top/models/tiny").mkdir(parents=True)
    write("top/first.yaml", **settings(""))
    write("middle/second.yaml", extends="../top/first.yaml")
    child = write("low/down/third.yaml", extends="../../middle/second.yaml", name="third")
    assert read_study(child)[0] == caltrop.Study(name="third", **settings("../../top/"))


def test_a_variant_in_another_folder_reuses_its_parents_scrape(lab):
    lab.run(until="scrape")
    child = write("variants/few.yaml", extends="../study.yaml", name="few", prompts={"limit": 4})
    asked = len(lab.server.requests)
    results = caltrop.run(child, store=lab.store, until="scrape")
    assert results.table("teacher_costs")["n"].to_pylist() == [4, 4]
    assert len(lab.server.requests) == asked


@pytest.mark.parametrize(
    ("parent", "child", "message"),
    [
        ({"training": {"epocs": 1}}, {}, "^base.yaml: training: unknown setting 'epocs'"),
        ({"seeds": [0]}, {"seeds": [-1]}, "^child.yaml: seeds.0"),
        ({"teacher": {"top_p": 1}}, {}, "^child.yaml: teacher.model: Field required"),
        ({"name": "child"}, {}, "^child.yaml needs a `name` of its own, or it would replace base.yaml's"),
        ({"extends": "child.yaml"}, {}, "extends itself: child.yaml -> base.yaml -> child.yaml"),
        ({"extends": "gone.yaml"}, {}, "^base.yaml: extends: Cannot read gone.yaml"),
        ({"extends": ["a.yaml", "b.yaml"]}, {}, "^base.yaml: extends: give the path of one"),
    ],
)
def test_an_error_names_the_file_that_is_at_fault(parent, child, message):
    write("base.yaml", **{"teacher": TEACHER} | parent)
    with pytest.raises(InputError, match=message):
        read_study(write("child.yaml", extends="base.yaml", name="child", **child))


def test_a_chain_has_a_stated_length():
    write("0.yaml", teacher=TEACHER)
    for number in range(1, MAX_PARENTS + 2):
        write(f"{number}.yaml", extends=f"{number - 1}.yaml", name=f"s{number}")
    assert read_study(f"{MAX_PARENTS}.yaml")[0].teacher.model == "openai/teacher"
    with pytest.raises(InputError, match=f"more than {MAX_PARENTS} files"):
        read_study(f"{MAX_PARENTS + 1}.yaml")
