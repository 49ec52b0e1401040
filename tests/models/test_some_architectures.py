"""A sample of the table in tests/cluster/test_architectures.py."""

import pytest
from architectures import assert_as_stock


@pytest.mark.parametrize("family", ["llama", "gpt2", "lfm2", "qwen3_moe", "gemma4", "mistral3", "mamba"])
def test_an_architecture_answers_and_learns_as_with_stock_libraries(family, tmp_path):
    assert_as_stock(family, tmp_path)
