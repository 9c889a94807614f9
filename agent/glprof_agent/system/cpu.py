"""The machine's CPUs, and one process's use of them, of memory and of the disk."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from glprof_agent.system.readings import Rates, Reading, known, number_of, text_of

_SENSORS = ("coretemp", "k10temp", "zenpower", "cpu_thermal")


class Cpus:
    def __init__(self, sys: Path = Path("/sys")) -> None:
        cpus = sys / "devices/system/cpu"
        self._clocks = list(cpus.glob("cpufreq/policy*/scaling_cur_freq"))
        self._throttles = cpus / "cpu0/thermal_throttle/package_throttle_count"
        monitors = (each for each in sys.glob("class/hwmon/hwmon*") if text_of(each / "name") in _SENSORS)
        self._temperatures = [monitor / "temp1_input" for monitor in monitors]
        self._rates = Rates()

    def read(self, now_s: float) -> Iterator[Reading]:
        times = psutil.cpu_times()
        whole_s = sum(times) - times.guest - times.guest_nice
        yield from known("CPU load", "%", self._rates.of("busy", whole_s - times.idle - times.iowait, whole_s), 100)
        # The fastest, since idle cores slow down without slowing anything.
        yield from known("CPU clock", "MHz", _greatest(self._clocks), 1e-3)
        yield from known("CPU temperature", "°C", _greatest(self._temperatures), 1e-3)
        yield from known("CPU throttling", "/s", self._rates.of("throttles", number_of(self._throttles), now_s))


class ProcessUse:
    def __init__(self, pid: int) -> None:
        self._pid, self._rates = pid, Rates()

    def read(self, now_s: float) -> Iterator[Reading]:
        def rate(name: str, unit: str, count: float, scale: float = 1) -> Iterator[Reading]:
            return known(name, unit, self._rates.of(name, count, now_s), scale)

        with suppress(psutil.Error, IndexError):
            process = psutil.Process(self._pid)
            if not (resident_bytes := process.memory_info().rss):
                return  # It has ended.
            yield Reading("Resident memory", "B", resident_bytes)
            yield from rate("Process CPU load", "%", sum(process.cpu_times()[:2]), 100)
            fields = text_of(Path(f"/proc/{self._pid}/stat")).rpartition(")")[2].split()
            yield from rate("Page faults", "/s", int(fields[7]) + int(fields[9]))
            yield from rate("Major page faults", "/s", int(fields[9]))
            if hasattr(process, "io_counters"):  # Not on a kernel without I/O accounting.
                disk = process.io_counters()
                yield from rate("Disk reads", "B/s", disk.read_bytes)
                yield from rate("Disk writes", "B/s", disk.write_bytes)


def _greatest(paths: list[Path]) -> int | None:
    return max((value for path in paths if (value := number_of(path)) is not None), default=None)
