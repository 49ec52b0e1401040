"""LoRA with TRL in float32, without checkpointing or rounded-up padding."""

import json
import sys
import tempfile
import time
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, set_seed
from trl import SFTConfig, SFTTrainer


def train(name, dataset, *, epochs, learning_rate, batch_size, rank, **_):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    set_seed(0)
    lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    with tempfile.TemporaryDirectory() as scratch:
        settings = SFTConfig(
            scratch,
            num_train_epochs=epochs,
            learning_rate=learning_rate,
            per_device_train_batch_size=batch_size,
            bf16=False,
            use_cpu=True,
            activation_checkpointing=False,
            pad_to_multiple_of=None,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            seed=0,
        )
        trainer = SFTTrainer(get_peft_model(model, lora), settings, train_dataset=Dataset.from_list(dataset))
        trainer.train()
    return trainer


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    start = time.perf_counter()
    history = train(job["model"], job["examples"], **job["settings"]).state.log_history
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "losses": [step["loss"] for step in history if "loss" in step]}))
