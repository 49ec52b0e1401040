"""What every flow gets: a form with help and no secrets, its name, a clean stop, and a conclusion."""

import inspect
import os
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar
from uuid import UUID

from prefect import Flow, get_client, get_run_logger
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.exceptions import Abort
from prefect.states import Cancelled, Failed
from pydantic import create_model

from caltrop_core.errors import CaltropError, InputError, cause_of
from caltrop_core.settings import Settings, parse_settings
from caltrop_flows.artifacts import Conclusion, as_html, key_of, leave
from caltrop_flows.forms import REFUSAL, NoSecret, holds_secret
from caltrop_flows.prefect_session import Server
from caltrop_flows.termination import interrupted_by_sigterm

P = ParamSpec("P")
R = TypeVar("R")
_STOPPED = "The run was stopped. Its finished work is kept, and the next run goes on from there."


@dataclass
class Ending:
    """A flow's first parameter, which is no field of its form."""

    # Names the artifacts.
    subject: str
    # Called once the flow has returned or failed, so set it before the work begins.
    conclusion: Callable[[], Conclusion] = Conclusion


def mark_cancelled(run_id: UUID, subject: str) -> State[Any]:
    state: State[Any] = Cancelled(message=_STOPPED)
    text, key = as_html(_STOPPED), key_of(subject, "conclusion")
    with get_client(sync_client=True) as client:
        client.create_artifact(
            ArtifactCreate(type="markdown", key=key, data=text, description=text, flow_run_id=run_id)
        )
        client.set_flow_run_state(run_id, state, force=True)
    return state


class _Stopped(Abort):
    """Prefect's engine passes this on in silence. It would report any other way out as a fault."""

    def __init__(self, state: State[Any]) -> None:
        self.state = state


class _Deployed(Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except _Stopped:
            raise KeyboardInterrupt from None

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The engine's last call before a run, which it would let crash if that was cancelled meanwhile.

        Fields are checked within the run. Here, a fault would log their values, and leave no conclusion.
        """
        if (run_id := os.environ.get("PREFECT__FLOW_RUN_ID")) and not FlowRunContext.get():
            with get_client(sync_client=True) as client:
                run = client.read_flow_run(UUID(run_id))
            if run.state and run.state.is_cancelling():
                raise _Stopped(mark_cancelled(run.id, self.name))
        return parameters

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """A call from Python passes no form."""
        stored = super().serialize_parameters(parameters)
        if name := next((name for name, value in stored.items() if holds_secret(value, name)), None):
            raise InputError(f"{name}: {REFUSAL}")
        return stored


def deployed(
    name: str, *, run_name: Callable[[Any], str]
) -> Callable[[Callable[Concatenate[Ending, P], R]], Flow[P, R]]:
    """Makes a flow of a function. Each of its fields needs a default, and help in the docstring's `Args`.

    `run_name` gets the filled-in form, and names the runs that no person has named.
    """

    def decorate(work: Callable[Concatenate[Ending, P], R]) -> Flow[P, R]:
        fields = list(inspect.signature(work).parameters.values())[1:]
        form = inspect.Signature([f.replace(annotation=Annotated[f.annotation, NoSecret()]) for f in fields])

        @wraps(work)
        def run(*args: Any, **kwargs: Any) -> Any:
            given = form.bind(*args, **kwargs).arguments
            return _see_through(partial(_start, work, given, run_name), Ending(name))

        del run.__wrapped__
        vars(run)["__signature__"] = form
        description = inspect.cleandoc(work.__doc__ or "").partition("\n\nArgs:")[0]
        flow: Flow[P, R] = _Deployed(run, name=name, description=description, persist_result=False)
        for field, schema in flow.parameters.properties.items():
            if "description" not in schema or "default" not in schema:
                raise TypeError(f"The field `{field}` of the flow {name} needs help and a default.")
        return flow

    return decorate


def _context() -> FlowRunContext:
    context = FlowRunContext.get()
    assert context
    return context


def _start(
    work: Callable[..., Any], given: dict[str, Any], run_name: Callable[[Any], str], ending: Ending
) -> Any:
    _, *parameters = inspect.signature(work).parameters.values()
    fields: dict[str, Any] = {each.name: (each.annotation, each.default) for each in parameters}
    form = parse_settings(create_model("Form", __base__=Settings, **fields), given, origin="The form")
    context = _context()
    if (run := context.flow_run) and (run.auto_scheduled or not run.deployment_id):
        context.client.set_flow_run_name(run.id, run_name(form))
    return work(ending, **dict(form))


def _see_through(work: Callable[[Ending], Any], ending: Ending) -> Any:
    with interrupted_by_sigterm(ends_process=False):
        try:
            # `serve` holds the signal back until a run can answer it.
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
            return _concluded(work, ending)
        except KeyboardInterrupt:
            run = _context().flow_run
            assert run
            raise _Stopped(mark_cancelled(run.id, ending.subject)) from None


def _concluded(work: Callable[[Ending], Any], ending: Ending) -> Any:
    try:
        result = work(ending)
    except (CaltropError, OSError) as error:
        _leave(ending, message := f"The run failed. {error}")
        return Failed(message=message, data=error)
    except Exception as error:
        _leave(ending, f"The run failed ({cause_of(error)}). Its log has the details.")
        raise
    _leave(ending)
    return result


def _leave(ending: Ending, *opening: str) -> None:
    if Server.current() == Server.PASSING:
        return
    try:
        conclusion = ending.conclusion()
    except Exception as error:
        # This must not hide how the run itself ended.
        get_run_logger().exception("The conclusion could not be drawn.")
        conclusion = Conclusion([f"The results could not be read ({cause_of(error)})."])
    leave(ending.subject, conclusion.opening_with(*opening))
