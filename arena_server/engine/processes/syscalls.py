"""The seccomp filters of worker processes, for the case that a game takes over its engine.

libseccomp is called directly, because importing its Python binding would add more than half to a worker's start.
"""

import errno
import os
import struct
import sys
from collections.abc import Iterable

# A system call, or one with a condition: its argument of this index, in these bits, must have this value.
Rule = str | tuple[str, int, int, int]

_CLONE_THREAD = 0x10000
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WHOLE_INT = 0xFFFFFFFF
_FIONBIO, _FIOCLEX = 0x5421, 0x5451

# These lists name the variants of every architecture. One that this machine lacks is skipped.
COMPUTING: tuple[Rule, ...] = (
    *("read", "readv", "write", "writev", "close", "poll", "ppoll", "ppoll_time64"),
    *("brk", "mmap", "mmap2", "munmap", "mremap", "mprotect", "pkey_mprotect", "madvise"),
    *("clock_gettime", "clock_gettime64", "gettimeofday", "time", "setitimer"),
    *("futex", "futex_time64", "sched_yield", "getrandom", "getpid", "gettid"),
    *("rt_sigprocmask", "rt_sigreturn", "sigreturn", "restart_syscall", "exit", "exit_group"),
)
# Threads, and the event loops and sockets that the process already has. A filter cannot read the flags of `clone3`,
# so it is refused, and the C library then uses `clone`.
THREADS: tuple[Rule, ...] = (
    ("clone", 0, _CLONE_THREAD, _CLONE_THREAD),
    *("set_robust_list", "rseq", "rt_sigaction", "sigaltstack", "getppid", "getrusage"),
    *("sched_getaffinity", "sched_getparam", "sched_getscheduler"),
    *("nanosleep", "clock_nanosleep", "clock_nanosleep_time64", "clock_getres", "select", "pselect6"),
    *("epoll_ctl", "epoll_wait", "epoll_pwait", "recv", "recvfrom", "send", "sendto"),
)
# What `import` needs.
READING_FILES: tuple[Rule, ...] = (
    ("open", 1, _WRITING, 0),
    ("openat", 2, _WRITING, 0),
    ("ioctl", 1, _WHOLE_INT, _FIOCLEX),
    ("ioctl", 1, _WHOLE_INT, _FIONBIO),
    *("stat", "lstat", "fstat", "newfstatat", "statx", "stat64", "lstat64", "fstat64", "fstatat64"),
    *("access", "faccessat", "faccessat2", "readlink", "readlinkat", "getdents64", "getcwd"),
    *("lseek", "_llseek", "pread64", "fcntl", "fcntl64", "uname", "sysinfo", "getuid", "geteuid", "getgid", "getegid"),
)

# From seccomp.h.
_ALLOW = 0x7FFF0000
_REFUSE = 0x00050000 | errno.ENOSYS  # The error on which libraries try an older call.
_OTHER_ARCHITECTURES, _ALL_THREADS = 2, 4
_CONDITION = "IiQQ"  # struct scmp_arg_cmp
_MASKED_EQUAL = 7
_UNKNOWN_CALL = -1


def allow_only(rules: Iterable[Rule]) -> str | None:
    """Makes every other call fail, in all threads and for good. Returns the reason if this system cannot."""
    if sys.platform != "linux":
        return "this system is not Linux"
    try:
        import ctypes

        library = ctypes.CDLL("libseccomp.so.2")
    except ImportError:
        return "this Python was built without ctypes"
    except OSError:
        return "libseccomp is not installed"
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_REFUSE))
    results = [
        library.seccomp_attr_set(context, _OTHER_ARCHITECTURES, _REFUSE),
        library.seccomp_attr_set(context, _ALL_THREADS, 1),
    ]
    for rule in (*rules, ("tgkill", 0, _WHOLE_INT, os.getpid())):  # `abort` signals its own process.
        name, *condition = (rule,) if isinstance(rule, str) else rule
        if (number := library.seccomp_syscall_resolve_name(str(name).encode())) != _UNKNOWN_CALL:
            test = struct.pack(_CONDITION, condition[0], _MASKED_EQUAL, *condition[1:]) if condition else None
            results.append(library.seccomp_rule_add_array(context, _ALLOW, number, int(bool(condition)), test))
    failure = min(results) or library.seccomp_load(context)
    library.seccomp_release(context)
    return f"the filter was refused ({os.strerror(abs(failure))})" if failure else None


def why_no_syscall_filter() -> str | None:
    """Loads the game workers' filter in a process that is started as they are."""
    import subprocess  # Workers import this module, and these would slow their start.

    from arena_server.engine.processes.environment import child_environment

    command = [sys.executable, "-P", "-m", __name__]
    trial = subprocess.run(command, env=child_environment(), capture_output=True, text=True, check=False)
    if trial.returncode:
        return f"a trial of the filter ended with status {trial.returncode}"
    return trial.stdout.strip() or None


if __name__ == "__main__":
    print(allow_only(COMPUTING) or "", flush=True)
    os._exit(0)
