"""The part of elfutils that naming addresses takes. elfutils/libdwfl.h and libdw.h explain each function."""

import ctypes
from ctypes import Structure, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from functools import cache

from glprof_protocol.errors import GlprofError

MISSING = "elfutils' libdw is not installed. On Debian and Ubuntu: sudo apt install libdw1"

TAG_INLINED_SUBROUTINE, TAG_SUBPROGRAM = 0x1D, 0x2E
AT_NAME, AT_CALL_FILE, AT_CALL_LINE, AT_LINKAGE_NAME = 0x03, 0x58, 0x59, 0x6E


class Callbacks(Structure):
    _fields_ = tuple((name, c_void_p) for name in ("find_elf", "find_debuginfo", "section_address", "debuginfo_path"))


class Opaque(Structure):
    """A Dwarf_Die or a Dwarf_Attribute."""

    _fields_ = (("words", c_void_p * 4),)


class Symbol(Structure):
    _fields_ = (("name_and_kind", c_uint64), ("value", c_uint64), ("size", c_uint64))


class ProgramHeader(Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("type", "flags")),
        *((name, c_uint64) for name in ("offset", "address", "physical_address", "file_size", "size", "alignment")),
    )


_P = c_void_p
_FUNCTIONS = {
    "dwfl_begin": (_P, _P),
    "dwfl_end": (None, _P),
    "dwfl_module_getdwarf": (_P, _P, _P),
    "dwfl_report_elf": (_P, _P, c_char_p, c_char_p, c_int, c_uint64, c_bool),
    "dwfl_report_end": (c_int, _P, _P, _P),
    "dwfl_module_getelf": (_P, _P, _P),
    "dwfl_module_build_id": (c_int, _P, _P, _P),
    "dwfl_module_addrinfo": (c_char_p, _P, c_uint64, _P, _P, _P, _P, _P),
    "dwfl_module_addrdie": (_P, _P, c_uint64, _P),
    "dwfl_module_nextcu": (_P, _P, _P, _P),
    "dwarf_haspc": (c_int, _P, c_uint64),
    "dwarf_getscopes": (c_int, _P, c_uint64, _P),
    "dwarf_getscopes_die": (c_int, _P, _P),
    "dwarf_tag": (c_int, _P),
    "dwarf_attr_integrate": (_P, _P, c_uint, _P),
    "dwarf_formstring": (c_char_p, _P),
    "dwarf_formudata": (c_int, _P, _P),
    "dwarf_decl_file": (c_char_p, _P),
    "dwarf_decl_line": (c_int, _P, _P),
    "dwarf_getsrc_die": (_P, _P, c_uint64),
    "dwarf_lineno": (c_int, _P, _P),
    "dwarf_linesrc": (c_char_p, _P, _P, _P),
    "dwarf_getsrcfiles": (c_int, _P, _P, _P),
    "dwarf_filesrc": (c_char_p, _P, c_size_t, _P, _P),
    "gelf_getphdr": (_P, _P, c_int, _P),
    "elf_rawfile": (_P, _P, _P),
    "free": (None, _P),
}


@cache
def load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libdw.so.1")
    except OSError:
        raise GlprofError(f"Functions cannot be named, since {MISSING}") from None
    for name, (returns, *takes) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = returns, takes
    return library
