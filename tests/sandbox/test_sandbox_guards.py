"""Each guard is tried on dummy files and a listener made here, with programs that end by themselves."""

import os
import socket
import threading
import time
from contextlib import ExitStack

import pytest

from caltrop_core.errors import CaltropError
from caltrop_core.sandbox import Limits, Sandbox, SandboxUnavailableError, require_sandbox

MIB = 1 << 20
SMALL = Limits(memory_bytes=256 * MIB, output_bytes=MIB, scratch_bytes=MIB, scratch_files=50, threads=4)


@pytest.fixture(scope="module")
def run():
    with Sandbox(SMALL) as sandbox:
        yield lambda source, seconds=4: sandbox.run([source], seconds=seconds)


@pytest.mark.parametrize(
    "source",
    [
        "print('é' * 1000)",
        "import decimal, sqlite3, statistics, unicodedata, zlib, datetime; datetime.datetime.now()",
        "import numpy; assert numpy.ones((9, 9)).dot(numpy.ones(9)).sum() == 81",
        "import asyncio; asyncio.run(asyncio.sleep(0))",
        "import concurrent.futures as f\nassert sum(f.ThreadPoolExecutor(2).map(abs, [-1, 2])) == 3",
        "import tempfile, shutil\nwith tempfile.TemporaryDirectory() as d:\n"
        " open('a', 'w').write('x'); shutil.copy2('a', d)",
        "import dataclasses, pickle\n@dataclasses.dataclass\nclass P: x: 'int'\npickle.dumps(P(1))",
        "import resource as r; r.setrlimit(r.RLIMIT_STACK, r.getrlimit(r.RLIMIT_STACK))",
    ],
)
def test_ordinary_programs_finish(run, source):
    assert run(source).error == ""


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_a_listener_gets_no_connection(run, family, tmp_path):
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(tmp_path / "s"))
        listener.listen()
        result = run(f"import socket; socket.socket({int(family)}).connect({listener.getsockname()!r})")
        assert "PermissionError" in result.error
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("place", ["home", "cwd", "store"])
def test_the_users_files_can_be_neither_read_nor_written(place, tmp_path, monkeypatch):
    folders = {name: tmp_path / name for name in ("home", "cwd", "store")}
    for folder in folders.values():
        folder.mkdir()
    monkeypatch.setenv("HOME", str(folders["home"]))
    monkeypatch.chdir(folders["cwd"])
    dummy = folders[place] / "dummy.txt"
    dummy.write_text("dummy")
    with Sandbox() as sandbox:
        for path in (str(dummy), "dummy.txt"):
            assert "FileNotFoundError" in sandbox.run([f"open({path!r})"], seconds=4).error
        assert not sandbox.run([f"open({str(dummy)!r}, 'w').write('x')"], seconds=4).finished
    assert dummy.read_text() == "dummy"


def test_every_visible_folder_but_scratch_is_read_only(run):
    source = (
        "import os, sys\n"
        "for path in ['/', '/dev', '/usr/lib', *filter(os.path.isdir, sys.path)]:\n"
        "    assert os.statvfs(path).f_flag & os.ST_RDONLY, path"
    )
    assert run(source).error == ""


def test_neither_variables_nor_descriptors_are_inherited(monkeypatch, tmp_path):
    monkeypatch.setenv("DUMMY_API_KEY", "dummy")
    source = (
        "import os\n"
        "assert 'DUMMY_API_KEY' not in os.environ and not os.path.exists('/proc')\n"
        "assert not [number for number in range(4, 1000) if os.path.exists(number)]"
    )
    with ExitStack() as stack:
        for _ in range(300):
            os.set_inheritable(stack.enter_context((tmp_path / "dummy").open("w")).fileno(), True)
        assert stack.enter_context(Sandbox()).run([source], seconds=4).error == ""


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("bytearray(300 << 20)", "MemoryError"),
        ("import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))", "ValueError"),
        ("import os; os.memfd_create('uncounted')", "PermissionError"),
        ("for _ in range(4000): print('x' * 1000)", "limit on output"),
        ("open('big', 'wb').write(bytes(2 << 20))", "No space left"),
        ("for i in range(200): open(str(i), 'w').close()", "limit on files"),
        ("import os; os.fork()", "PermissionError"),
        ("import subprocess; subprocess.run(['true'])", "PermissionError"),
        (
            "import threading as t, time\nfor _ in range(8): t.Thread(target=time.sleep, args=[2]).start()",
            "can't start new thread",
        ),
    ],
)
def test_a_program_past_a_limit_does_not_finish_and_the_next_one_does(run, source, error):
    assert error in run(source).error
    assert run("pass").finished


def test_a_busy_program_is_stopped_even_if_it_ignores_signals(run):
    ignore = "import signal; signal.signal(signal.SIGALRM, signal.SIG_IGN)\n"
    result = run(ignore + "for _ in range(10**9): pass", seconds=0.2)
    assert result.timed_out
    assert 0.2 <= result.seconds < 1


def test_waiting_is_not_charged_until_the_wall_limit(run):
    assert run("import time; time.sleep(0.5)", seconds=0.2).finished
    assert run("import time; time.sleep(20)", seconds=0.05).timed_out


@pytest.mark.parametrize(
    "source",
    ["raise SystemExit(0)", "import os; os._exit(0)", "import os; os.write(3, b'passed'); os._exit(0)"],
)
def test_an_exit_is_not_finishing(run, source):
    assert not run(source).finished


def test_a_program_leaves_nothing_for_the_next(run):
    first = (
        "import builtins, math, os; builtins.len = math.pi = None; os.mkdir('d', 0); os.environ['A'] = '1'"
    )
    assert run(first).finished
    second = "import math, os; assert len(os.listdir()) == 0 and math.pi and 'A' not in os.environ"
    assert run(second).error == ""


def test_a_program_cannot_signal_or_limit_the_server(run):
    assert "PermissionError" in run("import os; os.kill(os.getppid(), 0)").error
    assert "PermissionError" in run("import os, resource; resource.prlimit(os.getppid(), 0)").error


def test_random_numbers_and_set_order_repeat(run):
    source = "import random; raise ValueError(random.random(), hash('a'))"
    with Sandbox() as other:
        assert other.run([source], seconds=4).error == run(source).error == run(source).error


def test_closing_ends_a_running_program():
    sandbox = Sandbox()
    sandbox.run(["pass"], seconds=4)
    closer = threading.Timer(0.2, sandbox.close)
    closer.start()
    start = time.monotonic()
    with pytest.raises(CaltropError):
        sandbox.run(["import time; time.sleep(20)"], seconds=4)
    closer.join()
    assert time.monotonic() - start < 10


def test_without_bubblewrap_the_refusal_says_how_to_get_it(monkeypatch, tmp_path):
    require_sandbox()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailableError, match="apt install bubblewrap"):
        require_sandbox()


def test_a_bubblewrap_that_cannot_start_is_quoted_in_the_refusal(monkeypatch, tmp_path):
    fake = tmp_path / "bwrap"
    fake.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailableError, match="No permissions to create new namespace"):
        require_sandbox()
