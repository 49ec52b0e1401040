"""The system calls that a program may make, as a seccomp filter.

Namespaces hide the machine. This filter keeps a program from starting processes, opening sockets, holding
memory that no limit counts, and changing the server or anything else that the next program would inherit.
"""

import errno
import functools
import socket
import tempfile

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


@functools.cache
def syscall_filter() -> bytes:
    """The filter as a BPF program for this machine's architecture."""
    import pyseccomp as seccomp  # type: ignore[import-untyped]

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in " ".join(_ALLOWED.values()).split():
        rules.add_rule(seccomp.ALLOW, name)
    # A filter cannot read clone3's flags. On this error the C library uses clone, whose flags it can.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0))
    rules.add_rule(seccomp.ALLOW, "socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX))  # for asyncio
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
