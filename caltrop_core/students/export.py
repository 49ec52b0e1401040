"""Writes a student as a folder that transformers and vLLM load."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from caltrop_core.errors import InputError, cause_of
from caltrop_core.extras import require_extra
from caltrop_core.identity import canonical
from caltrop_core.models.checkpoint import Checkpoint
from caltrop_core.store import Store
from caltrop_core.store.tables import quoted
from caltrop_core.students.card import Packing, card_of, has_secret_key
from caltrop_core.students.student import Student

# Files of the base model that go with its weights: its licence, and what a model that reads images needs.
_COMPANIONS = (
    *("LICENSE", "LICENSE.md", "LICENSE.txt", "NOTICE"),
    *("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json"),
)


@dataclass(frozen=True)
class Exported:
    folder: Path
    study: str
    arm: str
    adapter: str
    merged: bool
    # Whoever can run such a student can learn the key's variants from its answers.
    carries_secret_key: bool


def export(
    store: Store, student: Student, folder: str | os.PathLike[str], *, merged: bool, trust_remote_code: bool
) -> Exported:
    """The folder appears whole, or not at all."""
    target = Path(folder).expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    if target == Path.cwd() or target.is_mount():
        raise InputError(f"{folder} is the working folder or a mount. Name a new folder inside it.")
    require_extra("study", needed_for="Exporting a student")
    base = _base_of(store, student, trust_remote_code)
    is_secret = has_secret_key(store, student)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as scratch:
        (draft := Path(scratch, "draft")).mkdir(0o700 if is_secret else 0o777)
        with store.files.fetched_adapter(student.adapter) as adapter:
            assert adapter
            packing = _write_model(base, adapter, draft, merged=merged)
        (draft / "README.md").write_text(card_of(store, student, packing), "utf-8")
        # The library writes them for their owner alone, and a server may run as another user.
        for weights in draft.glob("*.safetensors"):
            shutil.copymode(draft / "README.md", weights)
        draft.rename(target)
    arm = student.arm
    return Exported(target, arm["study"], arm["arm"], student.adapter, merged, is_secret)


def _base_of(store: Store, student: Student, trust_remote_code: bool) -> Checkpoint:
    from caltrop_core.models.pinning import hash_folder

    spec = student.trainings[-1]["spec"]
    # Whether to run a model's code is the user's word, never the store's.
    own = {"trust_remote_code": trust_remote_code, "options": canonical(spec.get("options", {}))}
    query = f"SELECT facts FROM checkpoints WHERE (facts ->> 'revision') = {quoted(spec['revision'])}"
    for row in store.query(query):
        base = replace(Checkpoint(**json.loads(row["facts"])), **own)  # type: ignore[arg-type]
        place = Path(base.location)
        if (
            place.is_dir() and hash_folder(place) == base.revision
            if base.is_folder
            else base.location == spec["model"]
        ):
            return base
    raise InputError(
        f"The base model {student.arm['model']} has moved or changed since the training. Put it back."
    )


def _file_of(base: Checkpoint, name: str) -> str | None:
    from transformers.utils.hub import cached_file

    with suppress(OSError):
        return cached_file(base.location, name, revision=base.loading["revision"])
    return None


def _licence_of(base: Checkpoint) -> str | None:
    from huggingface_hub import metadata_load
    from yaml import YAMLError

    with suppress(ValueError, YAMLError):
        stated = (card := _file_of(base, "README.md")) and (metadata_load(card) or {}).get("license")
        return stated if isinstance(stated, str) else None
    return None


def _write_model(base: Checkpoint, adapter: Path, out: Path, *, merged: bool) -> Packing:
    from peft import PeftModel
    from transformers import AutoConfig, AutoTokenizer, GenerationConfig

    from caltrop_core.models.adapters import copy_for_whole_checkpoint
    from caltrop_core.models.architecture import auto_class
    from caltrop_core.models.renderer import Renderer

    try:
        renderer = Renderer.of(base)
        loader = auto_class(AutoConfig.from_pretrained(base.location, **base.loading), whole=True)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the base model {base.location} ({cause_of(error)})") from None
    # The renderer changes how its own tokenizer flags some tokens.
    tokenizer = AutoTokenizer.from_pretrained(base.location, **base.loading)
    tokenizer.chat_template = renderer.template.standalone()
    tokenizer.save_pretrained(out)
    if merged:
        (renamed := adapter / "whole").mkdir()
        copy_for_whole_checkpoint(adapter, base, renamed)
        # A narrower type would round away much of a small update.
        model = loader.from_pretrained(base.location, dtype="float32", use_safetensors=True, **base.loading)
        tuned = PeftModel.from_pretrained(model, renamed, torch_device="cpu").merge_and_unload()
        tuned.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]
        tuned.save_pretrained(out)
    else:
        copy_for_whole_checkpoint(adapter, base, out)
    # Without the base model's own sampling settings, such as a repetition penalty, as it was measured.
    stops = [renderer.terminator, *(stop for stop in renderer.stops if stop != renderer.terminator)]
    GenerationConfig(eos_token_id=stops, pad_token_id=stops[0]).save_pretrained(out)  # type: ignore[no-untyped-call]
    for name in _COMPANIONS:
        if found := _file_of(base, name):
            shutil.copyfile(found, out / name)
    return Packing(
        base=base,
        licence=_licence_of(base),
        merged=merged,
        loader=loader.__name__,
        stop=renderer.decode(stops[:1]),
        has_own_template=renderer.template.is_own,
    )
