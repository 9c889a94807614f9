"""Attaching: how soon frames come, whether it ever harms the program, and what a call then costs."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests import support
from tests.attach import test_real
from tests.attach.running import Running, allow_attaching, frame_counts, record

FRESH_PROGRAMS, ROUNDS, COST_RUNS = 200, 50, 5
# 5 s of 3 million calls a second. The program reports its median frame, which lies within the recording.
FLOOD = ["1500", "10000", "3000000"]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path, held = folder / "attach.glprof", support.compile_program("attach/held", folder)
        real_programs(path)
        call_cost(path, support.compile_program("flood", folder))
        rounds(path, held)
        fresh_programs(path, held)


def real_programs(path):
    print("Calls a frame, and the time from starting `record --pid` to its end, 12 frames later (target: 3 s)")
    for name, command in test_real.PROGRAMS.items():
        under_run, attached, taken_s = test_real.compare_with_run(subprocess.Popen, path, command, "calls,gpu")
        verdict = "the same" if attached == under_run else "DIFFERENT"
        print(f"  {name:12}{under_run.total():6} under run{attached.total():6} attached, {verdict}{taken_s:6.2f} s")


def call_cost(path, flood):
    def call_ns(output):
        return json.loads(output)["call_ns"]

    def run():
        return call_ns(support.glprof("record", "-o", path, "--force", "--gather", "calls", "--", flood, *FLOOD).stdout)

    def attached(*limit):
        program = subprocess.Popen([flood, *FLOOD], stdout=subprocess.PIPE, preexec_fn=allow_attaching)
        support.glprof("record", "-o", path, "--force", "--gather", "calls", "--pid", program.pid, *limit)
        return call_ns(program.communicate()[0])

    ways = {
        "alone": lambda: call_ns(subprocess.check_output([flood, *FLOOD])),
        "recorded under run": run,
        "recorded after attaching": attached,
        "after glprof has left": lambda: attached("--max-frames", 1),
    }
    runs = [{way: measure() for way, measure in ways.items()} for _ in range(COST_RUNS)]
    medians_ns = {way: statistics.median(one[way] for one in runs) for way in ways}
    print(f"A call, the median of {COST_RUNS} runs")
    for way, median_ns in medians_ns.items():
        print(f"  {way:26}{median_ns:6.1f} ns")
    added_ns = [medians_ns[way] - medians_ns["alone"] for way in ("recorded after attaching", "recorded under run")]
    print(f"  Recording adds {added_ns[0] / added_ns[1]:.2f} times what it does under run (target: 1.2)", flush=True)


def rounds(path, held):
    program = _start(held)
    _tally(
        f"{ROUNDS} rounds of attaching and leaving, on one busy program", [_try(path, program) for _ in range(ROUNDS)]
    )
    support.kill_tree(program.process)


def fresh_programs(path, held):
    times_s = []
    for number in range(FRESH_PROGRAMS):
        program = _start(held, *["glx"] * (number % 2))
        times_s.append(_try(path, program))
        support.kill_tree(program.process)
    _tally(f"{FRESH_PROGRAMS} fresh programs, busy in malloc, dlopen, EGL and starting threads", times_s)


def _start(held, *words):
    return Running(subprocess.Popen([held, "busy", *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))


def _try(path, program):
    """The seconds that a recording took, or None if it failed or the program was harmed."""
    started_s = time.monotonic()
    try:
        record(path, program.pid, gather="calls,gpu")
        taken_s = time.monotonic() - started_s
        assert [frame["glDepthMask"] for frame in frame_counts(path)] == [2] * 3, "Calls are missing."
        assert program.is_unharmed(), "The program stands still."
    except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
        print(f"  {error}", flush=True)
        return None
    return taken_s


def _tally(title, times_s):
    good_s = [taken_s for taken_s in times_s if taken_s is not None] or [float("nan")]
    print(f"{title}: {times_s.count(None)} hangs, crashes or failures (target: 0)")
    print(f"  `record --pid` took {statistics.median(good_s):.2f} s, and at most {max(good_s):.2f} s", flush=True)
