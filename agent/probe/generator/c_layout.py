"""Writes the agent's definition of the shared memory as C."""

import ctypes
import re
import sys
from enum import EnumType
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[3]
sys.path[:0] = [str(_ROOT / "agent"), str(_ROOT / "protocol")]

from glprof_agent.shm import layout  # noqa: E402

FINGERPRINT = layout.fingerprint()


def constants() -> dict[str, int]:
    found = {name: value for name, value in vars(layout).items() if name.isupper() and isinstance(value, int)}
    for name, members in vars(layout).items():
        if isinstance(members, EnumType) and members.__members__:
            found |= {
                f"{_snake(name).upper()}_{key}": member.value
                for key, member in dict[str, Any](members.__members__).items()
            }
    return found


def structures() -> list[dict[str, Any]]:
    return [
        {"name": _snake(part.__name__), "size_bytes": ctypes.sizeof(part), "fields": _fields(part)}
        for part in layout.structures()
    ]


def _fields(part: Any) -> list[dict[str, Any]]:
    fields = []
    for name, kind in part._fields_:
        lengths = ""
        while issubclass(kind, ctypes.Array):
            lengths, kind = f"{lengths}[{kind._length_}]", kind._type_
        # 32-bit x86 would put a 64-bit number at any multiple of four.
        qualifiers = f"_Alignas({ctypes.alignment(kind)}) " + "_Atomic " * (name in getattr(part, "atomic", ()))
        declaration = f"{qualifiers}{_c_type(kind)} {name}{lengths}"
        fields.append({"name": name, "declaration": declaration, "offset": getattr(part, name).offset})
    return fields


def _c_type(kind: Any) -> str:
    if issubclass(kind, ctypes.Structure):
        return f"struct {_snake(kind.__name__)}"
    return "char" if kind is ctypes.c_char else f"{'u' * (kind(-1).value > 0)}int{8 * ctypes.sizeof(kind)}_t"


def _snake(name: str) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()
