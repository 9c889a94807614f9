"""The whole path, from the program over encrypted TCP to a file, at ten times the rate that apitrace reaches."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks._measure import figure, output_of, served, show
from tests import support

SECONDS = int(os.environ.get("BENCH_SECONDS", 60))
CALLS_A_FRAME = 20_000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flood, path = support.compile_program("flood", folder, "-O2"), folder / "r"
        traced = ["apitrace", "trace", "--api", "egl", "-o", folder / "trace", flood, 200, CALLS_A_FRAME]
        apitrace_rate = figure(output_of(traced), "calls_per_second")
        wanted_rate = max(10.1 * apitrace_rate, 8e6)
        frames = round(SECONDS * wanted_rate / CALLS_A_FRAME)
        with served([flood, frames, CALLS_A_FRAME, wanted_rate], "--wait") as (agent, address):
            recorder = subprocess.Popen(
                [*support.GLPROF, "record", "-o", path, "--connect", address], stderr=subprocess.DEVNULL
            )
            process, sizes_bytes, cpu_s = psutil.Process(agent.pid), [], 0.0
            while recorder.poll() is None and agent.poll() is None:
                sizes_bytes.append(process.memory_info().rss)
                cpu_s = sum(process.cpu_times()[:2])
                time.sleep(0.5)
            rate = figure(agent.communicate()[0], "calls_per_second")
            recorder.wait()
        found = support.report(path, "--frames", f"0-{frames - 1}")
        calls, quarter = sum(function["count"] for function in found["functions"]), len(sizes_bytes) // 4
        growth_mb = (max(sizes_bytes[-quarter:]) - max(sizes_bytes[: 2 * quarter])) / 1e6
        call_bytes, peak_mb = path.stat().st_size / calls, max(sizes_bytes) / 1e6
        show("apitrace trace, calls a second", f"{apitrace_rate / 1e6:.2f} M")
        show(f"glprof, calls a second for {SECONDS} s", f"{rate / 1e6:.1f} M")
        show("  as a multiple of apitrace's", f"{rate / apitrace_rate:.1f}", "at least 10", rate >= 10 * apitrace_rate)
        show(
            "  calls lost",
            str(found["lost"]["calls"]),
            "0",
            not found["lost"]["calls"] and calls > frames * CALLS_A_FRAME,
        )
        show("  bytes a call in the file", f"{call_bytes:.2f}", "at most 4", call_bytes <= 4)
        show("  the agent's CPU time a call", f"{1e9 * cpu_s / calls:.1f} ns")
        show("  the agent's memory", f"{peak_mb:.0f} MB", "under 300", peak_mb < 300)
        show("  its growth in the second half", f"{growth_mb:.1f} MB", "none", growth_mb < 5)
