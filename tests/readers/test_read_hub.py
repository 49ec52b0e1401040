import json

import pytest

from caltrop_core.errors import InputError
from caltrop_core.readers import read_prompts

CARD = """---
configs:
- config_name: main
  default: true
  data_files:
  - {split: train, path: a.jsonl}
  - {split: test, path: b.jsonl}
- config_name: small
  data_files:
  - {split: validation, path: c.jsonl}
---
"""


@pytest.fixture(autouse=True)
def offline_repository(tmp_path, monkeypatch):
    """`datasets` loads a folder named like a repository just as it loads the repository."""
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", True)
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "owner" / "name"
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(CARD)
    for name in "abc":
        (folder / f"{name}.jsonl").write_text(json.dumps({"messages": [{"role": "user", "content": name}]}))
    return datasets


@pytest.mark.parametrize(
    ("ending", "text"), [("", "a"), ("::test", "b"), (":main:test", "b"), (":small", "c")]
)
def test_config_and_split_choose_the_rows(ending, text, offline_repository):
    assert [prompt.text for prompt in read_prompts(f"hf:owner/name{ending}").rows] == [text]
    assert not offline_repository.config.HF_UPDATE_DOWNLOAD_COUNTS


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("hf:owner/name::dev", "no split 'dev'.*train, test"),
        ("hf:owner/name:large", "cannot load it.*main"),
        ("hf:owner/absent", "cannot load it"),
        ("hf:json", "write it as hf:OWNER/NAME"),
    ],
)
def test_a_wrong_name_is_refused_with_the_choices(source, message):
    with pytest.raises(InputError, match=message):
        read_prompts(source)
