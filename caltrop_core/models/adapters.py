"""An adapter for programs that load all of a checkpoint, of which we train only the text model."""

import shutil
from pathlib import Path

from safetensors.torch import load_file, save_file

from caltrop_core.models.architecture import shell_of, text_prefix
from caltrop_core.models.checkpoint import Checkpoint

_WEIGHTS = "adapter_model.safetensors"


def copy_for_whole_checkpoint(adapter: Path, checkpoint: Checkpoint, out: Path) -> None:
    """Beside a vision tower the text modules have other names, and vLLM passes over unknown ones."""
    trained, served = (
        "base_model.model." + text_prefix(shell_of(checkpoint.location, whole=whole, **checkpoint.loading))
        for whole in (False, True)
    )
    shutil.copy(adapter / "adapter_config.json", out)
    weights = load_file(adapter / _WEIGHTS)
    save_file({name.replace(trained, served, 1): weight for name, weight in weights.items()}, out / _WEIGHTS)
