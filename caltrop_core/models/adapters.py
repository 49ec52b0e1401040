"""An adapter for programs that load all of a checkpoint, of which we train only the text model."""

import json
from pathlib import Path

from safetensors.torch import load_file, save_file

from caltrop_core.models.architecture import shell_of, text_prefix
from caltrop_core.models.checkpoint import Checkpoint

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def copy_for_whole_checkpoint(adapter: Path, checkpoint: Checkpoint, out: Path) -> None:
    """Beside a vision tower the text modules have other names, and vLLM passes over unknown ones."""
    trained, served = (
        "base_model.model." + text_prefix(shell_of(checkpoint.location, whole=whole, **checkpoint.loading))
        for whole in (False, True)
    )
    config = json.loads((adapter / _CONFIG).read_bytes())
    weights = {name.replace(trained, served, 1): w for name, w in load_file(adapter / _WEIGHTS).items()}
    if trained != served:
        # By their short names, PEFT would find layers in the tower too.
        names = {name.removeprefix("base_model.model.").partition(".lora_")[0] for name in weights}
        config |= {"target_modules": sorted(names), "exclude_modules": None}
    config |= {"base_model_name_or_path": checkpoint.location, "revision": checkpoint.loading["revision"]}
    (out / _CONFIG).write_text(json.dumps(config, indent=2))
    save_file(weights, out / _WEIGHTS, {"format": "pt"})
