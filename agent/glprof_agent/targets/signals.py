"""Takes the signals that were meant for the program, and tells which of them it has not had itself."""

import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from glprof_agent.workers import worker

ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
_TAKEN = ENDING | {signal.SIGUSR1, signal.SIGUSR2}


class Received(NamedTuple):
    number: int
    reached_group: bool  # As from the terminal, or `kill %1`: everyone in our process group has it.


class SignalRelay:
    """Make it before any thread is started, since threads inherit the signal mask."""

    def __init__(self) -> None:
        self.ignored = {number for number in _TAKEN if signal.getsignal(number) == signal.SIG_IGN}
        self.first_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _TAKEN)
        self._witness = _start_witness()

    def received(self) -> Iterator[Received]:
        numbers = []
        while info := signal.sigtimedwait(_TAKEN, 0):
            numbers.append(info.si_signo)
        if numbers:
            witness, self._witness = self._witness, _start_witness()
            bits = _dismiss(witness)
            yield from (Received(number, bool(bits >> (number - 1) & 1)) for number in numbers)


def _start_witness() -> "subprocess.Popen[bytes]":
    """The kernel does not say whether a signal went to us or to our group. This member of the group inherits our
    mask, so one that went to the group stays pending in it. It ends when we do."""
    quiet = subprocess.DEVNULL
    witness = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={})
    worker.pids.add(witness.pid)
    return witness


def _dismiss(witness: "subprocess.Popen[bytes]") -> int:
    """Its pending signals, a bit for each."""
    status = b""
    with suppress(OSError):
        status = Path(f"/proc/{witness.pid}/status").read_bytes()
    witness.kill()
    witness.communicate()
    worker.pids.discard(witness.pid)
    pending = re.search(rb"ShdPnd:\s*(\w+)", status)
    return int(pending[1], 16) if pending else 0
