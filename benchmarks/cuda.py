"""A scrape and LoRA on one GPU, against transformers and TRL in bfloat16 at the same batch size.

Only the model's configuration and tokenizer are read. Its weights are random, so replies run to their limit.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import SFTConfig, SFTTrainer

from benchmarks.harness import report, require
from benchmarks.workloads import scrape_chats, solved_problems
from caltrop_core.conversation import Conversation
from caltrop_core.engines.chat import Reply, Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.models.loading import free_memory, load_weights
from caltrop_core.models.pinning import pin
from caltrop_core.models.renderer import Renderer
from caltrop_core.training.config import Training
from caltrop_core.training.examples import example
from caltrop_core.training.trainer import train

PROMPTS, TOKENS = 512, 128


def seconds_of(work: Callable[[], object]) -> float:
    free_memory()
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def scrape(checkpoint: Checkpoint) -> None:
    engine, plain = LocalModel(checkpoint, "bfloat16"), load_weights(checkpoint, "bfloat16")
    requests = [
        Request(str(index), Conversation(chat), index) for index, chat in enumerate(scrape_chats(PROMPTS))
    ]
    prompts = [engine.renderer.prompt(request.conversation) for request in requests]
    batch = engine.renderer.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    batch, replies = batch.to("cuda"), list[Reply]()
    engine.generate(requests[:8], Sampling(2), lambda _: None)
    plain.generate(batch["input_ids"][:8], max_new_tokens=2)
    ours = seconds_of(lambda: engine.generate(requests, Sampling(TOKENS), replies.append))
    peer = seconds_of(lambda: plain.generate(**batch, max_new_tokens=TOKENS, do_sample=False))
    tokens = sum(reply.completion_tokens or 0 for reply in replies)
    require(tokens > 0.98 * len(requests) * TOKENS, f"we wrote only {tokens} tokens")
    report("cuda scrape", "transformers", ours, peer, tokens=tokens)


def lora(checkpoint: Checkpoint, out: Path) -> None:
    renderer, settings = Renderer.load(checkpoint.location), Training(epochs=3, batch_size=8)
    examples, losses, plain_losses = [example(renderer, *row) for row in solved_problems()], [], []

    def ours(rows: int = len(examples)) -> None:
        losses.clear()
        train(
            checkpoint,
            "bfloat16",
            renderer,
            examples[:rows],
            settings,
            seed=0,
            out=out,
            on_loss=losses.append,
        )

    def plainly() -> None:
        base = load_weights(checkpoint, "bfloat16")
        set_seed(0)
        adapter = LoraConfig(
            r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        arguments = SFTConfig(
            str(out),
            num_train_epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            per_device_train_batch_size=settings.batch_size,
            activation_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            seed=0,
        )
        trainer = SFTTrainer(
            get_peft_model(base, adapter), arguments, train_dataset=Dataset.from_list(examples)
        )
        trainer.train()
        plain_losses.extend(step["loss"] for step in trainer.state.log_history if "loss" in step)

    ours(rows=1)
    seconds = seconds_of(ours), seconds_of(plainly)
    gap = max(abs(a - b) for a, b in zip(losses, plain_losses, strict=True))
    require(gap < 0.1, f"the loss curves differ by {gap:.4f}")
    report("cuda train", "trl", *seconds, largest_loss_gap=round(gap, 4))


def main(model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct") -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
        set_seed(0)
        with torch.device("cuda"):
            config = AutoConfig.from_pretrained(model)
            AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
        AutoTokenizer.from_pretrained(model).save_pretrained(folder)
        checkpoint = pin(Model(model=folder), Path(folder))
        scrape(checkpoint)
        lora(checkpoint, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
