"""Function names as people write them."""

import re
from contextlib import suppress

import pycxxfilt

_CLONE = re.compile(r"(\.(cold|part|isra|constprop|lto_priv|llvm|localalias|lto)(\.\d+)?)+$")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_ESCAPE = re.compile(r"\$(u[0-9a-f]+|[A-Z]{1,2})\$")
_RUST_SIGNS = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
_OPERATOR = re.compile(r"operator(\(\)|\s*[^\w\s(]+| [^(]+)")
_MAX_LETTERS = 400


def readable(symbol: str) -> str:
    """Demangled, without a version, parameters or return type. The parts that a compiler splits off count as one."""
    symbol = _CLONE.sub("", symbol.partition("@")[0])
    name = None
    with suppress(ValueError):  # GCC and LLVM disagree on the mangling of a few templates.
        name = pycxxfilt.demangle(symbol) if symbol.startswith(("_Z", "_R")) else None
    if name and _RUST_HASH.search(name):
        name = _RUST_ESCAPE.sub(_rust_sign, _RUST_HASH.sub("", name).replace("_$", "$").replace("..", "::"))
    elif name and symbol.startswith("_Z"):
        name = _without_signature(name)
    return (name or symbol)[:_MAX_LETTERS]


def _rust_sign(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16) % 0x110000) if escape[1][0] == "u" else _RUST_SIGNS.get(escape[1], escape[0])


def _without_signature(name: str) -> str:
    masked = _OPERATOR.sub(lambda found: "_" * len(found[0]), name)
    depth, spaces, end = 0, [-1], len(name)
    for at, letter in enumerate(masked):
        if letter == "(" and not depth and not masked.startswith("(anonymous", at):
            end = at
        elif letter == " " and not depth and end == len(name):
            spaces.append(at)
        depth += (letter in "(<{[") - (letter in ")>}]")
    return name[spaces[-1] + 1 : end]
