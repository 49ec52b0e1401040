"""Saves a training's state now and then, so that an interrupted one resumes where it was."""

import io
import shutil
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import distributed
from transformers import TrainerCallback


@dataclass(frozen=True)
class Shelf:
    """Where one training's snapshot is kept, by a name for how its batches are split."""

    save: Callable[[str, bytes], None]
    load: Callable[[str], bytes | None]


class Snapshots(TrainerCallback):
    def __init__(self, shelf: Shelf, layout: str, *, seconds: float) -> None:
        self._shelf, self._layout, self._seconds = shelf, layout, seconds
        self._saved_at = time.monotonic()

    def restore(self, folder: Path) -> str | None:
        if (content := self._shelf.load(self._layout)) is None:
            return None
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(folder)
        return str(folder)

    def on_step_end(self, args: Any, state: Any, control: Any, **event: Any) -> None:
        is_due = time.monotonic() - self._saved_at >= self._seconds and state.global_step < state.max_steps
        due = torch.tensor(int(is_due), device=args.device)
        # Workers' clocks differ, and all must save or none.
        if distributed.is_initialized():
            distributed.broadcast(due, 0)
        control.should_save = bool(due)

    def on_save(self, args: Any, state: Any, control: Any, **event: Any) -> None:
        folder, content = Path(args.output_dir, f"checkpoint-{state.global_step}"), io.BytesIO()
        if state.is_world_process_zero:
            with zipfile.ZipFile(content, "w") as archive:
                # The arguments are a pickle, and resuming does not need them.
                for path in set(folder.iterdir()) - {folder / "training_args.bin"}:
                    archive.write(path, path.name)
            self._shelf.save(self._layout, content.getvalue())
        shutil.rmtree(folder, ignore_errors=True)
        self._saved_at = time.monotonic()
