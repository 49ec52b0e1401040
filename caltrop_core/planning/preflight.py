"""Finds what would stop the unfinished arms, before any costly work."""

from caltrop_core.planning.planner import Planner
from caltrop_core.work.unit import Stage


def preflight(planner: Planner, *, until: Stage = Stage.SCORE) -> None:
    study = planner.study
    arms = [position.trail.arm for position in planner.positions.values() if position.waiting]
    for model in {model.model_dump_json(): model for arm in arms for model in study.models_of(arm)}.values():
        if model.engine == "api":
            from caltrop_core.engines.api.preflight import check_api_model

            check_api_model(model)
    if until == Stage.SCORE and any(map(study.benchmarks_of, arms)):
        from caltrop_core.sandbox import require_sandbox

        require_sandbox()
