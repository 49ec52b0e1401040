"""Resolves a model's settings to all that decides its answers."""

import json
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.identity import canonical, identify
from caltrop_core.models.checkpoint import Checkpoint, model_files
from caltrop_core.planning.ledger import Ledger
from caltrop_core.planning.trail import Trail
from caltrop_core.study.settings import Student
from caltrop_core.work import calibrate
from caltrop_core.work.unit import Stage


def checkpoint_of(model: Model, ledger: Ledger, *, relative_to: Path) -> Checkpoint:
    """A hub name stays at the revision that it had when the store first met it."""

    def pinned() -> Checkpoint:
        path = (relative_to / Path(model.model).expanduser()).resolve()
        folder = path if path.is_dir() else None
        if folder is None and model.model.startswith((".", "/", "~")):
            raise InputError(f"There is no model folder {path}. Check the path.")
        listing = (
            [[f.name, f.stat().st_size, f.stat().st_mtime_ns] for f in model_files(folder)]
            if folder
            else None
        )
        key = identify([str(folder or model.model), model.revision, listing, LocalEngine.version])
        # Where code and weights come from is the study's word, never the store's.
        own: dict[str, Any] = {
            "location": str(folder or model.model),
            "trust_remote_code": model.trust_remote_code,
            "options": canonical(model.options),
        }

        def stored(facts_id: str) -> Checkpoint | None:
            rows = ledger.lookup("checkpoints", "facts", {facts_id})
            return replace(Checkpoint(**json.loads(rows[0]["facts"])), **own) if rows else None

        # Facts that say nothing of reasoning are taken anew, at their revision, if the model is at hand.
        earlier, renewed_id = stored(key), identify([key, "renewed"])
        if known := earlier and (stored(renewed_id) if earlier.reasons is None else earlier):
            return known
        try:
            require_extra("study", needed_for=f"The local model {model.model}")
            from caltrop_core.models.pinning import pin

            checkpoint = pin(
                model.model_copy(update={"revision": earlier.revision}) if earlier else model, folder
            )
        except InputError:
            if earlier:
                return earlier
            raise
        ledger.add(
            "checkpoints", [{"id": renewed_id if earlier else key, "facts": canonical(asdict(checkpoint))}]
        )
        return checkpoint

    named = (model.model, model.revision, model.trust_remote_code, canonical(model.options))
    return ledger.once(("checkpoint", *named), pinned)


def speaker_of(trail: Trail, model: Model, stage: Stage) -> Engine:
    if not model.has_weights:
        return model.kind(model)
    checkpoint = checkpoint_of(model, trail.ledger, relative_to=trail.study.folder)
    if model.precision in ("float32", "bfloat16"):
        return model.kind(model, checkpoint, model.precision)
    # Students are what is measured, so they run in int8 never, and in 4 bits only when asked.
    automatic: calibrate.Wanted = (
        "native" if isinstance(model, Student) or model.engine == "vllm" else "fastest"
    )
    wanted: calibrate.Wanted = automatic if model.precision == "auto" else model.precision
    spec = checkpoint.identity | {"wanted": wanted, "version": calibrate.VERSION}
    make = partial(calibrate.Calibrate, model=model, checkpoint=checkpoint, wanted=wanted)
    node_id = trail.need(make, spec, stage, "precisions", label=model.model)
    return model.kind(model, checkpoint, trail.ledger.rows("precisions", node_id)[0]["precision"])
