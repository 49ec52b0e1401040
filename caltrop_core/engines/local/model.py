"""A model loaded in this process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from peft import PeftModel
from transformers import GenerationConfig

from caltrop_core.engines.chat import IDLE_ADAPTER, Reply, Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.local import agreement, int8
from caltrop_core.engines.local.batching import batch_size, batches, groups
from caltrop_core.engines.local.choosing import Processor
from caltrop_core.engines.local.continuous import decode_continuously, shared_length
from caltrop_core.engines.local.decoding import decode, decode_alone
from caltrop_core.engines.local.prepacked import prepack
from caltrop_core.engines.local.slots import ATTENTION
from caltrop_core.engines.local.weighing import weigh
from caltrop_core.engines.replies import Draft, answer, weigh_endings
from caltrop_core.errors import InputError
from caltrop_core.models.architecture import paths_of, shell_of
from caltrop_core.models.checkpoint import Checkpoint, Precision
from caltrop_core.models.fused_lora import fuse_lora
from caltrop_core.models.loading import load_weights
from caltrop_core.models.renderer import Renderer


class DisagreementError(InputError):
    """The lossy model is not close enough to the exact one."""

    def __init__(self, message: str, measured: agreement.Agreement | None = None) -> None:
        super().__init__(message)
        self.measured = measured


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self.checkpoint, self.precision = checkpoint, precision
        self.renderer = Renderer.of(checkpoint)
        self.paths = paths_of(shell_of(checkpoint.location, **checkpoint.loading))
        self.model = load_weights(checkpoint, precision)
        is_on_one_device = len({weight.device for weight in self.model.parameters()}) == 1
        if is_on_one_device and self.paths.is_plain:
            self.model.set_attn_implementation(ATTENTION)
        # Given the last position as a view, PyTorch would copy the head's weights once for each row.
        self.model.get_output_embeddings().register_forward_pre_hook(lambda _, given: given[0].contiguous())
        self.agreement = self.check() if precision in ("int8", "4bit") else None
        if precision in ("float32", "bfloat16"):
            prepack(self.model)

    def check(self) -> agreement.Agreement:
        """Raises `DisagreementError` unless this precision predicts what the exact model does."""
        refusal = f"{self.checkpoint.location} cannot run in {self.precision}: {{}}. Set `precision: auto`."
        if self.precision != "int8":
            finer: Precision = "bfloat16" if self.precision == "4bit" else "float32"
            exact = agreement.predictions(load_weights(self.checkpoint, finer, on="cpu"), self.renderer)
        elif int8.can_quantise(self.model) and self.paths.is_plain:
            exact = agreement.predictions(self.model, self.renderer)
            int8.quantise(self.model, agreement.tokens_of(agreement.CALIBRATION, self.renderer))
        else:
            raise DisagreementError(refusal.format("its architecture or this CPU has no int8 path"))
        measured = agreement.compare(exact, agreement.predictions(self.model, self.renderer))
        if not measured.allows(self.precision):
            gap = f"divergence {measured.divergence:.3f} nats, same token {measured.same_token:.0%}"
            raise DisagreementError(refusal.format(f"it disagrees with the exact model ({gap})"), measured)
        return measured

    @contextmanager
    def adapted(self, adapter: Path) -> Iterator[None]:
        """Serves a student on the loaded base model, and leaves that model exactly as it was."""
        tuned: Any = PeftModel.from_pretrained(self.model, adapter, autocast_adapter_dtype=False)
        try:
            if not any(weight.any() for name, weight in tuned.named_parameters() if "lora_B" in name):
                raise InputError(IDLE_ADAPTER.format(self.checkpoint.location))
            if self.precision != "float32":
                # Merging would round away much of a small update.
                fuse_lora(tuned)
                yield
                return
            layers = {layer.get_base_layer() for layer in tuned.modules() if hasattr(layer, "lora_A")}
            weights = [weight for layer in layers for weight in layer.parameters(recurse=False)]
            originals = [weight.data for weight in weights]
            try:
                for weight in weights:
                    weight.data = weight.data.clone()
                tuned = tuned.merge_and_unload()
                with ExitStack() as stack:
                    stack.callback(prepack(self.model))
                    yield
            finally:
                for weight, original in zip(weights, originals, strict=True):
                    weight.data = original
        finally:
            if isinstance(tuned, PeftModel):
                tuned.unload()

    def generate(
        self,
        requests: Sequence[Request],
        sampling: Sampling,
        keep: Callable[[Reply], None],
        processors: Sequence[Processor] = (),
        reasoning_tokens: int = Model.model_fields["reasoning_tokens"].default,
    ) -> None:
        # The model's own generation settings (a repetition penalty, say) are not the study's.
        stops, widest = self.renderer.stops, self.paths.padded_up_to
        self.model.generation_config = GenerationConfig(eos_token_id=stops, pad_token_id=stops[0])  # type: ignore[no-untyped-call]

        def write(drafts: list[Draft]) -> Iterator[Draft]:
            alone = [draft for draft in drafts if len(draft.tokens) >= widest]
            for group in groups([draft for draft in drafts if len(draft.tokens) < widest]):
                if self.model.config._attn_implementation == ATTENTION:
                    size = batch_size(self.model, group, shared=shared_length(group))
                    yield from decode_continuously(self.model, group, sampling, processors, size=size)
                else:
                    for batch in batches(self.model, group):
                        yield from decode(self.model, batch, sampling, processors, widest=widest)
            yield from (decode_alone(self.model, draft, sampling, processors) for draft in alone)

        answer(
            requests,
            sampling,
            keep,
            write=write,
            renderer=self.renderer,
            context=self.checkpoint.context_length,
            reasoning_tokens=reasoning_tokens,
        )

    def weigh(self, requests: Sequence[Request], keep: Callable[[Reply], None]) -> None:
        context = self.checkpoint.context_length
        weigh_endings(
            requests, keep, weigh=partial(weigh, self.model), renderer=self.renderer, context=context
        )
