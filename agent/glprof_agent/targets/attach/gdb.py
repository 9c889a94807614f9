"""Drives gdb through its machine interface, with each thread stopped or running on its own."""

import os
import re
import select
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from glprof_protocol.errors import GlprofError

_SETTINGS = (
    "set non-stop on",
    "set mi-async on",
    "set confirm off",
    "set auto-load off",
    "set displaced-stepping off",
    # gdb is to read none of the program's files. That is slow, and wrong once an upgrade has replaced them.
    "set sysroot /dev/null",
    "handle all nostop noprint pass",
    "handle SIGINT nostop noprint pass",
)
_EVENT = re.compile(r'([*=][\w-]+),(?:.*?\b(?:thread-)?id="(\w+)")?')


class Gdb:
    def __init__(self) -> None:
        self.threads: set[str] = set()
        self.stops: dict[str, int] = {}  # Each stopped thread's next instruction, in the order they stopped.
        self._has_ended = False
        self._unread = b""
        self._result: str | None = None
        settings = [part for setting in _SETTINGS for part in ("-iex", setting)]
        self._process = subprocess.Popen(
            ["gdb", "--nx", "--quiet", "--interpreter=mi", *settings],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )

    def attach(self, pid: int) -> None:
        """Leaves every thread stopped."""
        self.run(f"-target-attach {pid}")
        self._wait_for_all()

    def stop_all(self) -> None:
        self.run("-exec-interrupt --all")
        self._wait_for_all()

    def resume(self, *, but: str | None = None) -> None:
        for thread in [thread for thread in self.stops if thread != but]:
            self.resume_one(thread)

    def resume_one(self, thread: str) -> None:
        if self.stops.pop(thread, None) is not None:
            self.run(f"-exec-continue --thread {thread}")

    def run(self, command: str) -> str:
        assert self._process.stdin
        self._result = None
        with suppress(BrokenPipeError):
            self._process.stdin.write(command.encode() + b"\n")
        while self._result is None:
            self._read(None)
        if self._result.startswith("^error"):
            self._check_program()
            raise GlprofError(f"gdb failed: {self._result.partition('msg=')[2]}")
        return self._result

    def evaluate(self, thread: str, expression: str) -> int:
        result = self.run(f'-data-evaluate-expression --thread {thread} --frame 0 "(unsigned long)({expression})"')
        return int(result.split('"')[1])

    def wait(self, condition: Callable[[], object], timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        while not condition() and time.monotonic() < deadline_s:
            self._check_program()
            self._read(max(deadline_s - time.monotonic(), 0))
        return bool(condition())

    def close(self) -> None:
        """With all threads stopped, none can be on its way into a breakpoint that gdb no longer answers."""
        with suppress(GlprofError):
            if self.threads:
                self.stop_all()
                self.run("-break-delete")
                self.run("-target-detach")
        self._process.communicate(b"-gdb-exit\n")

    def _wait_for_all(self) -> None:
        # A thread that began meanwhile has to be asked too.
        while not self.wait(lambda: self.threads <= self.stops.keys(), 0.1):
            self.run("-exec-interrupt --all")

    def _check_program(self) -> None:
        if self._has_ended:
            raise GlprofError("The program ended while glprof was attaching.")

    def _read(self, timeout_s: float | None) -> None:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], timeout_s)[0]:
            return
        data = os.read(self._process.stdout.fileno(), 1 << 16)
        if not data:
            raise GlprofError("gdb ended while attaching. Check that `gdb --version` works.")
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._take(line.decode(errors="replace"))

    def _take(self, line: str) -> None:
        if line.startswith("^"):
            self._result = line
        match (event := _EVENT.match(line)) and event.groups():
            case "=thread-created", str(thread):
                self.threads.add(thread)
            case "=thread-exited", str(thread):
                self.threads.discard(thread)
                self.stops.pop(thread, None)
            case "=thread-group-exited", _:
                self._has_ended = True
            case "*stopped", str(thread) if address := re.search(r'\baddr="(0x\w+)"', line):
                self.stops[thread] = int(address[1], 16)
