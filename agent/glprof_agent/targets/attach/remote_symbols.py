"""Finds a library's functions in a process's memory. Its file will not do: an upgrade may have replaced that."""

import itertools
import os
import struct
from typing import Any

_PT_DYNAMIC = 2
_DT_STRTAB, _DT_SYMTAB, _DT_GNU_HASH = 5, 6, 0x6FFFFEF5
_PROGRAM_HEADER_BYTES, _SYMBOL_BYTES, _ENTRY_BYTES = 56, 24, 16


class Exports:
    def __init__(self, memory_file: int, base: int) -> None:
        self._memory_file, self._base = memory_file, base
        self._tables: dict[int, int] = {}
        headers_at, header_count = self._read("32xQ16xH", base)
        for header in range(header_count):
            kind, offset, size_bytes = self._read("I12xQ16xQ", base + headers_at + header * _PROGRAM_HEADER_BYTES)
            if kind == _PT_DYNAMIC:
                entries = self._read(f"{size_bytes // _ENTRY_BYTES * 2}Q", base + offset)
                # The loader has made addresses of these, unless they are read-only.
                addresses = (value if value >= base else base + value for value in entries[1::2])
                self._tables = dict(zip(entries[::2], addresses, strict=True))

    def find(self, name: str) -> int | None:
        if _DT_GNU_HASH not in self._tables:
            return None
        wanted, name_hash = name.encode() + b"\0", 5381
        for letter in wanted[:-1]:
            name_hash = (name_hash * 33 + letter) % 2**32
        bucket_count, first_hashed, bloom_words = self._read("III", self._tables[_DT_GNU_HASH])
        buckets = self._tables[_DT_GNU_HASH] + 16 + 8 * bloom_words
        (first,) = self._read("I", buckets + 4 * (name_hash % bucket_count))
        for index in itertools.count(first) if first else ():
            name_at, section, offset = self._read("I2xHQ", self._tables[_DT_SYMTAB] + index * _SYMBOL_BYTES)
            if section and os.pread(self._memory_file, len(wanted), self._tables[_DT_STRTAB] + name_at) == wanted:
                return self._base + int(offset)
            if self._read("I", buckets + 4 * (bucket_count + index - first_hashed))[0] & 1:
                break
        return None

    def _read(self, layout: str, address: int) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", os.pread(self._memory_file, struct.calcsize(f"<{layout}"), address))
