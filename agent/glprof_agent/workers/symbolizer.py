"""Names addresses. Run as a worker, since reading debug information can take seconds."""

import bisect
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from glprof_protocol.symbols.symbolizer import Frame, Symbolizer

MODULE = "glprof_agent.workers.symbolizer"


class Address(Struct, array_like=True):
    path: str  # Empty for code that was made at run time.
    build_id: str  # Empty if it is not known.
    address: int


class Question(Struct):
    pid: int
    addresses: list[Address]
    names_all: bool  # Code without a name gets one from its place.


class Answer(Struct, array_like=True):
    build_id: str
    frames: list[Frame]


class _JitMap:
    """The file in which a JIT compiler names its code for perf."""

    def __init__(self, pid: int) -> None:
        self._path = Path(f"/tmp/perf-{pid}.map")
        self._read_bytes = 0
        self._functions: list[tuple[int, int, str]] = []

    def refresh(self) -> None:
        with suppress(OSError):
            if self._path.is_file() and self._path.stat().st_size > self._read_bytes:
                with self._path.open("rb") as file:
                    file.seek(self._read_bytes)
                    lines = file.read().rpartition(b"\n")[0]
                self._read_bytes += len(lines)
                for line in lines.decode(errors="replace").splitlines():
                    with suppress(ValueError):
                        start, size, name = line.split(maxsplit=2)
                        self._functions.append((int(start, 16), int(size, 16), name[:400]))
                self._functions.sort(key=lambda function: function[0])

    def name_at(self, address: int) -> str:
        index = bisect.bisect_right(self._functions, address, key=lambda function: function[0])
        start, size, name = self._functions[index - 1] if index else (0, 0, "")
        return name if address < start + size else "[generated code]"


_jit_map = cache(_JitMap)


@cache
def _symbolizer(pid: int, path: str, build_id: str) -> Symbolizer:
    """The program may see other files than we do. One that has been rebuilt since would give wrong names."""
    places = [f"/proc/{pid}/root{path}", path, f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"]
    with suppress(OSError):
        if os.path.samefile(*places[:2]):  # noqa: PTH121
            del places[0]  # Debug files are looked for beside it, perhaps after the process has gone.
    found = (Symbolizer(place, path) for place in places if os.path.isfile(place))  # noqa: PTH113
    return next((each for each in found if build_id in ("", each.build_id)), None) or Symbolizer("", path)


def _answer(question: Question, wanted: Address) -> Answer:
    if not wanted.path:
        return Answer("", [Frame(_jit_map(question.pid).name_at(wanted.address))])
    module = _symbolizer(question.pid, wanted.path, wanted.build_id)
    return Answer(module.build_id, (module.frames_or_place if question.names_all else module.frames_at)(wanted.address))


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        asked = msgspec.json.decode(line, type=Question)
        _jit_map(asked.pid).refresh()
        print(msgspec.json.encode([_answer(asked, address) for address in asked.addresses]).decode(), flush=True)
