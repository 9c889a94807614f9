"""NVIDIA's own driver shows nothing in sysfs. Its library, NVML, has the same figures."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pynvml as nvml

from glprof_agent.system.readings import Reading

# Not the reasons that only say that it is idle, or set to a lower clock.
_THROTTLED = (
    nvml.nvmlClocksThrottleReasonSwPowerCap
    | nvml.nvmlClocksThrottleReasonHwSlowdown
    | nvml.nvmlClocksThrottleReasonSwThermalSlowdown
    | nvml.nvmlClocksThrottleReasonHwThermalSlowdown
    | nvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown
)
_FIGURES: tuple[tuple[str, str, Callable[[Any], float]], ...] = (
    ("load", "%", lambda gpu: nvml.nvmlDeviceGetUtilizationRates(gpu).gpu),
    ("clock", "MHz", lambda gpu: nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_GRAPHICS)),
    ("memory clock", "MHz", lambda gpu: nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_MEM)),
    ("temperature", "°C", lambda gpu: nvml.nvmlDeviceGetTemperature(gpu, nvml.NVML_TEMPERATURE_GPU)),
    ("power", "W", lambda gpu: nvml.nvmlDeviceGetPowerUsage(gpu) / 1000),
    ("throttled", "%", lambda gpu: 100 * bool(nvml.nvmlDeviceGetCurrentClocksThrottleReasons(gpu) & _THROTTLED)),
    ("memory", "B", lambda gpu: nvml.nvmlDeviceGetMemoryInfo(gpu).used),
)


class NvidiaGpus:
    def __init__(self) -> None:
        self._gpus = []
        with suppress(nvml.NVMLError):
            nvml.nvmlInit()
            self._gpus = [nvml.nvmlDeviceGetHandleByIndex(index) for index in range(nvml.nvmlDeviceGetCount())]

    def read(self, now_s: float) -> Iterator[Reading]:
        for index, gpu in enumerate(self._gpus):
            title = "NVIDIA GPU" if len(self._gpus) == 1 else f"NVIDIA GPU {index}"
            for name, unit, ask in _FIGURES:
                with suppress(nvml.NVMLError):
                    yield Reading(f"{title} {name}", unit, ask(gpu))

    def close(self) -> None:
        with suppress(nvml.NVMLError):
            nvml.nvmlShutdown()
