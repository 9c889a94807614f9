"""glprof's own process: a name by which others on its host can tell that it has died, and its environment."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

_M_ARENA_MAX = -8
_own_variables: set[str] = set()


def own_name() -> str | None:
    """None where the system has no such names."""
    space = _pid_space()
    return space and f"{space} {os.getpid()}"


def has_died(name: str | None) -> bool:
    """False if it lives, and also if it belongs to another host or container."""
    import psutil

    space, _, pid = (name or "").rpartition(" ")
    if space != _pid_space() or not pid.isdecimal() or not 0 < int(pid[:10]) < 2**31:
        return False
    with suppress(psutil.Error):
        if psutil.Process(int(pid[:10])).status() == psutil.STATUS_ZOMBIE:
            return True
    return not psutil.pid_exists(int(pid[:10]))


def share_host(name: str | None, other: str | None) -> bool:
    return name is not None and other is not None and name.partition(" ")[0] == other.partition(" ")[0]


def _pid_space() -> str | None:
    with suppress(OSError):
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    return None


def set_own_default(name: str, value: str) -> None:
    """A variable for glprof's own libraries, which a program that it starts must not get."""
    if name not in os.environ:
        os.environ[name] = value
        _own_variables.add(name)


def spare_address_space() -> None:
    """Under `ulimit -v`. Each thread's own heap would take 64 MiB of it."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def given_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _own_variables}
