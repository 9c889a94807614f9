"""How often the report finds each planted hitch and gives it the right cause."""

import tempfile
from collections import Counter
from pathlib import Path

from tests import support
from tests.recording import planted

RUNS, TARGET = 20, 19
DEMO_RUNS = 3
GATHERS = ("calls,gpu", "calls,gpu,sched,stacks")


def main():
    with tempfile.TemporaryDirectory() as folder:
        program, path = support.compile_program("hitches", Path(folder)), Path(folder) / "run.glprof"
        for gather in GATHERS:
            print(f"hitches.c, --gather {gather}: right in how many of {RUNS} seeded runs (target: {TARGET})")
            _tally(planted.hitches(program, path, seed, gather) for seed in range(1, RUNS + 1))
        print(f"The demo, --gather {GATHERS[0]}: right in how many of {DEMO_RUNS} runs (target: all)")
        _tally(planted.demo_faults(path, GATHERS[0])[0] for _ in range(DEMO_RUNS))


def _tally(runs):
    right, whole_runs = Counter(), 0
    for number, run in enumerate(runs, 1):
        whole_runs += all(planted.is_right(*pair) for pair in run)
        for hitch, found in run:
            right[hitch["cause"]] += planted.is_right(hitch, found)
            if not planted.is_right(hitch, found):
                said = f"{found['cause']}: {found['sentence']}" if found else "not found"
                print(f"  run {number} missed {hitch['cause']}: {said}")
    for cause, count in sorted(right.items()):
        print(f"  {cause:16}{count:3}")
    print(f"  {'all in one run':16}{whole_runs:3}", flush=True)
