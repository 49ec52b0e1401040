"""Finds a model, checks that it can be prompted and loaded safely, and pins it. No weights are read."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from huggingface_hub import snapshot_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from transformers.utils.hub import has_file

from caltrop_core.conversation import Conversation, Message
from caltrop_core.errors import InputError
from caltrop_core.identity import canonical, identify
from caltrop_core.models.architecture import paths_of, shell_of
from caltrop_core.models.checkpoint import Checkpoint, model_files
from caltrop_core.models.renderer import Renderer
from caltrop_core.models.template import CALL, TOOL, ChatTemplate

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
    revision = hash_folder(folder) if folder else _hub_commit(model)
    loading: dict[str, Any] = {
        "revision": None if folder else revision,
        "trust_remote_code": model.trust_remote_code,
    }
    try:
        if not any(has_file(location, name, revision=loading["revision"]) for name in _WEIGHTS):
            raise InputError("it has no safetensors weights, and other formats can run code")
        shell, renderer = shell_of(location, **loading), Renderer.load(location, **loading)
        # Stored facts serve any options, so these are only tried.
        ChatTemplate(renderer.tokenizer, model.options)
        notes = [paths_of(shell).description, *_tried(renderer)]
    except (OSError, ValueError, InputError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{model.model} cannot be used as a causal language model: {cause}") from None
    return Checkpoint(
        location=location,
        revision=revision,
        is_folder=folder is not None,
        trust_remote_code=model.trust_remote_code,
        template_id=renderer.id,
        parameters=shell.num_parameters(),
        context_length=getattr(shell.config.get_text_config(), "max_position_embeddings", None),
        note="; ".join(notes),
        reasons=renderer.marks is not None,
        options=canonical(model.options),
    )


def _tried(renderer: Renderer) -> Iterator[str]:
    """Renders a system prompt, turns and tools, and says what the template has no place for."""
    turns: list[Message] = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "Look it up."},
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "content": "Found.", "tool_call_id": CALL["id"]},
    ]
    renderer.prompt(Conversation(turns[:4]))
    renderer.prompt(with_tools := Conversation(turns, [TOOL]))
    if not renderer.template.is_own:
        yield "has no chat template, so a plain User/Assistant one is used"
    elif not renderer.template.takes_system:
        yield "takes no system role, so a system prompt opens the first user turn"
    if renderer.marks:
        yield f"marks reasoning with {renderer.marks.opening.strip()}"
    if not renderer.fitted(with_tools).tools:
        yield "gets tools as plain text"
    elif not renderer.reads_calls:
        yield "writes tool calls in a form that stays in its replies' text"


def hash_folder(folder: Path) -> str:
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
