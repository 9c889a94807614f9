"""The agent as a thread of the very program that it profiles."""

import atexit
import ctypes
import sys
import threading
from collections.abc import Collection
from contextlib import closing

from glprof_agent import late, probe
from glprof_agent.agent import Agent
from glprof_protocol.address import Address
from glprof_protocol.keys import Key

_NAME = "This program"
# How long the program's exit may wait for a client to take the end of its recording.
_EXIT_PATIENCE_S = 10


class OwnProcess:
    def __init__(self) -> None:
        self.command = sys.orig_argv
        self.exit_status: int | None = None
        self.is_ending = False

    def start(self, address: str) -> None:
        library = probe.library()
        library.glprof_probe_plan.restype = ctypes.c_char_p
        if reason := library.glprof_probe_plan():
            raise late.cannot_catch(_NAME, reason.decode(errors="replace"))
        late.check_commit(_NAME, library.glprof_probe_commit(None, ctypes.c_size_t(0)))
        late.check_join(_NAME, library.glprof_probe_join(address.encode()))

    def is_running(self, gl_pids: Collection[int], drew_frames: bool) -> bool:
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
