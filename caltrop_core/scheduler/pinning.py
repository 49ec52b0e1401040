"""Resolves a model's settings to all that decides its answers."""

import json
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from caltrop_core.engines.config import Model
from caltrop_core.engines.engine import Engine
from caltrop_core.engines.local.engine import LocalEngine
from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.identity import canonical, identify
from caltrop_core.models.checkpoint import Checkpoint, model_files
from caltrop_core.scheduler import calibrate
from caltrop_core.scheduler.cache import Cache
from caltrop_core.scheduler.job import Job
from caltrop_core.scheduler.unit import Stage


def checkpoint_of(model: Model, cache: Cache) -> Checkpoint:
    """A hub name stays at the revision that it had when the store first met it."""

    def pinned() -> Checkpoint:
        path = (cache.folder / Path(model.model).expanduser()).resolve()
        folder = path if path.is_dir() else None
        if folder is None and model.model.startswith((".", "/", "~")):
            raise InputError(f"There is no model folder {path}. Check the path.")
        listing = (
            [[f.name, f.stat().st_size, f.stat().st_mtime_ns] for f in model_files(folder)]
            if folder
            else None
        )
        row_id = identify([str(folder or model.model), model.revision, listing, LocalEngine.version])
        # Where code and weights come from is the study's word, never the store's.
        own: dict[str, Any] = {
            "location": str(folder or model.model),
            "trust_remote_code": model.trust_remote_code,
            "options": canonical(model.options),
        }

        def stored(facts_id: str) -> Checkpoint | None:
            rows = cache.lookup("checkpoints", "facts", {facts_id})
            return replace(Checkpoint(**json.loads(rows[0]["facts"])), **own) if rows else None

        # Facts that say nothing of reasoning are taken anew, at their revision, if the model is at hand.
        earlier, renewed_id = stored(row_id), identify([row_id, "renewed"])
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
        cache.add(
            "checkpoints", [{"id": renewed_id if earlier else row_id, "facts": canonical(asdict(checkpoint))}]
        )
        return checkpoint

    named = (model.model, model.revision, model.trust_remote_code, canonical(model.options))
    return cache.once(("checkpoint", *named), pinned)


def opened(model: Model, cache: Cache) -> Engine:
    """Its engine, which for a model with weights lacks only its precision."""
    if model.has_weights:
        return model.kind(model, checkpoint_of(model, cache))
    if model not in cache.engines:
        cache.engines[model] = model.kind.open(model, cache.folder)
    return cache.engines[model]


def engine_of(job: Job, model: Model, stage: Stage, *, is_measured: bool = False) -> Engine:
    """A model that `is_measured`, as a student is, runs in int8 never, and in 4 bits only when asked."""
    cache, engine = job.cache, opened(model, job.cache)
    if not (checkpoint := engine.checkpoint):
        return engine
    if model.precision in ("float32", "bfloat16"):
        return replace(engine, precision=model.precision)
    automatic: calibrate.Wanted = "fastest" if "int8" in engine.precisions and not is_measured else "native"
    wanted: calibrate.Wanted = automatic if model.precision == "auto" else model.precision
    first, choice = checkpoint.identity | {"wanted": wanted, "version": calibrate.VERSION}, None
    # The last choice stands until there is something to run on other hardware.
    for move in count():
        spec = first | ({"move": move} if move else {})
        is_made = cache.is_finished(identify({"kind": "precisions"} | spec))
        if (
            choice
            and not is_made
            and (choice["hardware"] == cache.hardware or checkpoint.revision not in job.loads)
        ):
            break
        if choice:
            job.steps.pop()
        earlier = choice and choice["precision"]
        make = partial(
            calibrate.Calibrate, engine=engine, wanted=wanted, hardware=cache.hardware, earlier=earlier
        )
        [choice] = cache.rows("precisions", job.need(make, spec, stage, "precisions", label=model.model))
    assert choice
    return replace(engine, precision=choice["precision"])
