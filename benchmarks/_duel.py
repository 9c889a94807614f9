"""Two copies of a program take turns on the machine, so that a busy neighbour weighs on both alike."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from tests import support

TURN_S = 0.5
TURNS = int(os.environ.get("BENCH_TURNS", 40))
_WARM_UP_S = 3

Launcher = Callable[[list[object]], list[object]]


@dataclass
class Copy:
    process: subprocess.Popen[bytes]
    counter: np.memmap
    frames: int = 0
    elapsed_s: float = 0

    @property
    def frame_ns(self) -> float:
        return 1e9 * self.elapsed_s / self.frames

    def take_turn(self) -> None:
        frames, start_s = int(self.counter[0]), time.perf_counter()
        os.killpg(self.process.pid, signal.SIGCONT)
        time.sleep(TURN_S)
        os.killpg(self.process.pid, signal.SIGSTOP)
        self.elapsed_s += time.perf_counter() - start_s
        self.frames += int(self.counter[0]) - frames

    def launcher_cpu_s(self) -> float:
        return float(sum(psutil.Process(self.process.pid).cpu_times()[:2]))


@dataclass
class Result:
    bare_ns: float
    added_ns: float
    launcher_share: float  # Of one core.

    @property
    def slower(self) -> float:
        return self.added_ns / self.bare_ns


def duel(command: list[object], once_a_frame: str, launcher: Launcher) -> Result:
    """The command as it is, against what `launcher` makes of it. It calls the Xlib function `once_a_frame`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shim = support.compile_program(
            "frame_counter", folder, f"-DFUNCTION={once_a_frame}", "-shared", "-fPIC", "-ldl"
        )
        counted = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {shim}" exec "$@"', "sh", *command]
        with _warmed_up(counted, folder / "bare") as bare, _warmed_up(launcher(counted), folder / "other") as other:
            cpu_before_s = other.launcher_cpu_s()
            for _ in range(TURNS):
                bare.take_turn()
                other.take_turn()
            share = (other.launcher_cpu_s() - cpu_before_s) / other.elapsed_s
            return Result(bare.frame_ns, other.frame_ns - bare.frame_ns, share)


@contextmanager
def _warmed_up(command: list[object], counter_path: Path) -> Iterator[Copy]:
    """Stopped, on a display of its own, since a covered window draws faster."""
    counter = np.memmap(counter_path, np.int64, "w+", shape=1)
    server, display = support.start_xvfb()
    environment = os.environ | {"DISPLAY": display, "FRAME_COUNTER": str(counter_path)}
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet, process_group=0)
    try:
        support.wait_until(lambda: counter[0] > 10)
        time.sleep(_WARM_UP_S)
        os.killpg(process.pid, signal.SIGSTOP)
        yield Copy(process, counter)
    finally:
        support.kill_tree(process)
        server.terminate()
        server.wait()
