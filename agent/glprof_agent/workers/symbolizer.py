"""Names places in programs and libraries. Run as a worker, since reading debug information can take seconds.

Each line on stdin is a list of places, and gets the same list with what could be found.
"""

import bisect
import ctypes
import sys
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import msgspec
from elftools.elf.elffile import ELFFile

from glprof_protocol.levels.stacks import StackFrame

_DEBUG_FILES = "/usr/lib/debug/.build-id"


class Module:
    def __init__(self, path: str) -> None:
        self._files: list[Any] = [ELFFile.load_from_path(path)]
        # Distributions keep a stripped file's symbols under its build id.
        if section := self._files[0].get_section_by_name(".note.gnu.build-id"):
            build_id = next(section.iter_notes())["n_desc"]
            with suppress(OSError):
                self._files.insert(0, ELFFile.load_from_path(f"{_DEBUG_FILES}/{build_id[:2]}/{build_id[2:]}.debug"))
        self._lines: dict[int, list[tuple[int, str | None, int]]] = {}

    def function_at(self, address: int) -> str | None:
        index = bisect.bisect_right(self._functions, address, key=lambda function: function[0]) - 1
        return _demangled(self._functions[index][2]) if index >= 0 and address < self._functions[index][1] else None

    def line_at(self, address: int) -> tuple[str | None, int | None]:
        if self._dwarf is None:
            return None, None
        offset = self._ranges.cu_offset_at_addr(address) if self._ranges else None
        for unit in (
            self._dwarf.iter_CUs()
            if self._ranges is None
            else [self._dwarf.get_CU_at(offset)]
            if offset is not None
            else []
        ):
            if unit.cu_offset not in self._lines:
                self._lines[unit.cu_offset] = self._read_lines(unit)
            lines = self._lines[unit.cu_offset]
            index = bisect.bisect_right(lines, address, key=lambda line: line[0]) - 1
            if index >= 0 and lines[index][1]:
                return lines[index][1], lines[index][2]
        return None, None

    @cached_property
    def _functions(self) -> list[tuple[int, int, str]]:
        sections = (file.get_section_by_name(name) for name in (".symtab", ".dynsym") for file in self._files)
        table = next((section for section in sections if hasattr(section, "iter_symbols")), None)
        return sorted(
            (symbol["st_value"], symbol["st_value"] + symbol["st_size"], symbol.name)
            for symbol in (table.iter_symbols() if table else ())
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
        )

    @cached_property
    def _dwarf(self) -> Any:
        return next((file.get_dwarf_info() for file in self._files if file.get_section_by_name(".debug_line")), None)

    @cached_property
    def _ranges(self) -> Any:
        return self._dwarf.get_aranges()

    def _read_lines(self, unit: Any) -> list[tuple[int, str | None, int]]:
        """In order of address. The end of a run of code has no file."""
        program = self._dwarf.line_program_for_CU(unit)
        states = [entry.state for entry in program.get_entries() if entry.state] if program else []
        names = [entry.name.decode(errors="replace") for entry in program["file_entry"]] if program else []
        first = 0 if program and program["version"] >= 5 else 1
        lines = [
            (state.address, None if state.end_sequence else names[state.file - first], state.line) for state in states
        ]
        return sorted(lines, key=lambda line: (line[0], line[1] is not None))


@cache
def _demangled(name: str) -> str:
    with suppress(OSError):
        demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
        demangle.restype = ctypes.c_char_p
        if name.startswith("_Z") and (plain := demangle(name.encode(), None, None, None)):
            return str(plain.decode(errors="replace"))
    return name


@cache
def _module(path: str) -> Module:
    return Module(path)


@cache
def _named(place: StackFrame) -> StackFrame:
    # pyelftools raises all sorts of errors on a file that is damaged or too new, and module and offset still stand.
    with suppress(Exception):
        module = _module(place.module)
        place = msgspec.structs.replace(place, function=module.function_at(place.offset))
        file, line = module.line_at(place.offset)
        place = msgspec.structs.replace(place, file=file, line=line)
    return place


if __name__ == "__main__":
    for question in sys.stdin.buffer:
        places = [_named(place) for place in msgspec.json.decode(question, type=list[StackFrame])]
        print(msgspec.json.encode(places).decode(), flush=True)
