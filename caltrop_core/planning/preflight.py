"""Finds what would stop the unfinished arms, before any costly work."""

from caltrop_core.errors import InputError
from caltrop_core.extras import require_extra
from caltrop_core.planning.planner import Planner
from caltrop_core.work.unit import Stage


def preflight(planner: Planner, *, max_dollars: float | None = None) -> None:
    is_capped = max_dollars or planner.study.settings.max_dollars
    if not all(problems.is_code for problems in planner.unfinished_benchmarks):
        require_extra("domains", needed_for="Checking answers to questions")
    for model in planner.unfinished_models:
        if model.engine == "api":
            from caltrop_core.engines.api.preflight import check_api_model, price_of

            check_api_model(model)
            if is_capped and not price_of(model):
                raise InputError(
                    f"The price of {model.model} is unknown, so `max_dollars` cannot be kept. "
                    "Set its `price`."
                )


def check_this_machine(planner: Planner, *, until: Stage) -> None:
    """For a run without a cluster, whose nodes would be checked instead."""
    from caltrop_core.engines.vllm.process import vllm_python
    from caltrop_core.sandbox import require_sandbox

    if any(model.engine == "vllm" for model in planner.unfinished_models):
        vllm_python()
    if planner.runs_code(until):
        require_sandbox()
