"""Starts the program with the probe in it, and stands in for it towards the shell."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

from glprof_agent import helpers, probe
from glprof_protocol.errors import GlprofError

_PR_SET_CHILD_SUBREAPER = 36
_SI_KERNEL = 0x80
_PASSED_ON = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
# How long processes that were left behind, and do not use GL, get to start using it.
_GRACE_S = 5.0


class Launch:
    """Make it before any thread is started, since it takes over this process's signals."""

    def __init__(self, command: list[str], *, stdout_to_stderr: bool = False) -> None:
        self.command = command
        self.exit_status: int | None = None
        self.last_signal: int | None = None
        self._stdout_to_stderr = stdout_to_stderr
        self._pid: int | None = None
        self._needed_s = time.monotonic()
        self._said_waiting = False
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED_ON)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # Orphans come to us, so that a launcher script may exit before its game.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def start(self, address: str) -> None:
        try:
            self._pid = os.posix_spawnp(
                self.command[0],
                self.command,
                _environment(address),
                file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)] if self._stdout_to_stderr else [],
                setsigmask=self._mask,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these.
            )
        except (OSError, ValueError) as error:
            reason = "there is no such program" if isinstance(error, FileNotFoundError) else error.args[-1]
            raise GlprofError(f"Cannot run {self.command[0]!r}: {reason}.") from None

    def pass_signals_on(self) -> bool:
        """Says whether there was any."""
        received = False
        while info := signal.sigtimedwait(_PASSED_ON, 0):
            received, self.last_signal = True, info.si_signo
            # The terminal sends its signals to the program itself. But only the session's leader hears it hang up.
            if info.si_code != _SI_KERNEL or (info.si_signo == signal.SIGHUP and os.getsid(0) == os.getpid()):
                is_alive = self._pid is not None and self.exit_status is None
                for pid in [self._pid or 0] if is_alive else [process.pid for process in _children()]:
                    with suppress(ProcessLookupError, PermissionError):
                        os.kill(pid, info.si_signo)
        return received

    def is_running(self, gl_pids: Collection[int], drew_frames: bool) -> bool:
        self._reap()
        if self.exit_status is None or gl_pids:
            self._needed_s = time.monotonic()
            return True
        left = _children()
        if left and not drew_frames and not self._said_waiting and time.monotonic() - self._needed_s > _GRACE_S:
            self._said_waiting = True
            pids = ", ".join(str(process.pid) for process in left)
            print(f"glprof: waiting for what the program left running (pid {pids}). Ctrl-C ends that.", file=sys.stderr)
        may_come = not drew_frames or time.monotonic() - self._needed_s < _GRACE_S
        return bool(left) and may_come and self.last_signal is None

    def caveats(self, any_joined: bool) -> list[str]:
        return [] if any_joined else [f"{self.command[0]} made no GL call that the probe could see."]

    def end(self) -> None:
        """Ends the program and all that it started: politely, then not."""
        for number, patience_s in ((signal.SIGTERM, 2.0), (signal.SIGKILL, 2.0)):
            for process in _children(recursive=True):
                with suppress(psutil.Error):
                    process.send_signal(number)
            deadline_s = time.monotonic() + patience_s
            while _children() and time.monotonic() < deadline_s:
                time.sleep(0.01)
                self._reap()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.exit_status = code if code >= 0 else 128 - code


def _children(*, recursive: bool = False) -> list[psutil.Process]:
    return [child for child in psutil.Process().children(recursive) if child.pid not in helpers.pids]


def _environment(address: str) -> dict[bytes, bytes]:
    # As the shell gave it: Python and its libraries add to `os.environ`.
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    environment = {name: value for name, _, value in entries if name}
    environment.pop(b"GLPROF_KEY", None)
    environment[b"GLPROF_AGENT"] = address.encode()
    library = os.fsencode(probe.library_path())
    if b" " in library or b":" in library:  # The loader would split the path there.
        library = f"/proc/{os.getpid()}/fd/{os.open(library, os.O_RDONLY)}".encode()
    others = environment.get(b"LD_PRELOAD", b"").replace(b":", b" ").split()
    environment[b"LD_PRELOAD"] = b":".join([library, *(other for other in others if other != library)])
    # A program built with AddressSanitizer otherwise refuses to start behind a preloaded library.
    environment[b"ASAN_OPTIONS"] = b":".join(
        filter(None, [b"verify_asan_link_order=0", environment.get(b"ASAN_OPTIONS")])
    )
    return environment
