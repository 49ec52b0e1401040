"""The sandbox's first process: forks once for each program, and never runs one itself.

It is handed to the interpreter as text and uses the standard library alone. Requests are marshalled on
standard input, and each reply is a line of JSON. When its input closes it exits, and the kernel then ends
everything in the namespace.
"""

import ctypes
import gc
import json
import marshal
import os
import resource
import select
import signal
import sys
import time
import types
from typing import Any, NoReturn

WARM_MODULES = ("bisect", "collections", "copy", "functools", "heapq", "itertools", "math", "re", "string")
TICK_MS = 25
PR_SET_DUMPABLE, PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 4, 22, 2
prctl = ctypes.CDLL(None, use_errno=True).prctl
prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


class Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def setrlimit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (allowed, allowed))


def load(rules: Filter) -> None:
    if prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(rules), 0, 0):
        raise OSError(ctypes.get_errno(), "the seccomp filter was refused")


def warm_up() -> None:
    """Does once what every fork would otherwise do."""
    # `random` asks to be reseeded in each fork, but tests that draw numbers should draw the same ones.
    register = os.register_at_fork
    os.register_at_fork = lambda **_: None
    __import__("random").seed(0)
    os.register_at_fork = register
    for name in WARM_MODULES:
        __import__(name)
    compile("pass", "", "exec")
    gc.freeze()


def execute(steps: list[Any], token: bytes, limits: dict[str, Any], rules: Filter) -> NoReturn:
    """Runs in the fork. The token is written only after the last step has returned."""
    write, leave, run, build = os.write, os._exit, exec, compile
    try:
        setrlimit(resource.RLIMIT_AS, limits["memory_bytes"])
        load(rules)
        module = sys.modules["solution"] = types.ModuleType("solution")
        # Compiled first, so that one step cannot change how the next is read.
        for code in [build(s, "<program>", "exec") if isinstance(s, str) else s for s in steps]:
            run(code, module.__dict__)
        write(3, token)
    except BaseException as error:
        write(3, f"{type(error).__name__}: {error}"[:200].encode(errors="replace"))
    finally:
        leave(0)


def watch(pid: int, output: int, requests: int, seconds: float, limits: dict[str, Any]) -> str | None:
    """Waits until the program ends, or names the limit that it passed."""
    ended = os.pidfd_open(pid)
    events = select.poll()
    for descriptor in (ended, output, requests):
        events.register(descriptor, select.POLLIN)
    cpu_clock = (~pid << 3) | 2  # what clock_getcpuclockid(3) computes
    deadline = time.monotonic() + seconds * limits["wall_factor"]
    printed = 0
    try:
        while True:
            ready = dict(events.poll(TICK_MS))
            if requests in ready:
                os._exit(0)
            if output in ready:
                printed += len(os.read(output, 1 << 20))
            scratch = os.statvfs(".")
            if printed > limits["output_bytes"]:
                return "output"
            if scratch.f_files - scratch.f_ffree > limits["scratch_files"]:
                return "files"
            if time.clock_gettime(cpu_clock) > seconds:
                return "time"
            if ended in ready:
                return None
            if time.monotonic() > deadline:
                return "time"
    finally:
        os.close(ended)


def scratch_state() -> object:
    folder = os.stat(".")  # noqa: PTH116
    return folder.st_mode, folder.st_size, folder.st_mtime_ns, folder.st_ctime_ns


def answer(
    steps: list[Any], seconds: float, requests: int, limits: dict[str, Any], rules: Filter
) -> dict[str, object]:
    token, before = os.urandom(16), scratch_state()
    output, output_end = os.pipe()
    proof, proof_end = os.pipe2(os.O_NONBLOCK)
    pid = os.fork()
    if pid == 0:
        for source, target in ((output_end, 1), (output_end, 2), (proof_end, 3)):
            os.dup2(source, target)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.closerange(4, 256)
        execute(steps, token, limits, rules)
    os.close(proof_end)
    exceeded = watch(pid, output, requests, seconds, limits)
    os.kill(pid, signal.SIGKILL)
    usage = os.wait4(pid, 0)[2]
    said = os.read(proof, 1024)
    for descriptor in (output, output_end, proof):
        os.close(descriptor)
    finished = said == token and exceeded is None
    error = f"passed the limit on {exceeded}" if exceeded else said.decode(errors="replace") or "exited early"
    return {
        "finished": finished,
        "timed_out": exceeded == "time",
        "seconds": usage.ru_utime + usage.ru_stime,
        "error": "" if finished else error,
        "used_scratch": scratch_state() != before,
    }


def main() -> None:
    if sys.argv[1:]:
        user = int(sys.argv.pop())
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    # The first process of a namespace gets, from inside it, only the signals that it handles.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warm_up()
    sys.path += os.environ.pop("SANDBOX_PACKAGES").split(os.pathsep)
    # Bubblewrap leaves one of its own open, under whatever number our caller had free.
    os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    requests = os.fdopen(os.dup(0), "rb")
    limits, filters = marshal.load(requests)
    own_rules, rules = (Filter(len(instructions) // 8, instructions) for instructions in filters)
    setrlimit(resource.RLIMIT_NOFILE, limits["open_files"])
    setrlimit(resource.RLIMIT_NPROC, limits["threads"] + 1)
    setrlimit(resource.RLIMIT_CORE, 0)
    load(own_rules)
    while requests.peek(1):
        steps, seconds = marshal.load(requests)
        os.write(1, json.dumps(answer(steps, seconds, requests.fileno(), limits, rules)).encode() + b"\n")


if __name__ == "__main__":
    main()
