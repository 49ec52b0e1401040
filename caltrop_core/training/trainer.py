"""Trains a LoRA adapter with TRL."""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from torch import Tensor, distributed
from transformers import PrinterCallback, TrainerCallback, set_seed
from transformers.pytorch_utils import Conv1D
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from caltrop_core.models.architecture import paths_of, shell_of, text_prefix
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.models.fused_lora import fuse_lora
from caltrop_core.models.loading import free_memory, load_weights
from caltrop_core.models.renderer import Renderer
from caltrop_core.training import packed
from caltrop_core.training.config import Training
from caltrop_core.training.examples import UNLABELLED, Example
from caltrop_core.training.snapshots import Shelf, Snapshots

CPU_ACTIVATION_BYTES = 5e9


class _PackedTrainer(SFTTrainer):
    """TRL's trainer on packed batches, with logits only where there is a label."""

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: Any) -> Any:
        count = torch.cat([batch["targets"] for batch in batch_samples]).ne(UNLABELLED).sum().to(device)
        # Workers' gradients are averaged, so each divides by the mean count.
        return self.accelerator.reduce(count, "sum") / self.accelerator.num_processes

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        targets = inputs.pop("targets")
        labelled = (targets != UNLABELLED).nonzero()[:, 0]
        logits: Tensor = model(**inputs, logits_to_keep=labelled, use_cache=False).logits.squeeze(0)
        total = torch.nn.functional.cross_entropy(logits.float(), targets[labelled], reduction="sum")
        return total / num_items_in_batch


class _LossReporter(TrainerCallback):
    def __init__(self, report: Callable[[float], None]) -> None:
        self.report = report

    def on_train_begin(self, args: Any, state: Any, control: Any, **event: Any) -> None:
        for resumed in state.log_history:
            self.on_log(args, state, control, logs=resumed)

    def on_log(self, args: Any, state: Any, control: Any, **event: Any) -> None:
        if "loss" in event["logs"]:
            self.report(float(event["logs"]["loss"]))


def _fit_to_memory(model: Any, batch_size: int, longest: int) -> dict[str, Any]:
    """Splits a batch into as few passes as memory allows. The gradient is that of the whole batch."""
    config = model.config.get_text_config()
    activations = 28 * config.hidden_size * config.num_hidden_layers * 4
    budget = 0.7 * torch.cuda.mem_get_info()[0] if model.device.type == "cuda" else CPU_ACTIVATION_BYTES
    fitting = budget // (longest * (activations + 12 * config.vocab_size))
    rows = max(n for n in range(1, batch_size + 1) if batch_size % n == 0 and n <= max(fitting, 1))
    return {
        "per_device_train_batch_size": rows,
        "gradient_accumulation_steps": batch_size // rows,
        "activation_checkpointing": fitting < 1,
    }


def _lora(shell: Any, rank: int) -> LoraConfig:
    """Every linear layer of the text model that PEFT can tune."""
    lora = partial(
        LoraConfig,
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in shell.modules()),
        task_type="CAUSAL_LM",
    )
    is_composite = shell.config.get_text_config() is not shell.config
    excluded = [f"(?!{re.escape(text_prefix(shell))}).*"] if is_composite else []
    excluded += [re.escape(name) for name, module in shell.named_modules() if _only_seems_linear(module)]
    if any(isinstance(module, torch.nn.Conv1d) for module in shell.modules()):
        try:
            get_peft_model(shell, lora(exclude_modules="|".join(excluded) or None))
        except ValueError:
            # Mamba's kernels read this layer's weights, and would pass over an adapter.
            excluded.append(r".*\.out_proj")
    return lora(exclude_modules="|".join(excluded) or None)


def _only_seems_linear(module: Any) -> bool:
    """Some routers and grouped products subclass the linear layer, but give what no adapter can add to."""
    if not isinstance(module, torch.nn.Linear) or type(module).forward is torch.nn.Linear.forward:
        return False
    with suppress(RuntimeError, AttributeError):
        return bool(module(module.weight[None]).shape != (1, module.out_features, module.out_features))
    return True


def _without_dropout(model: Any) -> None:
    """A family's own dropout would make students differ by more than their architecture."""
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        for holder in (module, getattr(module, "config", module)):
            rates = [name for name, value in vars(holder).items() if "drop" in name and type(value) is float]
            vars(holder).update(dict.fromkeys(rates, 0.0))


def train(
    checkpoint: Checkpoint,
    precision: Precision,
    renderer: Renderer,
    examples: Sequence[Example],
    settings: Training,
    *,
    seed: int,
    out: Path,
    on_loss: Callable[[float], None],
    start_from: Path | None = None,
    shelf: Shelf | None = None,
) -> None:
    """Writes the adapter's files to `out`. In a process group, its members share each batch and the base."""
    workers = distributed.get_world_size() if distributed.is_initialized() else 1
    base = load_weights(checkpoint, precision, shards=workers)
    shell = shell_of(checkpoint.location, **checkpoint.loading)
    is_packed, lora = paths_of(shell).is_plain, _lora(shell, settings.rank)
    _without_dropout(base)
    if base.base_model is base:
        # TRL runs the body apart from the head, and finds it by this name.
        base.base_model_prefix = text_prefix(base).rstrip(".")
    set_seed(seed)
    model = (
        PeftModel.from_pretrained(base, start_from, is_trainable=True)
        if start_from
        else get_peft_model(base, lora)
    )
    if is_packed:
        base.set_attn_implementation(packed.ATTENTION)
        if workers == 1:
            fuse_lora(model)

    with tempfile.TemporaryDirectory() as scratch:
        arguments = SFTConfig(
            output_dir=scratch,
            num_train_epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            seed=seed,
            bf16=precision != "float32",
            use_cpu=base.device.type == "cpu",
            max_length=None,
            pad_to_multiple_of=None,
            dataset_kwargs={"skip_prepare_dataset": True},
            logging_steps=1,
            logging_nan_inf_filter=False,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            dataloader_pin_memory=False,
            **_fit_to_memory(
                base, settings.batch_size // workers, max(len(e["input_ids"]) for e in examples)
            ),
        )
        # One student has one card, however many are visible.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        trainer = (_PackedTrainer if is_packed else SFTTrainer)(
            model=model,
            args=arguments,
            train_dataset=Dataset.from_list(list(examples)),
            processing_class=renderer.tokenizer,
            data_collator=packed.pack if is_packed else None,
            callbacks=[_LossReporter(on_loss)],
        )
        trainer.remove_callback(PrinterCallback)
        resumed = None
        if shelf:
            layout = f"{workers}x{arguments.per_device_train_batch_size}"
            snapshots = Snapshots(shelf, layout, seconds=settings.checkpoint_seconds)
            trainer.add_callback(snapshots)
            resumed = snapshots.restore(Path(scratch, "resumed"))
        trainer.train(resume_from_checkpoint=resumed)
    model.save_pretrained(str(out), save_embedding_layers=False)
    del trainer, model, base
    free_memory()
