"""Finds this user's desktop session, which a command that comes through ssh knows nothing of."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

_SESSION_VARIABLES = (
    *("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP"),
)
_X_SOCKETS = Path("/tmp/.X11-unix")


def find_session() -> dict[str, str]:
    """The variables that most of this user's graphical processes have, else a bare X server of this user's."""
    sessions: Counter[tuple[tuple[str, str], ...]] = Counter()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.uids().real == os.getuid() and _has_display(variables := process.environ()):
                sessions[tuple((name, variables[name]) for name in _SESSION_VARIABLES if name in variables)] += 1
    if sessions:
        return dict(max(sessions, key=lambda one: (_is_login(dict(one)), sessions[one])))
    own = [path.name for path in sorted(_X_SOCKETS.glob("X[0-9]*")) if path.lstat().st_uid == os.getuid()]
    return {"DISPLAY": f":{own[0][1:]}"} if own else {}


def _is_login(variables: Mapping[str, str]) -> bool:
    return variables.get("XDG_SESSION_TYPE") in ("x11", "wayland")


def _has_display(variables: Mapping[str, str]) -> bool:
    """One of this machine, and not one that ssh forwards."""
    if x11 := re.fullmatch(r":(\d+)(\.\d+)?", variables.get("DISPLAY", "")):
        return (_X_SOCKETS / f"X{x11[1]}").exists()
    wayland = variables.get("WAYLAND_DISPLAY")
    return bool(wayland and Path(variables.get("XDG_RUNTIME_DIR", "/"), wayland).is_socket())
