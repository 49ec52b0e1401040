"""Finds a model, checks that it can be prompted and loaded safely, and pins it. No weights are read."""

import hashlib
from pathlib import Path
from typing import Any, Protocol

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.utils.hub import has_file

from caltrop_core.conversation import Conversation
from caltrop_core.errors import InputError
from caltrop_core.identity import canonical, identify
from caltrop_core.models.checkpoint import Checkpoint, model_files
from caltrop_core.models.renderer import Renderer

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")


class Named(Protocol):
    """A model, as a study's settings name it."""

    @property
    def model(self) -> str: ...
    @property
    def revision(self) -> str | None: ...
    @property
    def trust_remote_code(self) -> bool: ...
    @property
    def options(self) -> dict[str, Any]: ...


def pin(model: Named, folder: Path | None) -> Checkpoint:
    location = str(folder or model.model)
    revision = _hash_folder(folder) if folder else _hub_commit(model)
    loading: dict[str, Any] = {
        "revision": None if folder else revision,
        "trust_remote_code": model.trust_remote_code,
    }
    try:
        if not any(has_file(location, name, revision=loading["revision"]) for name in _WEIGHTS):
            raise InputError("it has no safetensors weights, and other formats can run code")
        config = AutoConfig.from_pretrained(location, **loading)
        with torch.device("meta"):
            shell = AutoModelForCausalLM.from_config(config, trust_remote_code=model.trust_remote_code)  # type: ignore[no-untyped-call]
        renderer = Renderer.load(location, model.options, **loading)
        renderer.prompt(Conversation.of("Hi", system="Be brief."))
    except (OSError, ValueError, InputError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{model.model} cannot be used as a causal language model: {cause}") from None
    note = None
    if not renderer.template.is_own:
        note = "has no chat template, so a plain User/Assistant one is used"
    elif not renderer.template.takes_system:
        note = "takes no system role, so a system prompt opens the first user turn"
    return Checkpoint(
        location=location,
        revision=revision,
        is_folder=folder is not None,
        trust_remote_code=model.trust_remote_code,
        template_id=renderer.id,
        parameters=shell.num_parameters(),
        context_length=getattr(config.get_text_config(), "max_position_embeddings", None),
        note=note,
        reasons=renderer.marks is not None,
        options=canonical(model.options),
    )


def _hash_folder(folder: Path) -> str:
    digests = {}
    for path in model_files(folder):
        with path.open("rb") as file:
            digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return identify(digests)


def _hub_commit(model: Named) -> str:
    try:
        return Path(
            snapshot_download(model.model, revision=model.revision, allow_patterns="config.json")
        ).name
    except GatedRepoError:
        raise InputError(f"{model.model} is gated. Accept its terms on the hub, and set HF_TOKEN.") from None
    except (HfHubHTTPError, HFValidationError, LocalEntryNotFoundError):
        at = f" at revision {model.revision}" if model.revision else ""
        raise InputError(
            f"Unknown model '{model.model}'{at}: it is no folder, and the Hugging Face hub did not serve it. "
            "Check the name and your connection; for a hosted model, set `engine: api`."
        ) from None
