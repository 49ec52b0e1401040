"""The system calls that a program may make, as seccomp filters.

Namespaces hide the machine. These filters keep a program from starting processes, opening sockets, holding
memory that no limit counts, and changing the server or anything else that the next program would inherit.
"""

import errno
import functools
import socket
import tempfile
from typing import Any

_CLONE_THREAD = 0x10000
_ALLOWED = {
    "memory": "brk madvise mbind mmap mprotect mremap msync munmap",
    "descriptors": "close close_range dup dup2 dup3 eventfd2 fcntl ioctl lseek pipe pipe2 pread64 pwrite64 "
    "read readv recvfrom sendfile sendto shutdown getsockname getpeername write writev",
    "files": "access chdir chmod faccessat faccessat2 fchdir fchmod fchmodat fdatasync fstat fstatfs fsync "
    "ftruncate getcwd getdents64 link linkat lstat mkdir mkdirat newfstatat open openat readlink readlinkat "
    "rename renameat renameat2 rmdir stat statfs statx symlink symlinkat truncate umask unlink unlinkat "
    "utimensat flistxattr listxattr llistxattr",
    "waiting": "clock_nanosleep epoll_create1 epoll_ctl epoll_pwait epoll_wait futex nanosleep pause poll "
    "ppoll pselect6 restart_syscall sched_yield select",
    "signals": "alarm getitimer rt_sigaction rt_sigprocmask rt_sigreturn setitimer sigaltstack",
    "itself": "clock_getres clock_gettime exit exit_group getcpu getegid geteuid getgid getpid getppid "
    "getrandom getrusage gettid gettimeofday getuid rseq sched_getaffinity set_robust_list time times uname",
}
_SERVER_ONLY = ("kill", "pidfd_open", "prctl", "wait4")


@functools.cache
def syscall_filters() -> tuple[bytes, bytes]:
    """Two BPF programs: the server's, which each fork inherits, and the one that a fork adds to it.

    The kernel compiles a filter as it is loaded, so the long list is in the one that is loaded once.
    """
    import pyseccomp as seccomp  # type: ignore[import-untyped]

    refuse = seccomp.ERRNO(errno.EPERM)
    server = seccomp.SyscallFilter(refuse)
    for name in (*" ".join(_ALLOWED.values()).split(), *_SERVER_ONLY, "clone"):
        server.add_rule(seccomp.ALLOW, name)
    # A filter cannot read clone3's flags. On this error the C library uses clone, whose flags it can.
    server.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    server.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0))
    server.add_rule(seccomp.ALLOW, "socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX))  # for asyncio

    program = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in _SERVER_ONLY:
        program.add_rule(refuse, name)
    program.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    return _exported(server), _exported(program)


def _exported(rules: Any) -> bytes:
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
