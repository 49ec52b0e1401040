"""Starts the server under bubblewrap, in a file system that holds only Python and a scratch folder."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

from caltrop_core.errors import CaltropError
from caltrop_core.sandbox.limits import Limits

SCRATCH = "/scratch"
_NOBODY = 65534


class SandboxUnavailableError(CaltropError):
    def __str__(self) -> str:
        return (
            f"Model-written code runs only in a sandbox, and none could be set up: {self.args[0]}. It needs "
            "Linux 5.14 or later with user namespaces, bubblewrap 0.8 or later and libseccomp "
            "(`apt install bubblewrap libseccomp2`). For containers and Ubuntu 24.04, see docs/scoring.md."
        )


def start_server(limits: Limits) -> subprocess.Popen[bytes]:
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise SandboxUnavailableError("`bwrap` is not on the PATH")
    python = Path(sys.executable).resolve()
    command = [bwrap, "--unshare-all", "--unshare-user", "--as-pid-1", "--new-session"]
    command += ["--hostname", "sandbox", *_mounts(python, limits), *_environment()]
    server = ["--", str(python), "-S", "-P", "-B", "-c", Path(__file__).with_name("server.py").read_text()]
    if _is_machine_root():
        return _start_as_nobody(command, server)
    return _spawn([*command, "--cap-drop", "ALL", *server])


def _spawn(command: list[str], *descriptors: int) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env={}, pass_fds=descriptors)


def _packages() -> list[str]:
    return ([site.getusersitepackages()] if site.ENABLE_USER_SITE else []) + site.getsitepackages()


def _mounts(python: Path, limits: Limits) -> list[str]:
    # Not all of /usr, nor a whole virtual environment: people keep projects and secrets in both.
    libraries = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache"]
    prefix = Path(sys.base_prefix).resolve()
    own = [str(prefix / "lib"), str(prefix / sys.platlibdir), str(python), *_packages()]
    arguments = []
    for path in dict.fromkeys(libraries + own):
        # Left to itself, bubblewrap would make the parent folders private to root.
        arguments += ["--dir", str(Path(path).parent), "--ro-bind-try", path, path]
    arguments += ["--dir", "/dev"]
    for device in ("/dev/null", "/dev/urandom"):
        arguments += ["--dev-bind", device, device]
    arguments += ["--size", str(limits.scratch_bytes), "--perms", "1777", "--tmpfs", SCRATCH]
    return [*arguments, "--remount-ro", "/", "--chdir", SCRATCH]


def _environment() -> list[str]:
    variables = {
        "HOME": SCRATCH,
        "TMPDIR": SCRATCH,
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "SANDBOX_PACKAGES": os.pathsep.join(_packages()),
        # The memory limit counts address space, of which each arena and numerical thread reserves a lot.
        "MALLOC_ARENA_MAX": "1",
        "OMP_NUM_THREADS": "1",
    }
    return [word for name, value in variables.items() for word in ("--setenv", name, value)]


def _is_machine_root() -> bool:
    return os.getuid() == 0 and Path("/proc/self/uid_map").read_text().split()[:2] == ["0", "0"]


def _start_as_nobody(command: list[str], server: list[str]) -> subprocess.Popen[bytes]:
    """The kernel exempts root from the limit on threads, even in a namespace, so map a second user in."""
    info_read, info_write = os.pipe()
    block_read, block_write = os.pipe()
    command = [*command, "--info-fd", str(info_write), "--userns-block-fd", str(block_read)]
    command += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    with os.fdopen(info_read, "rb") as info, os.fdopen(block_write, "wb"):
        try:
            process = _spawn([*command, *server, str(_NOBODY)], info_write, block_read)
        finally:
            os.close(info_write)
            os.close(block_read)
        if described := info.read():
            for table in ("uid_map", "gid_map"):
                path = Path(f"/proc/{json.loads(described)['child-pid']}/{table}")
                path.write_text(f"0 0 1\n{_NOBODY} {_NOBODY} 1\n")
    return process
