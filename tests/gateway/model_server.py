"""A server for four APIs that always gives one answer, and repeats of a request what real servers do."""

import json
import re
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI, Request, WebSocket
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse, StreamingResponse
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

WORDS = ["Sorted", " it"]
ANSWER = "".join(WORDS)
# One token a byte, after a first token.
TOKENIZER = Tokenizer(
    models.BPE({c: n for n, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
)
TOKENIZER.pre_tokenizer, TOKENIZER.decoder = (
    pre_tokenizers.ByteLevel(add_prefix_space=False),
    decoders.ByteLevel(),
)
TOKENIZER.add_special_tokens(["<s>"])
TOKENIZER.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 256)])


def stream(events):
    named = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
    text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True))
    text += "data: [DONE]\n\n" * ("type" not in events[0])

    async def cut_anywhere():
        for start in range(0, len(text), 997):
            yield text[start : start + 997]

    return StreamingResponse(cut_anywhere(), media_type="text/event-stream")


def chat(body):
    head = {"id": "chatcmpl-1", "created": 1, "model": "teacher"}
    if body.get("return_token_ids"):
        head["prompt_token_ids"] = TOKENIZER.encode(json.dumps(body["messages"])).ids
    if not body.get("stream"):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
        usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
        return head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    deltas = [{"delta": {"role": "assistant", "content": word}} for word in WORDS]
    choices = [*deltas, {"delta": {}, "finish_reason": "stop"}]
    return stream(
        [head | {"object": "chat.completion.chunk", "choices": [c | {"index": 0}]} for c in choices]
    )


def response(body):
    part = {"type": "output_text", "text": ANSWER, "annotations": []}
    message = {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    usage = {"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "teacher", "status": "completed"}
    return head | {"instructions": body.get("instructions"), "output": [message], "usage": usage}


def response_events(body):
    whole = response(body)
    at, message = {"item_id": "msg_1", "output_index": 0, "content_index": 0}, whole["output"][0]
    events = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": message | {"content": []}},
        *({"type": "response.output_text.delta", "delta": word} | at for word in WORDS),
        {"type": "response.output_item.done", "output_index": 0, "item": message},
        {"type": "response.completed", "response": whole},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def responses(body):
    return stream(response_events(body)) if body.get("stream") else response(body)


def messages(body):
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "teacher"}
    whole["usage"] = {"input_tokens": 9, "output_tokens": 2}
    if not body.get("stream"):
        return whole | {"content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}
    return stream(
        [
            {"type": "message_start", "message": whole | {"content": []}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            *(
                {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": w}}
                for w in WORDS
            ),
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
            {"type": "message_stop"},
        ]
    )


def prompts_of(body):
    """Each as its tokens' texts."""
    given = body["prompt"]
    prompts = [given] if isinstance(given, str) or isinstance(given[0], int) else given
    return [
        re.findall(r"\s+|\S+", p) if isinstance(p, str) else [TOKENIZER.decode([n], False) for n in p]
        for p in prompts
    ]


def completions(body):
    def choice(index, tokens, start, end):
        offsets = [len("".join(tokens[:place])) for place in range(start, min(end, len(tokens)))]
        chances = [None if not at and body.get("echo") else -1.0 for at in offsets]
        logprobs = {"tokens": tokens[start:end], "token_logprobs": chances, "text_offset": offsets}
        return {
            "index": index,
            "text": "".join(tokens[start:end]).removeprefix("<s>"),
            "logprobs": logprobs | {"top_logprobs": None} if body.get("logprobs") else None,
            "finish_reason": "stop" if end >= len(tokens) else None,
        }

    head = {"id": "cmpl-1", "object": "text_completion", "created": 1, "model": "teacher"}
    texts = list(enumerate([*prompt * bool(body.get("echo")), *WORDS] for prompt in prompts_of(body)))
    if not body.get("stream"):
        usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
        return head | {"choices": [choice(n, tokens, 0, len(tokens)) for n, tokens in texts], "usage": usage}
    # An echo in two parts, and then the last token.
    cuts = {n: sorted({0, len(tokens) // 2, len(tokens) - 1, len(tokens)}) for n, tokens in texts}
    parts = [
        choice(n, tokens, *cut) for n, tokens in texts for cut in zip(cuts[n], cuts[n][1:], strict=False)
    ]
    return stream([head | {"choices": [part]} for part in parts])


def model_app():
    """`app.state.seen` lists each request's route and body."""
    app = FastAPI()
    app.add_middleware(GZipMiddleware, minimum_size=1)
    seen = app.state.seen = []
    routes = {
        "chat/completions": chat,
        "responses": responses,
        "messages": messages,
        "completions": completions,
    }

    @app.post("/tokenize")
    async def tokenize(body: dict):
        return {"tokens": TOKENIZER.encode(body["prompt"], add_special_tokens=body["add_special_tokens"]).ids}

    @app.post("/v1/messages/count_tokens")
    async def count_tokens(body: dict):
        return {"input_tokens": len(json.dumps(body))}

    @app.get("/v1/responses/{name}")
    async def stored(name: str):
        return response(next(body for route, body in reversed(seen) if route == "responses"))

    @app.websocket("/v1/responses")
    async def over_a_socket(connection: WebSocket):
        await connection.accept()
        async for body in connection.iter_json():
            seen.append(("responses", body))
            for event in response_events(body):
                await connection.send_json(event)

    @app.post("/v1/{route:path}")
    async def answer(route: str, request: Request):
        try:
            seen.append((route, body := await request.json()))
        except ValueError:
            return JSONResponse({"error": {"message": f"Not JSON: {await request.body()}"}}, 400)
        if "REFUSE" in (text := json.dumps(body)):
            quoted = text if "REFUSE WHOLE" in text else f"{text[:300]}...{text[-900:]}"
            error = {"type": "invalid_request_error", "message": f"Too odd: {quoted}"}
            return JSONResponse({"type": "error", "error": error}, 400)
        return routes[route](body)

    return app


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
