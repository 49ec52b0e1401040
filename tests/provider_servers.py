"""Servers on loopback that take requests and answer as five providers document it, batch APIs included."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chat_server import Handler

KEY = "s3cret-0123456789"
CACHED_TOKENS = 2


@dataclass
class Turn:
    """What the model wrote within its limit. A word is a token."""

    reasoning: str
    text: str
    call: dict | None
    is_cut: bool
    read: int

    @property
    def thought(self):
        return len(self.reasoning.split())

    @property
    def written(self):
        return self.thought + len(self.text.split())


class Rejected(Exception):
    """Its arguments are a status and a body."""


class Provider:
    """`respond` gets OpenAI's form of the messages. A prompt with FORBIDDEN in it is moderated."""

    variable, path = "", ""

    def __init__(self, respond, *, thinks=0, refuses=()):
        self.respond, self.thinks, self.refuses = respond, thinks, refuses
        # Every chat body received, and those that were paid for.
        self.bodies, self.paid = [], []
        # Raised for the next requests, one each.
        self.rejections = []
        self.lock = threading.RLock()

    def handle(self, method, path, query, data):
        return self.chat(json.loads(data))

    def chat(self, body):
        self.bodies.append(body)
        if self.rejections:
            raise self.rejections.pop(0)
        return self.answer(body)

    def require(self, condition, message):
        if not condition:
            raise self.error(400, message)

    def turn(self, body, messages, limit, tools):
        self.paid.append(body)
        thought, read = min(self.thinks, limit), sum(len(m["content"].split()) for m in messages)
        if tools and messages[-1]["role"] == "user" and thought < limit:
            return Turn("hmm " * thought, "", {"name": tools[0], "arguments": {"city": "Oslo"}}, False, read)
        words = re.findall(r"\s*\S+", self.respond({"messages": messages}))
        return Turn(
            "hmm " * thought, "".join(words[: limit - thought]), None, thought + len(words) > limit, read
        )


class Batching(Provider):
    """A batch ends when it has been asked about `polls` times. `fates` says how the next ones end."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.batches, self.fates, self.polls = {}, [], 1
        self.on_create = lambda: None

    def create(self, rows, **more):
        batch = {"id": f"batch_{len(self.batches)}", "created": time.time(), "rows": rows, "polls": 0} | more
        batch["fate"] = self.fates.pop(0) if self.fates else "completed"
        # An expired or cancelled batch has done its first half.
        done = {"completed": len(rows), "expired": len(rows) // 2, "cancelled": len(rows) // 2}.get(
            batch["fate"], 0
        )
        batch["results"] = [self.result(row, number < done) for number, row in enumerate(rows)][::-1]
        self.batches[batch["id"]] = batch
        self.on_create()
        return self.shown(batch)

    def poll(self, batch_id):
        if batch_id not in self.batches:
            raise self.error(404, "No such batch")
        self.batches[batch_id]["polls"] += 1
        return self.shown(self.batches[batch_id])

    def page(self, after):
        """Two to a page, the newest first."""
        ids = list(self.batches)[::-1]
        ids = ids[ids.index(after) + 1 if after else 0 :]
        return {
            "object": "list",
            "data": [self.shown(self.batches[i]) for i in ids[:2]],
            "has_more": len(ids) > 2,
        }


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def posted(store, table, *columns):
    """Rows that workers have put in the inbox. Reading them there spares a test the database."""
    found = store.files.read(store.files.parts()).get(table)
    return sorted(tuple(row[name] for name in columns) for row in found.to_pylist()) if found else []


class OpenAi(Batching):
    variable, path = "OPENAI_BASE_URL", "/v1"
    fields = frozenset({"role", "content", "tool_calls", "tool_call_id"})

    def error(self, status, message, code=None):
        return Rejected(
            status, {"error": {"message": message, "type": "invalid_request_error", "code": code}}
        )

    def moderated(self, prompt):
        raise self.error(400, "Invalid prompt: your prompt was flagged.", "invalid_prompt")

    def check(self, body):
        for name in set(self.refuses) & set(body):
            instead = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
            text = f"Unsupported parameter: '{name}' is not supported with this model.{instead}"
            raise self.error(400, text, "unsupported_parameter")

    def extras(self, turn):
        """For the message, and for the usage."""
        details = {"prompt_tokens_details": {"cached_tokens": CACHED_TOKENS}}
        return {}, details | {"completion_tokens_details": {"reasoning_tokens": turn.thought}}

    def answer(self, body):
        self.check(body)
        calls = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
        for message in body["messages"]:
            self.require(message.keys() <= self.fields, "A message has an unknown field.")
            self.require(message["role"] != "tool" or message["tool_call_id"] in calls, "No such call.")
        messages = [{"role": m["role"], "content": m.get("content") or ""} for m in body["messages"]]
        if "FORBIDDEN" in messages[-1]["content"]:
            self.moderated(messages[-1]["content"])
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        turn = self.turn(body, messages, body.get("max_tokens") or body["max_completion_tokens"], tools)
        said, counted = self.extras(turn)
        message = {"role": "assistant", "content": None if turn.call else turn.text, "refusal": None} | said
        if turn.call:
            function = turn.call | {"arguments": json.dumps(turn.call["arguments"])}
            message["tool_calls"] = [{"id": "call_9", "type": "function", "function": function}]
        reason = "length" if turn.is_cut else "tool_calls" if turn.call else "stop"
        usage = {"prompt_tokens": turn.read, "completion_tokens": turn.written}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": usage | {"total_tokens": turn.read + turn.written} | counted,
        }

    def handle(self, method, path, query, data):
        files = vars(self).setdefault("files", {})
        match method, *path.split("/")[2:]:
            case "POST", "files":
                files[name := f"file-{len(files)}"] = [
                    json.loads(row) for row in re.findall(rb"(?m)^\{.*\}", data)
                ]
                file = {"id": name, "object": "file", "bytes": len(data), "created_at": 1, "filename": "x"}
                return file | {"purpose": "batch", "status": "processed"}
            case "POST", "batches":
                asked = json.loads(data)
                return self.create(files[asked["input_file_id"]], asked=asked)
            case "GET", "batches":
                return self.page(query.get("after"))
            case "GET", "batches", batch_id:
                return self.poll(batch_id)
            case "GET", "files", name, "content":
                kind, batch_id = name.split("-")
                rows = self.batches[batch_id]["results"]
                return lines(
                    r for r in rows if ((r["response"] or {}).get("status_code") == 200) == (kind == "out")
                )
        return self.chat(json.loads(data))

    def result(self, row, is_done=True):
        assert (row["method"], row["url"]) == ("POST", "/v1/chat/completions")
        result = {"id": "batch_req_1", "custom_id": row["custom_id"], "response": None, "error": None}
        if not is_done:
            return result | {"error": {"code": "batch_expired", "message": "The completion window expired."}}
        try:
            status, body = 200, self.chat(row["body"])
        except Rejected as rejected:
            status, body = rejected.args
        return result | {"response": {"status_code": status, "request_id": "req_1", "body": body}}

    def shown(self, batch):
        shown = batch["asked"] | {"id": batch["id"], "object": "batch", "created_at": int(batch["created"])}
        if batch["polls"] < self.polls:
            return shown | {"status": "in_progress"}
        if isinstance(batch["fate"], tuple):
            code, message = batch["fate"]
            return shown | {"status": "failed", "errors": {"data": [{"code": code, "message": message}]}}
        files = {"output_file_id": f"out-{batch['id']}", "error_file_id": f"errors-{batch['id']}"}
        return shown | files | {"status": batch["fate"]}


class DeepSeek(OpenAi):
    variable, path = "DEEPSEEK_API_BASE", ""
    fields = OpenAi.fields | {"reasoning_content"}

    def moderated(self, prompt):
        raise self.error(400, "Content Exists Risk", "invalid_request_error")

    def check(self, body):
        super().check(body)
        for message in body["messages"]:
            has_reasoning = message.get("reasoning_content", "").strip() or not message.get("tool_calls")
            self.require(has_reasoning, "The reasoning_content must be passed back to the API.")

    def extras(self, turn):
        usage = {
            "prompt_cache_hit_tokens": CACHED_TOKENS,
            "prompt_cache_miss_tokens": turn.read - CACHED_TOKENS,
        }
        return {"reasoning_content": turn.reasoning or None}, usage


class OpenRouter(OpenAi):
    variable, path = "OPENROUTER_API_BASE", "/api/v1"
    fields = OpenAi.fields | {"reasoning"}

    def error(self, status, message, code=None, **metadata):
        return Rejected(status, {"error": {"code": status, "message": message, "metadata": metadata}})

    def moderated(self, prompt):
        raise self.error(403, "Forbidden", reasons=["violence"], flagged_input=prompt, provider_name="X")

    def extras(self, turn):
        said = {"reasoning_content": None, "reasoning": turn.reasoning or None}
        return said, {"prompt_tokens_details": {"cached_tokens": CACHED_TOKENS}}


def text_in(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Anthropic(Batching):
    variable = "ANTHROPIC_BASE_URL"

    def error(self, status, message):
        kind = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}.get(
            status, "api_error"
        )
        return Rejected(status, {"type": "error", "error": {"type": kind, "message": message}})

    def answer(self, body):
        known = {"model", "messages", "system", "max_tokens", "temperature", "top_p", "tools", "thinking"}
        self.require(body.keys() <= known, f"{body.keys() - known}: Extra inputs are not permitted")
        for name in set(self.refuses) & set(body):
            raise self.error(400, f"`{name}` is deprecated for this model.")
        self.require(
            not {"temperature", "top_p"} <= body.keys(),
            "`temperature` and `top_p` cannot both be specified for this model.",
        )
        self.require(
            "thinking" not in body or body.get("temperature", 1) == 1,
            "`temperature` may only be set to 1 when thinking is enabled.",
        )
        messages = [{"role": "system", "content": text_in(body["system"])}] if "system" in body else []
        calls = []
        for message in body["messages"]:
            self.require(
                message.keys() == {"role", "content"} and message["role"] in ("user", "assistant"),
                "Bad role.",
            )
            blocks = message["content"] if isinstance(message["content"], list) else []
            self.require(all(block.get("text", "x") for block in blocks), "Text blocks must be non-empty.")
            calls += [block["id"] for block in blocks if block["type"] == "tool_use"]
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            self.require(set(results) <= set(calls), "No such call.")
            messages.append(
                {"role": "tool" if results else message["role"], "content": text_in(message["content"])}
            )
        tools = [tool["name"] for tool in body.get("tools", ()) if tool["input_schema"]]
        self.require(all(re.fullmatch(r"[\w-]+", name) for name in tools), "Bad tool name.")
        turn = self.turn(body, messages, body["max_tokens"], tools)
        content = [{"type": "thinking", "thinking": turn.reasoning, "signature": "c2ln"}] * bool(turn.thought)
        content += [{"type": "text", "text": turn.text}] * bool(turn.text)
        if turn.call:
            content.append(
                {
                    "type": "tool_use",
                    "id": "toolu_9",
                    "name": turn.call["name"],
                    "input": turn.call["arguments"],
                }
            )
        reason = "max_tokens" if turn.is_cut else "tool_use" if turn.call else "end_turn"
        if "FORBIDDEN" in messages[-1]["content"]:
            content, reason = [], "refusal"
        usage = {"input_tokens": turn.read - CACHED_TOKENS, "cache_read_input_tokens": CACHED_TOKENS}
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
        }
        return message | {"stop_reason": reason, "usage": usage | {"output_tokens": turn.written}}

    def handle(self, method, path, query, data):
        match method, *path.split("/")[1:]:
            case "POST", "v1", "messages", "batches":
                return self.create(json.loads(data)["requests"])
            case "GET", "v1", "messages", "batches":
                return self.page(query.get("after_id"))
            case "GET", "v1", "messages", "batches", batch_id:
                return self.poll(batch_id)
            case "GET", "v1", "messages", "batches", batch_id, "results":
                return lines(self.batches[batch_id]["results"])
        return self.chat(json.loads(data))

    def result(self, row, is_done=True):
        try:
            result = (
                {"type": "succeeded", "message": self.chat(row["params"])} if is_done else {"type": "expired"}
            )
        except Rejected as rejected:
            result = {"type": "errored", "error": rejected.args[1]}
        return {"custom_id": row["custom_id"], "result": result}

    def shown(self, batch):
        return {
            "id": batch["id"],
            "type": "message_batch",
            "processing_status": "in_progress" if batch["polls"] < self.polls else "ended",
            "request_counts": {"processing": len(batch["rows"]), "succeeded": 0},
            "created_at": datetime.fromtimestamp(batch["created"], UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }


class Gemini(Provider):
    variable, path = "GEMINI_API_BASE", "/v1beta"

    def error(self, status, message, *details):
        return Rejected(status, {"error": {"code": status, "message": message, "details": details}})

    def answer(self, body):
        config = {name.replace("_", "").lower(): value for name, value in body["generationConfig"].items()}
        for name in set(self.refuses) & set(config):
            raise self.error(400, f"The field {name} is not supported by this model.")
        system = body.get("system_instruction") or body.get("systemInstruction")
        messages = [{"role": "system", "content": text_in(system["parts"])}] if system else []
        for content in body["contents"]:
            self.require(content.get("role", "user") in ("user", "model"), "Please use a valid role.")
            is_result = any(
                {"function_response", "functionResponse"} & part.keys() for part in content["parts"]
            )
            messages.append(
                {"role": "tool" if is_result else content["role"], "content": text_in(content["parts"])}
            )
        if "FORBIDDEN" in messages[-1]["content"]:
            usage = {"promptTokenCount": 5, "totalTokenCount": 5}
            return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
        tools = [
            f["name"] for tool in body.get("tools", ()) for functions in tool.values() for f in functions
        ]
        turn = self.turn(body, messages, config["maxoutputtokens"], tools)
        parts = [{"text": turn.text}] * bool(turn.text)
        parts += (
            [{"functionCall": {"name": turn.call["name"], "args": turn.call["arguments"]}}]
            if turn.call
            else []
        )
        content = {"role": "model"} | ({"parts": parts} if parts else {})
        return {
            "candidates": [
                {"content": content, "finishReason": "MAX_TOKENS" if turn.is_cut else "STOP", "index": 0}
            ],
            "usageMetadata": {
                "promptTokenCount": turn.read,
                "cachedContentTokenCount": CACHED_TOKENS,
                "candidatesTokenCount": turn.written - turn.thought,
                "thoughtsTokenCount": turn.thought,
                "totalTokenCount": turn.read + turn.written,
            },
        }


def tokens_in(text):
    """A space joins the word after it, as does a dot."""
    return re.findall(r"[ .]?\w+|\s+(?= \w)|\s+|\S", text)


def logprob_of(token):
    return -len(token) / 4


class Continuing(OpenAi):
    """Serves chat and Completions. `respond` gets the answer so far, and says how it goes on.

    `takes` lists what it honours. It refuses what is in `refuses`, and ignores the rest.
    """

    takes = ()

    def __init__(self, respond, *, takes=None, **settings):
        super().__init__(respond, **settings)
        self.takes = self.takes if takes is None else takes

    def handle(self, method, path, query, data):
        body = json.loads(data)
        if path.endswith("/chat/completions") != ("messages" in body) or (
            "prompt" in body and "text" not in self.takes
        ):
            self.bodies.append(body)
            raise self.error(404, "Not Found")
        return self.chat(body)

    def is_continued(self, body):
        last = body["messages"][-1]
        asked = {"prefill": True, "prefix": last.get("prefix"), "final": body.get("continue_final_message")}
        return last["role"] == "assistant" and any(asked.get(way) for way in self.takes)

    def answer(self, body):
        self.check(body)
        self.paid.append(body)
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        if "prompt" in body:
            prompt, begun, recited = body["prompt"], body["prompt"].rpartition("Assistant:\n")[2], ""
        else:
            prompt = "".join(f"<{m['role']}>{m['content']}" for m in body["messages"])
            begun = body["messages"][-1]["content"] if self.is_continued(body) else ""
            prompt += "" if begun else "<assistant>"
            recited = body["messages"][-1]["content"].partition("straight on from it.\n")[2]
        read = tokens_in(prompt)
        written = tokens_in(recited + self.respond(begun + recited))[:limit]
        usage = {"prompt_tokens": len(read), "completion_tokens": len(written)}
        reply = {"id": "cmpl-1", "created": 1, "model": body["model"]}
        reply["usage"] = usage | {"total_tokens": len(read) + len(written)}
        more, choice = (self.completed if "prompt" in body else self.chatted)(body, begun, read, written)
        return reply | more | {"choices": [{"index": 0, "finish_reason": "length"} | choice]}

    def chatted(self, body, begun, read, written):
        more, choice = {"object": "chat.completion"}, {}
        if body.get("logprobs") and "top" in self.takes:
            scored = lambda token, logprob: {"token": token, "logprob": logprob, "bytes": None}  # noqa: E731
            rivals = [scored(" acc", -1.5), scored(";", -3.0)]
            steps = [scored(t, -0.5) | {"top_logprobs": [scored(t, -0.5), *rivals]} for t in written]
            choice["logprobs"] = {"content": steps}
        if body.get("prompt_logprobs") is not None and "prompt_logprobs" in self.takes:
            places = [{"7": {"logprob": logprob_of(t), "rank": 3, "decoded_token": t}} for t in read]
            more["prompt_logprobs"] = [None, *places[1:]]
        content = begun * ("repeats" in self.takes) + "".join(written)
        return more, choice | {"message": {"role": "assistant", "content": content}}

    def scored(self, tokens):
        return {"tokens": tokens, "token_logprobs": [None, *map(logprob_of, tokens[1:])]}

    def completed(self, body, begun, read, written):
        shown = read * bool(body.get("echo") and "echo" in self.takes) + written
        logprobs = self.scored(shown) if body.get("logprobs") else None
        return {"object": "text_completion"}, {"text": "".join(shown), "logprobs": logprobs}


class Vllm(Continuing):
    variable = "HOSTED_VLLM_API_BASE"
    takes = ("final", "top", "prompt_logprobs", "text", "echo")


class Mistral(Continuing):
    variable, takes = "MISTRAL_AZURE_API_BASE", ("prefix", "repeats")


class Fireworks(Continuing):
    variable, takes = "FIREWORKS_API_BASE", ("text", "echo")


class Together(Continuing):
    """The prompt's log-probabilities come apart from the choices."""

    variable, takes = "TOGETHER_AI_API_BASE", ("text",)

    def completed(self, body, begun, read, written):
        more, choice = super().completed(body, begun, read, written)
        echoed = [{"text": body["prompt"], "logprobs": self.scored(read)}] if body.get("echo") else []
        return more | {"object": "text.completion", "prompt": echoed}, choice


PROVIDERS = {
    "openai": OpenAi,
    "anthropic": Anthropic,
    "gemini": Gemini,
    "deepseek": DeepSeek,
    "openrouter": OpenRouter,
}
# The same, as far as openings go, and further providers.
CONTINUING = {
    "hosted_vllm": Vllm,
    "mistral": Mistral,
    "fireworks_ai": Fireworks,
    "together_ai": Together,
    "anthropic": Anthropic,
    "openai": type("OpenAi", (Continuing,), {"takes": ("top",)}),
    "deepseek": type("DeepSeek", (Continuing,), {"variable": DeepSeek.variable, "takes": ("prefix",)}),
    "openrouter": type("OpenRouter", (Continuing,), {"variable": OpenRouter.variable, "takes": ("prefill",)}),
}


class _Handler(Handler):
    def do_POST(self):
        provider, url = self.server.provider, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if KEY not in f"{self.headers} {url.query}":
                raise provider.error(401, "The API key is not valid.")
            with provider.lock:
                status, body = 200, provider.handle(self.command, url.path, dict(parse_qsl(url.query)), data)
        except Rejected as rejected:
            status, body = rejected.args
        with suppress(ConnectionError):
            self.send(status, body if isinstance(body, str) else json.dumps(body), {})

    do_GET = do_POST


@contextmanager
def provider_server(name, monkeypatch, respond, *, among=PROVIDERS, **behaviour):
    """Points the provider's usual variables at it."""
    provider = among[name](respond, **behaviour)
    kind = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 256, "provider": provider})
    with kind(("127.0.0.1", 0), _Handler) as server:
        provider.url = f"http://127.0.0.1:{server.server_port}{provider.path}"
        monkeypatch.setenv(provider.variable, provider.url)
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            server.shutdown()
