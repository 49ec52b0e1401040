"""Each hand-written path of the local engine and of training against the public way, by CPU time.

`python -m benchmarks.paths [slots] [int8] [packing]`, on SmolLM2-135M. `int8` needs `torchao` installed.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from benchmarks.harness import report
from benchmarks.workloads import scrape_chats, smol, solved_problems
from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Request, Sampling
from caltrop_flows.ray_session import WORKER_ENVIRONMENT

ROWS, TOKENS = 48, 64


def compare(name: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any], **details: Any) -> None:
    def seconds(work: Callable[[], Any]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    own, other = zip(*[(seconds(ours), seconds(theirs)) for _ in range(2)], strict=True)
    report(name, peer, min(own), min(other), **details)


def scrape(engine: Any, rows: int = ROWS, tokens: int = TOKENS) -> None:
    requests = [Request(str(n), Conversation(chat)) for n, chat in enumerate(scrape_chats(rows))]
    engine.generate(requests, Sampling(tokens), lambda _: None)


def slots() -> None:
    from caltrop_core.engines.local.model import LocalModel
    from caltrop_core.models.loading import native_precision

    ours, stock = (LocalModel(smol("135M"), native_precision()) for _ in range(2))
    stock.model.set_attn_implementation("sdpa")
    compare("slots", "transformers.generate, in rounds", lambda: scrape(ours), lambda: scrape(stock))


def int8() -> None:
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

    from caltrop_core.engines.local import agreement
    from caltrop_core.engines.local.model import LocalModel

    ours = LocalModel(smol("135M"), "int8")
    with patch("caltrop_core.engines.local.model.prepack"):
        peer = LocalModel(ours.checkpoint, "float32")
    exact = agreement.predictions(peer.model, peer.renderer)
    quantize_(peer.model, Int8DynamicActivationInt8WeightConfig(set_inductor_config=False))
    found = agreement.compare(exact, agreement.predictions(peer.model, peer.renderer))
    divergences = {"divergence": ours.agreement.divergence, "peer_divergence": found.divergence}
    compare("int8", "torchao", lambda: scrape(ours, 32, 24), lambda: scrape(peer, 32, 24), **divergences)


def packing() -> None:
    from datasets import Dataset
    from peft import LoraConfig, get_peft_model
    from trl import SFTConfig

    from caltrop_core.models.fused_lora import fuse_lora
    from caltrop_core.models.loading import load_weights, native_precision
    from caltrop_core.models.renderer import Renderer
    from caltrop_core.training import packed, trainer
    from caltrop_core.training.examples import example

    renderer = Renderer.of(student := smol("135M"))
    rows, precision = [example(renderer, *row) for row in solved_problems()[:4]], native_precision()

    def step(kind: Any, attention: str, collator: Any, **settings: Any) -> Callable[[], None]:
        model = get_peft_model(
            load_weights(student, precision), LoraConfig(r=16, target_modules="all-linear")
        )
        model.set_attn_implementation(attention)
        if collator:
            fuse_lora(model)
        settings |= {"use_cpu": True, "bf16": precision != "float32", "max_length": None, "report_to": "none"}
        arguments = SFTConfig(tempfile.gettempdir(), gradient_checkpointing=False, **settings)
        made = kind(model, arguments, collator, Dataset.from_list(rows), processing_class=renderer.tokenizer)
        return lambda: made.compute_loss(model, made.data_collator(rows), num_items_in_batch=1).backward()

    ours = step(trainer._PackedTrainer, packed.ATTENTION, packed.pack)
    compare("packing", "TRL, padding-free", ours, step(trainer.SFTTrainer, "sdpa", None, padding_free=True))


if __name__ == "__main__":
    # The allocator reads its settings when a process starts.
    if not WORKER_ENVIRONMENT.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | WORKER_ENVIRONMENT)
    for name in sys.argv[1:] or ["slots", "packing"]:
        {"slots": slots, "int8": int8, "packing": packing}[name]()
