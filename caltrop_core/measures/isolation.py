"""Runs a measure in a process of its own, so that nothing it does can stop a study or pass for a result.

The kernel ends that process when one answer has used its processor time, which a busy machine cannot set off.
The clock ends one that waits. Another process goes on with the next answer.
"""

import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from typing import get_args

from caltrop_core.errors import CaltropError, cause_of
from caltrop_core.measures.measure import Case, Finding, Measure, Outcome
from caltrop_core.sandbox import Limits, Sandbox, SandboxUnavailableError
from caltrop_core.sandbox.limits import MIB

DETAIL_CHARS = 200
# After so many in a row, the measure is taken to hang or crash on every answer.
MAX_LOST_IN_A_ROW = 10
_START_SECONDS = 300
_LIMITS = Limits(memory_bytes=1024 * MIB)
_CHILD = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


def findings(measure: Measure, cases: Iterable[Case]) -> Iterator[Finding]:
    with ExitStack() as stack:
        connection, lost = None, 0
        for case in cases:
            if lost == MAX_LOST_IN_A_ROW:
                yield Finding("unscored", f"The measure hung or crashed on {lost} answers in a row.")
                continue
            connection = connection or stack.enter_context(_started(measure))
            found = _ask(connection, case, measure.seconds * _LIMITS.wall_factor)
            if isinstance(found, Finding):
                lost = 0
                yield found
            else:
                stack.close()
                connection, lost = None, lost + 1
                yield Finding("unscored", f"The measure crashed, or passed its {measure.seconds:g} seconds.")


@contextmanager
def _started(measure: Measure) -> Iterator[Connection]:
    ours, theirs = Pipe()
    quiet = subprocess.DEVNULL
    with theirs:
        command = [sys.executable, "-c", _CHILD, str(theirs.fileno()), *sys.path]
        # In a session of its own, Ctrl-C cannot pass for a crash.
        child = subprocess.Popen(
            command,
            pass_fds=[theirs.fileno()],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )
    with child, ours:
        try:
            if not _ask(ours, measure, _START_SECONDS):
                raise CaltropError(f"The process for the measure {measure.name} did not start. Run again.")
            yield ours
        finally:
            child.kill()


def _ask(connection: Connection, message: object, seconds: float) -> object:
    """None if no reply comes."""
    try:
        connection.send(message)
        reply = connection.recv() if connection.poll(seconds) else None
    except (EOFError, ConnectionError):
        return None
    if isinstance(reply, CaltropError):
        raise reply
    return reply


def serve(descriptor: int) -> None:
    connection = Connection(descriptor)
    try:
        measure: Measure = connection.recv()
    except Exception as error:
        fault = f"A measure's class must be importable from a module ({cause_of(error)})."
        return connection.send(CaltropError(fault))
    with Sandbox(_LIMITS) as sandbox:
        try:
            if measure.runs_code:
                sandbox.start()
            connection.send(True)
            while True:
                case = replace(connection.recv(), sandbox=sandbox if measure.runs_code else None)
                signal.setitimer(signal.ITIMER_PROF, measure.seconds)
                connection.send(_finding(measure, case))
        except SandboxUnavailableError as error:
            connection.send(error)


def _finding(measure: Measure, case: Case) -> Finding:
    try:
        said: object = measure(case)
        outcome, detail = said if isinstance(said, Finding) else (said, None)
        if not (isinstance(outcome, str) and outcome in get_args(Outcome)):
            outcome, detail = "unscored", f"The measure returned {said!r}, which is no outcome."
        words = None if detail is None else str(detail)
    except SandboxUnavailableError:
        raise
    except BaseException as error:
        outcome, words = "unscored", cause_of(error)
    outcome = next(known for known in get_args(Outcome) if known == outcome)
    return Finding(outcome, words and words[:DETAIL_CHARS].encode(errors="replace").decode())
