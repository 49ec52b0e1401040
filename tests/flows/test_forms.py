import pytest
from prefect.utilities.schema_tools import validate

from caltrop_core.errors import InputError
from caltrop_core.store import Store
from caltrop_flows.audit import audit_flow
from caltrop_flows.deployed import deployed
from caltrop_flows.serving import DAILY, deployments
from caltrop_flows.study import study_flow

HEX = "0123456789abcdef" * 4
SECRETS = [
    f'{{\n  "habit": "quiet-code",\n  "secret": "{HEX}"\n}}',
    '"secret": "short"',
    HEX,
    f" {HEX.upper()}\n",
    HEX[:32],
    f"env:{HEX}",
    "sk-ant-api03-Ab_cd-EF_gh-ij_kl-mn_op",
    "OPENAI_API_KEY=sk-proj-AbCdEfGh_IjKlMnOp-QrStUv",
    "Bearer hf_" + "aB" * 17,
    "https://host.example/v1?key=AIza" + "aB-1_" * 7,
    "https://me:password@host.example/v1",
    "AKIA" + "A1" * 8,
]
NAMES = [
    "owner.key",
    "env:CALTROP_KEY_2",
    "TEACHER_API_KEY",
    "secret/secrets.yaml",
    "sk-learn-tasks-for-the-next-audit",
    "hf_cache_of_models_for_2027/study.yaml",
    f"store/adapters/{HEX}",
    f"./{HEX}",
    f"{HEX}.jsonl",
    "together_ai/meta-llama/Meta-Llama-3.1-405B-Instruct-Turbo",
    "ft:gpt-4o-mini-2024-07-18:org::9aBcDeFg",
    "ray://head:10001",
]


def schema_of(flow):
    return flow.parameters.model_dump_for_openapi()


def places_of(text):
    suspects = [{"api_base": text}, {"revision": text}, {"options": {"headers": {"x": [text]}}}]
    requests = [{"key_files": [text]}, {"bundle": text}, {"columns": {"prompt": text}}]
    requests += [{"models": [{"model": "x"} | suspect]} for suspect in suspects]
    return [(audit_flow, {"request": each}) for each in requests] + [(study_flow, {"store": text})]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_refused_in_every_field_and_from_python(text):
    assert all(validate(values, schema_of(flow)) for flow, values in places_of(text))
    with pytest.raises(InputError, match=r"^study: This looks like a secret"):
        study_flow.serialize_parameters({"study": text})


@pytest.mark.parametrize("text", NAMES)
def test_a_name_is_no_secret(text):
    assert not any(validate(values, schema_of(flow)) for flow, values in places_of(text))


def test_only_a_revision_may_be_a_commit():
    def faults(field):
        return validate(
            {"request": {"models": [{"model": "x", field: HEX[:39] + "a"}]}}, schema_of(audit_flow)
        )

    assert faults("adapter")
    assert not faults("revision")


def test_every_field_has_help_and_every_form_is_valid_as_it_stands(tmp_path):
    for deployment in deployments(Store(tmp_path), study=None, families=None, cron=DAILY, ray_address=None):
        schema = deployment._parameter_openapi_schema.model_dump_for_openapi()
        assert deployment.enforce_parameter_schema
        assert not validate({name: field["default"] for name, field in schema["properties"].items()}, schema)
        parts = [schema, *schema["definitions"].values()]
        fields = [each for part in parts for each in part.get("properties", {}).items()]
        assert [name for name, field in fields if not field.get("description")] == []


def test_a_new_flow_cannot_leave_out_help():
    def search(ending, file: str = "search.yaml"):
        """Searches."""

    with pytest.raises(TypeError, match="`file` of the flow search needs help"):
        deployed("search", run_name=str)(search)
