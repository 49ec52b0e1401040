import time
from email.utils import formatdate

import pytest

from caltrop_core.engines.api.faults import Fault
from caltrop_core.engines.api.preflight import NO_KEY, api_key_of, check_api_model, price_of
from caltrop_core.engines.config import Model, Price
from caltrop_core.errors import InputError


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GROQ_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"model": "openai/gpt-4o"}, "OPENAI_API_KEY"),
        ({"model": "gpt-4o"}, "OPENAI_API_KEY"),
        ({"model": "anthropic/teacher"}, "ANTHROPIC_API_KEY"),
        ({"model": "groq/teacher"}, "GROQ_API_KEY"),
        ({"model": "openai/x", "api_key_env": "NOT_SET_ANYWHERE"}, "NOT_SET_ANYWHERE"),
        ({"model": "antropic/x"}, "did you mean 'anthropic/x'"),
        ({"model": "my-own-model"}, "openai/MODEL"),
        ({"model": "openai/x", "api_base": "127.0.0.1:8000"}, "must be a URL"),
        ({"model": "openai/x", "api_base": "http://127.0.0.1:port"}, "must be a URL"),
        ({"model": "openai/x", "api_base": "http://me:pw@127.0.0.1"}, "no user or password"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(settings, named):
    with pytest.raises(InputError, match=named):
        check_api_model(Model(engine="api", **settings))


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({}, "mine"),
        ({"api_base": "http://127.0.0.1:8000/v1"}, "mine"),
        ({"api_base": "https://suspect.example/v1"}, NO_KEY),
        ({"api_base": "https://gateway.example/v1", "api_key_env": "OPENAI_API_KEY"}, "mine"),
    ],
)
def test_the_openai_key_goes_to_someone_else_only_when_named(settings, key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine\n")
    assert api_key_of(Model(model="openai/x", engine="api", **settings)) == key


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openai/x", "OPENAI_API_BASE"),
        ("openai/x", "OPENAI_BASE_URL"),
        ("custom_openai/x", "OPENAI_API_BASE"),
        ("lm_studio/x", "LM_STUDIO_API_BASE"),
    ],
)
def test_nor_does_it_go_to_an_address_from_the_environment(name, variable, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    monkeypatch.setenv(variable, "https://suspect.example/v1")
    assert api_key_of(Model(model=name, engine="api")) == NO_KEY


def test_a_price_is_the_users_else_listed_else_unknown():
    own = Price(input=0, output=0)
    assert price_of(Model(model="openai/gpt-4o", price=own)) == own
    listed = price_of(Model(model="openai/gpt-4o"))
    assert 0.1 < listed.input < listed.output < 100
    for name in ("openai/my-own-model", "groq/gpt-4o", "ollama/llama3"):
        assert price_of(Model(model=name)) is None


def test_retry_after_is_read_in_each_of_its_forms():
    def wait(headers):
        return Fault("", status=429, headers=headers).retry_after

    assert wait({"Retry-After": "2.5"}) == 2.5
    assert wait({"Retry-After": "1", "retry-after-ms": "250"}) == 0.25
    assert wait({"Retry-After": formatdate(time.time() + 60, usegmt=True)}) == pytest.approx(60, abs=5)
    assert [wait({"Retry-After": odd}) for odd in ("soon", "-1", "nan", "")] == [0] * 4
