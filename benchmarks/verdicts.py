"""How often `compare --fail-above 5` is right: on pairs of like runs, and with one function made 20% slower."""

import json
import statistics
import tempfile
from pathlib import Path

from tests import support

PAIRS = 20
FRAMES = 300
# The planted function, the program's arguments, and those that give that function 20% more to do.
WORKLOADS = {
    "waiting": ("glDebugMessageInsert", (1000, 5), (1200, 5)),
    "uploading": ("glTexSubImage2D", (100, 5), (120, 5)),
}


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, workload in WORKLOADS.items():
            _trial(support.compile_program(f"compare/{name}", Path(folder)), *workload)


def _trial(program, function, usual, planted):
    alike, regressed = [], []
    for _ in range(PAIRS):
        # The baseline runs between the other two, so that each pair is of neighbours.
        again, before, after = (
            support.record(program.with_name(f"{number}.glprof"), [program, FRAMES, *arguments])
            for number, arguments in enumerate((usual, usual, planted))
        )
        alike.append(_compare(before, again))
        regressed.append(_compare(before, after))

    passed = sum(status == 0 for status, _ in alike)
    failed = sum(status == 1 for status, _ in regressed)
    first = sum(found["functions"][0]["name"] == function for _, found in regressed)
    noise = sorted(abs(found["frame_change_percent"]) for _, found in alike)
    change = statistics.median(found["frame_change_percent"] for _, found in regressed)
    print(f"{program.name}, {FRAMES} frames a run")
    print(f"  like runs pass:      {passed} of {PAIRS} (target: at least {PAIRS - 1})")
    print(f"  they differ by:      {statistics.median(noise):.1f}% (median), {noise[-1]:.1f}% (most)")
    print(f"  planted runs fail:   {failed} of {PAIRS} (target: all), with frames {change:+.1f}% (median)")
    print(f"  {function} is first: {first} of {PAIRS} (target: all)", flush=True)


def _compare(before, after):
    done = support.glprof("compare", before, after, "--fail-above", 5, "--json", status=None)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)
