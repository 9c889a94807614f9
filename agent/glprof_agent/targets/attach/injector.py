"""Has a running program load the probe: python -m MODULE PID LIBRARY ADDRESS.

It borrows a thread that is just entering GL, and so is in neither malloc nor the loader, while the others run on. It is
a process of its own, so that it hands that thread back even if the agent is killed. It prints why it failed, if it did.
"""

import errno
import os
import platform
import signal
import struct
import sys
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path

from glprof_agent.targets.attach import errors, processes
from glprof_agent.targets.attach.gdb import Gdb
from glprof_agent.targets.attach.remote_symbols import Exports
from glprof_protocol.errors import GlprofError

PATIENCE_S = 5
_SWAP_PATIENCE_S = 0.5
_SWAPS = {"libGLX": ["glXSwapBuffers"], "libEGL": ["eglSwapBuffers"]}
# For a program that swaps by an extension, or never. The last is called first thing by every GLX and EGL function.
_OTHER_ENTRIES = {
    **dict.fromkeys(("libGL", "libOpenGL", "libGLESv2"), ("glClear", "glFinish", "glFlush", "glReadPixels")),
    processes.DISPATCH: ("__glDispatchCheckMultithreaded",),
}
_IS_X86 = platform.machine() == "x86_64"
# At a function's entry, these are all that a call destroys and the function may need. None takes a floating point.
_ARGUMENTS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9") if _IS_X86 else tuple(f"x{number}" for number in range(8))
_BORROWED = (*_ARGUMENTS, *(() if _IS_X86 else ("x30",)), "sp", "pc")
_RESULT = "rax" if _IS_X86 else "x0"
_RED_ZONE_BYTES = 128
_AT_ENTRY = 9
_COMMIT_TRIES = 100


class Program:
    def __init__(self, pid: int) -> None:
        self.pid, self.name = pid, f"Process {processes.describe(pid)}"
        self._memory_file = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        self._libraries = processes.libraries(pid)
        # Nobody runs this twice, so it is where a borrowed thread can return to.
        self.entry: int = dict(struct.iter_unpack("QQ", Path(f"/proc/{pid}/auxv").read_bytes()))[_AT_ENTRY]

    def find(self, wanted: Mapping[str, Collection[str]]) -> list[int]:
        """The addresses of those of the functions, by library, that it has."""
        found = []
        for library, base in self._libraries:
            with suppress(OSError, struct.error):  # A file that is mapped, but not loaded.
                found += [Exports(self._memory_file, base).find(name) for name in wanted.get(library, ())]
        return [address for address in found if address]

    def loader_function(self, name: str) -> int:
        found = self.find({"libc": [name]}) or self.find({"libdl": [name]})
        if not found:
            raise GlprofError(f"{self.name} does not use glibc, so it cannot load the probe.")
        return found[-1]

    def text(self, address: int) -> str:
        text = os.pread(self._memory_file, 500, address).partition(b"\0")[0].decode(errors="replace")
        return "".join(letter if letter.isprintable() else "?" for letter in text)


class BorrowedThread:
    """gdb could make calls itself, but before version 14 it then loses the registers of a CPU that has AMX."""

    def __init__(self, gdb: Gdb, name: str, return_address: int) -> None:
        self.name = name
        self._gdb, self._return_address = gdb, return_address
        self._saved = {register: gdb.evaluate(name, f"${register}") for register in _BORROWED}
        gdb.run(f"-break-insert *{return_address:#x}")

    def call(self, function: int, *arguments: int | bytes, alone: bool = False) -> int:
        """Bytes are put on the stack, with a terminator, and passed by address."""
        top, registers = self._saved["sp"] - _RED_ZONE_BYTES, {}
        for register, argument in zip(_ARGUMENTS, arguments, strict=False):
            if isinstance(argument, bytes):
                top = self._push((top - len(argument) - 1) & -16, argument + b"\0")
            registers[register] = top if isinstance(argument, bytes) else argument
        if _IS_X86:
            top = self._push((top & -16) - 8, struct.pack("Q", self._return_address))
        else:
            registers["x30"] = self._return_address
        self._set(registers | {"sp": top, "pc": function})
        # However long it takes: a call cannot be abandoned.
        while self._gdb.stops.get(self.name) != self._return_address:
            if self.name not in self._gdb.threads:
                raise GlprofError("The program ended while glprof was attaching.")
            if alone:
                self._gdb.resume_one(self.name)
            else:
                self._gdb.resume()
            self._gdb.wait(lambda: self.name in self._gdb.stops, 0.1)
        return self._gdb.evaluate(self.name, f"${_RESULT}")

    def close(self) -> None:
        if self.name in self._gdb.threads:
            self._set(self._saved)

    def _push(self, address: int, data: bytes) -> int:
        self._gdb.run(f"-data-write-memory-bytes --thread {self.name} {address:#x} {data.hex()}")
        return address

    def _set(self, registers: dict[str, int]) -> None:
        for register, value in registers.items():
            self._gdb.evaluate(self.name, f"${register} = {value:#x}")
        self._gdb.stops[self.name] = registers["pc"]


def inject(pid: int, library: str, address: str, is_wanted: Callable[[], bool]) -> None:
    program = Program(pid)
    dlopen, dlsym, dlerror = map(program.loader_function, ("dlopen", "dlsym", "dlerror"))
    with closing(Gdb()) as gdb:
        gdb.attach(pid)
        with closing(BorrowedThread(gdb, _await_entry(gdb, program, is_wanted), program.entry)) as thread:
            # A probe that is there already has the program's calls, wherever it came from.
            handle = thread.call(dlopen, b"libglprof.so", os.RTLD_NOW | os.RTLD_NOLOAD)
            if not (handle := handle or thread.call(dlopen, os.fsencode(library), os.RTLD_NOW)):
                raise GlprofError(f"{program.name} cannot load the probe: {program.text(thread.call(dlerror))}.")
            plan, count, commit, join = steps = [
                thread.call(dlsym, handle, f"glprof_probe_{step}".encode())
                for step in ("plan", "planned_count", "commit", "join")
            ]
            if not all(steps):
                raise GlprofError(f"{program.name} has the probe of another version of glprof. Use that version.")
            if reason := thread.call(plan):
                raise errors.cannot_catch(program.name, program.text(reason))
            if thread.call(count):
                errors.check_commit(program.name, _commit(gdb, thread, commit))
            errors.check_join(program.name, thread.call(join, address.encode()) % 2**32)


def _await_entry(gdb: Gdb, program: Program, is_wanted: Callable[[], bool]) -> str:
    """The first thread to enter a swap function, or failing that some other GL function."""
    entries: list[int] = []
    for functions, patience_s in ((_SWAPS, _SWAP_PATIENCE_S), (_OTHER_ENTRIES, PATIENCE_S - _SWAP_PATIENCE_S)):
        for entry in program.find(functions):
            gdb.run(f"-break-insert *{entry:#x}")
            entries.append(entry)
        deadline_s = time.monotonic() + patience_s
        while time.monotonic() < deadline_s and is_wanted():
            for thread in [thread for thread, instruction in gdb.stops.items() if instruction in entries]:
                gdb.run("-break-delete")
                return thread
            gdb.resume()
            gdb.wait(lambda: gdb.stops, 0.05)
    raise GlprofError(
        f"{program.name} drew no frame in {PATIENCE_S} s, and glprof can get in only as it draws. Keep it drawing, and "
        "attach again."
    )


def _commit(gdb: Gdb, thread: BorrowedThread, commit: int) -> int:
    for _ in range(_COMMIT_TRIES):
        gdb.stop_all()
        instructions = list(gdb.stops.values())
        status = thread.call(commit, struct.pack(f"{len(instructions)}Q", *instructions), len(instructions), alone=True)
        if status % 2**32 != errno.EAGAIN:
            break
        gdb.resume(but=thread.name)
    return status % 2**32


def main() -> None:
    parent, signals = os.getppid(), []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: signals.append(number))
    try:
        inject(int(sys.argv[1]), sys.argv[2], sys.argv[3], lambda: not signals and os.getppid() == parent)
    except GlprofError as error:
        sys.exit(str(error))
    except (FileNotFoundError, ProcessLookupError):
        sys.exit("The program ended while glprof was attaching.")


if __name__ == "__main__":
    main()
