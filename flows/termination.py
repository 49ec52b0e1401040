"""Makes SIGTERM end a run as Ctrl-C does."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_received: list[bool] = []


def _interrupt(*_: object) -> None:
    # `timeout` signals both the process and its group. The second must not cut the clean-up short.
    if not any(_received):
        _received[0] = True
        raise KeyboardInterrupt


@contextmanager
def interrupted_by_sigterm(*, ends_process: bool = True) -> Iterator[Callable[[], object]]:
    """The block gets a `KeyboardInterrupt`. After the outermost block, the earlier handler gets the signal.

    Prefect's handler raises an exception of its own, which Ray's compiled code does not pass on.
    Yields a call that takes the signal back from `ray.init`, which installs a handler too.
    """
    if threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return
    _received.append(False)
    earlier = signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield lambda: signal.signal(signal.SIGTERM, _interrupt)
    except SystemExit as ended:
        if ended.code != signal.SIGTERM:
            raise
        # That is how Ray's handler ends a start.
        _received[0] = True
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL if earlier is None else earlier)
        if _received.pop() and ends_process:
            if callable(earlier):
                earlier(signal.SIGTERM, None)
            raise SystemExit(128 + signal.SIGTERM)
