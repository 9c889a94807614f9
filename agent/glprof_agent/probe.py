"""The probe's library, which the agent loads too: for its table of functions, its clock and its memory fence."""

import ctypes
import difflib
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

from glprof_protocol.errors import GlprofError


def library_path() -> Path:
    path = Path(str(files("glprof_agent") / "libglprof.so"))
    if sys.platform != "linux" or not path.exists():
        raise GlprofError("This glprof has no probe, so it can only view. Programs are profiled on Linux.")
    return path


@cache
def library() -> ctypes.PyDLL:
    # Not CDLL: these calls are too short to be worth giving up the interpreter's lock.
    loaded = ctypes.PyDLL(str(library_path()))
    loaded.glprof_probe_counter.restype = loaded.glprof_probe_layout_bytes.restype = ctypes.c_uint64
    loaded.glprof_probe_function_name.restype = loaded.glprof_probe_function_kind.restype = ctypes.c_char_p
    return loaded


def fence() -> None:
    library().glprof_probe_fence()


@cache
def function_names() -> list[str]:
    count = library().glprof_probe_function_count()
    return [library().glprof_probe_function_name(function).decode() for function in range(count)]


@cache
def function_kinds() -> list[str]:
    return [library().glprof_probe_function_kind(function).decode() for function in range(len(function_names()))]


def find_function(name: str) -> int:
    typed = name.strip().removesuffix("()")
    for function, known in enumerate(function_names()):
        if known.lower() == typed.lower():
            return function
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(typed[:100], function_names(), 1))
    raise GlprofError(f"{name[:100]!r} is not a GL, GLX or EGL function.{hint}")
