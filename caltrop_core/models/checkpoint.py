"""A model pinned to exact weights."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Precision = Literal["float32", "bfloat16", "int8", "4bit"]


@dataclass(frozen=True)
class Checkpoint:
    # A hub name, or the absolute path of a folder.
    location: str
    # A hub commit, or the hash of the folder's files.
    revision: str
    is_folder: bool
    trust_remote_code: bool
    template_id: str
    parameters: int
    context_length: int | None
    # What `plan` should tell the user about how the model is prompted.
    note: str | None = None
    # Whether its template marks reasoning. None in facts that were stored without looking.
    reasons: bool | None = None
    # The model's `options`, which its template reads, as JSON.
    options: str = "{}"

    @property
    def identity(self) -> dict[str, Any]:
        name = "folder" if self.is_folder else self.location
        options = {"options": json.loads(self.options)} if self.options != "{}" else {}
        return {"model": name, "revision": self.revision, "template": self.template_id} | options

    def gpu_bytes(self, precision: str) -> float:
        """The weights, and a third as much again to work in."""
        return self.parameters * {"float32": 4, "4bit": 0.6}.get(precision, 2) * 4 / 3

    @property
    def loading(self) -> dict[str, Any]:
        """Keyword arguments for `from_pretrained`."""
        revision = None if self.is_folder else self.revision
        return {"revision": revision, "trust_remote_code": self.trust_remote_code}


def model_files(folder: Path) -> list[Path]:
    """The files of a model's folder that can change its answers."""
    suffixes = {".jinja", ".json", ".model", ".py", ".safetensors", ".txt"}
    return sorted(path for path in folder.iterdir() if path.suffix in suffixes and path.is_file())
