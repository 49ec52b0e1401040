"""Makes SIGTERM end a run as Ctrl-C does."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def interrupted_by_sigterm() -> Iterator[Callable[[], object]]:
    """The block gets a `KeyboardInterrupt`, and the earlier handler gets the signal afterwards.

    Prefect's handler raises an exception of its own, which Ray's compiled code does not pass on.
    Yields a call that takes the signal back from `ray.init`, which installs a handler too.
    """
    if threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return
    is_terminated = False

    def interrupt(*_: object) -> None:
        nonlocal is_terminated
        # `timeout` signals both the process and its group. The second must not cut the clean-up short.
        if not is_terminated:
            is_terminated = True
            raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield lambda: signal.signal(signal.SIGTERM, interrupt)
    except SystemExit as ended:
        # That is how Ray's handler ends a start.
        is_terminated |= ended.code == signal.SIGTERM
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL if earlier is None else earlier)
        if is_terminated:
            if callable(earlier):
                earlier(signal.SIGTERM, None)
            raise SystemExit(128 + signal.SIGTERM)
