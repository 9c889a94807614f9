"""The agent as a thread of the very program that it profiles."""

import atexit
import ctypes
import sys
import threading
import time
from collections.abc import Collection
from contextlib import closing

from glprof_agent import late, probe
from glprof_agent.agent import Agent
from glprof_protocol.address import Address
from glprof_protocol.keys import Key

_NAME = "This program"
# How long the program's exit may wait for a client to take the end of its recording.
_EXIT_PATIENCE_S = 10
_LOOK_S = 0.5


class OwnProcess:
    def __init__(self) -> None:
        self.command = sys.orig_argv
        self.exit_status: int | None = None
        self.is_ending = False
        # Not probe.library(), which would keep the interpreter's lock while it waits for the loader's.
        self._library = ctypes.CDLL(str(probe.library_path()))
        self._library.glprof_probe_plan.restype = ctypes.c_char_p
        self._looked_s = 0.0

    def start(self, address: str) -> None:
        if reason := self._library.glprof_probe_plan():
            raise late.cannot_catch(_NAME, reason.decode(errors="replace"))
        # With the interpreter's lock kept, no other Python thread can be setting out on a GL call.
        late.check_commit(_NAME, probe.library().glprof_probe_commit(None, ctypes.c_size_t(0)))
        late.check_join(_NAME, self._library.glprof_probe_join(address.encode()))

    def is_running(self, gl_pids: Collection[int], drew_frames: bool) -> bool:
        if time.monotonic() > self._looked_s + _LOOK_S:  # The program may yet load a GL that cannot be caught.
            self._looked_s = time.monotonic()
            self._library.glprof_probe_note_caveats()
        return not self.is_ending

    def caveats(self, any_joined: bool) -> list[str]:
        return []


def is_preloaded() -> bool:
    return hasattr(ctypes.CDLL(None), "glprof_probe_bind")


def serve(address: Address, key: Key) -> Address:
    """Until the program exits. Returns where it listens."""
    target = OwnProcess()
    agent = Agent(target, address, key, in_program=True)
    try:
        agent.step()
    except BaseException:
        agent.close()
        raise

    def run() -> None:
        with closing(agent):
            while not agent.is_done:
                agent.step()

    def end() -> None:
        target.is_ending = True
        thread.join(_EXIT_PATIENCE_S)  # In a forked child the thread counts as ended.

    thread = threading.Thread(target=run, name="glprof agent", daemon=True)
    thread.start()
    atexit.register(end)
    assert isinstance(agent.address, Address)
    return agent.address
