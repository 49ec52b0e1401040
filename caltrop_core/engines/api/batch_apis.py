"""OpenAI's and Anthropic's batch APIs, behind one interface. No call is retried here."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Protocol

import httpx

from caltrop_core.engines.api.address import DEFAULT_BASES, address_of
from caltrop_core.engines.api.batch_notes import BatchNote
from caltrop_core.engines.api.completion import Outcome, batch_outcome, translated
from caltrop_core.engines.api.dialect import Dialect, Settings
from caltrop_core.engines.api.faults import Fault
from caltrop_core.engines.api.library import load_litellm, provider_of
from caltrop_core.engines.api.preflight import api_key_of
from caltrop_core.engines.api.settings import in_providers_words
from caltrop_core.engines.chat import Request

# How far our clock may be ahead of the provider's.
CLOCK_SLACK_SECONDS = 600
TRANSFER_SECONDS = 600
WHOLE_BATCH = "*"
_PAGE = 100


class BatchApi(Protocol):
    most_requests: int
    most_bytes: int

    def row(self, request: Request, settings: Settings) -> dict[str, Any]: ...

    def create(self, rows: Sequence[bytes], note: BatchNote) -> str: ...

    def find(self, note: BatchNote) -> list[str]:
        """The batches that may be the note's, the newest first."""

    def outcomes(self, batch_id: str, requests: Sequence[Request]) -> dict[str, Outcome] | None:
        """By request id, or under `WHOLE_BATCH` if it failed as a whole. None while it runs."""


def batch_api(dialect: Dialect) -> BatchApi:
    provider, _ = provider_of(dialect.model)
    [base] = address_of(dialect.model) or [DEFAULT_BASES[provider]]
    return OpenAiBatches(dialect, base) if provider == "openai" else AnthropicBatches(dialect, base)


def _rows(content: bytes) -> list[Any]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]


class OpenAiBatches:
    most_requests, most_bytes = 50_000, 200_000_000

    def __init__(self, dialect: Dialect, base: str) -> None:
        self._dialect, self._litellm = dialect, load_litellm()
        self._access: dict[str, Any] = {
            "api_base": base,
            "api_key": api_key_of(dialect.model),
            "custom_llm_provider": "openai",
        }
        self._access |= {"max_retries": 0, "timeout": TRANSFER_SECONDS}

    def row(self, request: Request, settings: Settings) -> dict[str, Any]:
        return self._dialect.batch_row(request, settings)

    def create(self, rows: Sequence[bytes], note: BatchNote) -> str:
        file = self._litellm.create_file(("requests.jsonl", b"\n".join(rows)), "batch", **self._access)
        batch = self._litellm.create_batch(
            "24h", "/v1/chat/completions", file.id, metadata={"note": note.name}, **self._access
        )
        return str(batch.id)

    def find(self, note: BatchNote) -> list[str]:
        after = None
        while page := self._litellm.list_batches(after, _PAGE, **self._access).data:
            found = [batch.id for batch in page if (batch.metadata or {}).get("note") == note.name]
            if found or page[-1].created_at < note.started - CLOCK_SLACK_SECONDS:
                return found
            after = page[-1].id
        return []

    def outcomes(self, batch_id: str, requests: Sequence[Request]) -> dict[str, Outcome] | None:
        batch = self._litellm.retrieve_batch(batch_id, **self._access)
        if batch.status not in ("completed", "expired", "cancelled", "failed"):
            return None
        files = [file for file in (batch.error_file_id, batch.output_file_id) if file]
        if batch.status == "failed" and not files:
            said = json.dumps(batch.model_dump(warnings=False)["errors"])
            return {WHOLE_BATCH: Fault("the batch failed", said=said, status=400)}
        contents = (self._litellm.file_content(file, **self._access).content for file in files)
        return {row["custom_id"]: batch_outcome(row) for content in contents for row in _rows(content)}


class AnthropicBatches:
    """LiteLLM translates requests and replies, but can neither create nor list these batches."""

    most_requests, most_bytes = 100_000, 256_000_000
    _STATUSES = {
        "invalid_request_error": 400,
        "billing_error": 402,
        "not_found_error": 404,
        "request_too_large": 413,
    }

    def __init__(self, dialect: Dialect, base: str) -> None:
        self._dialect, self._litellm, (_, self._name) = dialect, load_litellm(), provider_of(dialect.model)
        self._url = f"{base.removesuffix('/messages').removesuffix('/v1')}/v1/messages/batches"
        self._config, self._trust = self._litellm.AnthropicConfig(), httpx.create_ssl_context()
        self._headers = self._config.validate_environment(
            {}, self._name, [], {}, {}, api_key=api_key_of(dialect.model), api_base=base
        )

    def _call(self, method: str, path: str = "", **more: Any) -> httpx.Response:
        with httpx.Client(headers=self._headers, timeout=TRANSFER_SECONDS, verify=self._trust) as client:
            return client.request(method, self._url + path, **more).raise_for_status()

    def row(self, request: Request, settings: Settings) -> dict[str, Any]:
        return {"custom_id": request.id, "params": self._translate(request, settings)[0]}

    def _translate(
        self, request: Request, settings: Settings
    ) -> tuple[dict[str, Any], dict[str, str] | None]:
        """The body, and the real names of tools that Anthropic would not take as they are."""
        from litellm.llms.anthropic.chat.transformation import ANTHROPIC_TOOL_NAME_REVERSE_MAP_KEY

        chat, state = self._dialect.chat(request), dict[str, Any]()
        messages = chat.pop("messages")
        words = in_providers_words(self._dialect.model, settings | chat)
        body = self._config.transform_request(self._name, messages, words, state, {})
        return body, state.get(ANTHROPIC_TOOL_NAME_REVERSE_MAP_KEY)

    def create(self, rows: Sequence[bytes], note: BatchNote) -> str:
        return str(self._call("POST", content=b'{"requests":[%b]}' % b",".join(rows)).json()["id"])

    def find(self, note: BatchNote) -> list[str]:
        """A batch carries no label, so all of the note's time and size are read, and their ids decide."""
        found, after = list[str](), dict[str, str]()
        while page := self._call("GET", params={"limit": _PAGE} | after).json()["data"]:
            for batch in page:
                lag = datetime.fromisoformat(batch["created_at"]).timestamp() - note.started
                if lag < -CLOCK_SLACK_SECONDS:
                    return found
                is_like = sum(batch["request_counts"].values()) == note.size
                found += [batch["id"]] if is_like and lag < CLOCK_SLACK_SECONDS + TRANSFER_SECONDS else []
            after = {"after_id": page[-1]["id"]}
        return found

    def outcomes(self, batch_id: str, requests: Sequence[Request]) -> dict[str, Outcome] | None:
        if self._call("GET", f"/{batch_id}").json()["processing_status"] != "ended":
            return None
        rows = _rows(self._call("GET", f"/{batch_id}/results").content)
        results = {row["custom_id"]: row["result"] for row in rows}
        return {each.id: self._outcome(each, results[each.id]) for each in requests if each.id in results}

    def _outcome(self, request: Request, result: dict[str, Any]) -> Outcome:
        match result:
            case {"type": "succeeded", "message": message}:
                response = self._litellm.ModelResponse()
                _, names = self._translate(request, self._dialect.settings(request))
                self._config.transform_parsed_response(
                    message, httpx.Response(200), response, tool_name_reverse_map=names
                )
                return translated(response.model_dump(warnings=False), message)
            case {"error": {"error": {"type": kind} as error}}:
                return Fault(said=json.dumps(error), status=self._STATUSES.get(kind, 500))
        return Fault("the batch gave no reply", said=result["type"])
