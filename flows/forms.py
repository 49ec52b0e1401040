"""A deployment's form. Prefect's server checks a run against its schema before it stores anything."""

import re
from typing import Any

from pydantic import GetJsonSchemaHandler

_PREFIXED = (
    r"(?:sk|rk|hf|gsk|xai|pplx|r8|nvapi|fw|ghp)[-_](?=[\w-]*[A-Z\d])[\w-]{20,}|A[KS]IA\w{16}|AIza[\w-]{35}"
)
_RANDOM = r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]*[A-Za-z\d]{28}[\w-]*"
_SECRET = "|".join(
    [
        r"""secret\\?["']\s*:""",
        # A word by itself. Within a path, a hash is only a name.
        rf"(?<![\w./@-])(?:{_PREFIXED}|{_RANDOM})(?![\w./-])",
        r"\beyJ[\w-]+\.eyJ",
        r"://[^/@\s:]*:[^/@\s]+@",
    ]
)
# A model's revision may be a commit's hash, which looks as random as a secret.
_BY_FIELD = {"revision": rf"^(?![\da-f]{{40}}$)[\s\S]*?(?:{_SECRET})"}
REFUSAL = "This looks like a secret. Name its file or its variable instead."
# How far a provider's free-form options are searched.
_LEVELS = 3


def _refusal(field: str) -> dict[str, Any]:
    # The server's message quotes the schema that failed, so that one holds only the advice.
    is_secret = {"type": "string", "pattern": _BY_FIELD.get(field, _SECRET)}
    return {"if": is_secret, "then": {"not": {"title": REFUSAL}}}


def _of_any_value(levels: int) -> dict[str, Any]:
    within = _of_any_value(levels - 1) if levels else {}
    return _refusal("") | {"items": within, "additionalProperties": within}


class NoSecret:
    """Annotates a parameter, whose schema then refuses a secret in each of its texts."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        def guard(schema: dict[str, Any], field: str) -> None:
            forms = [handler.resolve_ref_schema(form) for form in schema.get("anyOf", [schema])]
            for form in forms:
                if form.get("type") == "string" and "enum" not in form:
                    # Beside `anyOf`, since the server does not say why each of its forms failed.
                    schema.update(_refusal(field))
                if "items" in form:
                    guard(form["items"], field)
                if form.get("additionalProperties", False) is not False:
                    form["additionalProperties"] = _of_any_value(_LEVELS)
                for name, each in form.get("properties", {}).items():
                    guard(each, name)

        guard(schema := handler(core), "")
        return schema


def holds_secret(value: object, field: str = "") -> bool:
    if isinstance(value, dict):
        return any(holds_secret(each, name) for name, each in value.items())
    if isinstance(value, list):
        return any(holds_secret(each, field) for each in value)
    return isinstance(value, str) and bool(re.search(_BY_FIELD.get(field, _SECRET), value))
