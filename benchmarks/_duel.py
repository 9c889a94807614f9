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
TURNS = 4
_WARM_UP_S = 1.5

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
    slower: float
    error: float  # The standard error of `slower`, over the pairs.
    launcher_share: float  # Of one core.


def duel(command: list[object], once_a_frame: str, launcher: Launcher, pairs: int) -> Result:
    """The command as it is, against what `launcher` makes of it. It calls the Xlib function `once_a_frame`.

    Two processes of one program can differ by several percent for life, so each pair is fresh. The copy that starts
    first, and the one that has the first turn, change from pair to pair.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shim = support.compile_program(
            "frame_counter", folder, f"-DFUNCTION={once_a_frame}", "-shared", "-fPIC", "-ldl"
        )
        counted = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {shim}" exec "$@"', "sh", *command]
        bare_ns, slower, shares = np.transpose(
            [_pair(counted, launcher(counted), folder, is_swapped=number % 2 == 1) for number in range(pairs)]
        )
    return Result(bare_ns.mean(), slower.mean(), slower.std(ddof=1) / pairs**0.5, shares.mean())


def _pair(command: list[object], launched: list[object], folder: Path, is_swapped: bool) -> tuple[float, float, float]:
    first, second = (launched, command) if is_swapped else (command, launched)
    with _warmed_up(first, folder / "first") as one, _warmed_up(second, folder / "second") as two:
        bare, other = (two, one) if is_swapped else (one, two)
        cpu_before_s = other.launcher_cpu_s()
        for _ in range(TURNS):
            one.take_turn()
            two.take_turn()
        share = (other.launcher_cpu_s() - cpu_before_s) / other.elapsed_s
        return bare.frame_ns, other.frame_ns / bare.frame_ns - 1, share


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
