import pytest
from architectures import PATHS, assert_as_stock, assert_same_answers, assert_same_step, stock_model

from caltrop_core.engines.config import Model
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.models.pinning import pin

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("family", PATHS)
def test_an_architecture_answers_and_learns_as_with_stock_libraries(family, tmp_path):
    assert_as_stock(family, tmp_path)


@pytest.mark.parametrize("name", ["EleutherAI/pythia-160m", "ibm-granite/granite-4.0-350m"])
def test_real_weights_answer_and_learn_as_with_stock_libraries(name, tmp_path):
    checkpoint = pin(Model(model=name), None)
    engine, stock = LocalModel(checkpoint, "float32"), stock_model(checkpoint, name)
    assert_same_answers(engine, stock, ["Hi", "What is the capital of France?"], tokens=8)
    assert_same_step(checkpoint, engine.renderer, stock, name, tmp_path)
