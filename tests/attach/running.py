"""Programs that are running, and what is recorded of them. The benchmark uses this too."""

import ctypes
import os
import re
import select
import subprocess
from collections import Counter

import glprof
from glprof_agent.targets.attach import processes
from tests import support

_PR_SET_PTRACER = 0x59616D61


class Running:
    def __init__(self, process):
        self.process, self.pid = process, process.pid
        self.greeting = self._read()

    def tell(self, line=""):
        print(line, file=self.process.stdin, flush=True)
        return self._read()

    def is_unharmed(self):
        """It answers, draws on, and no debugger is left on it."""
        return int(self.tell()) < int(self.tell()) and processes.status(self.pid)["TracerPid"] == "0"

    def has_probe(self):
        return "libglprof" in dict(processes.libraries(self.pid))

    def _read(self):
        assert select.select([self.process.stdout], [], [], 30)[0], "The program hangs."
        line = self.process.stdout.readline()
        assert line, f"The program ended with status {self.process.wait()}."
        return line.strip()


def allow_attaching():
    """For a child about to exec, so that the tests pass under any user where ptrace_scope is 1."""
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(-1), 0, 0, 0)


def record(path, pid, *options, frames=3, gather="calls", **run_options):
    options = ("--pid", pid, "--max-frames", frames, "--gather", gather, *options)
    return support.glprof("record", "-o", path, "--force", *options, **run_options)


def frame_counts(path):
    """For each frame, how often each function was called."""
    with glprof.open(path) as recording:
        found = (recording.functions(frames=frame) for frame in range(len(recording.frames)))
        return [Counter(dict(zip(rows["name"].tolist(), rows["count"].tolist(), strict=True))) for rows in found]


def frame_counts_under_run(path, command, frames=4):
    unread, unwritten = os.pipe()  # An input that never ends.
    try:
        support.record(path, command, "--max-frames", frames, "--gather", "calls", stdin=unread)
    finally:
        os.close(unread)
        os.close(unwritten)
    return frame_counts(path)


def attach(spawn, pid):
    """`glprof attach` on a free port: its process, and the HOST:PORT that it printed."""
    agent = spawn([*support.GLPROF, "attach", "--listen", "127.0.0.1:0", pid], stderr=subprocess.PIPE)
    line = agent.stderr.readline()
    found = re.search(r"listening on (\S+:\d+)", line)
    assert found, line
    return agent, found[1]
