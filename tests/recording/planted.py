"""Records programs with planted faults, and says which of them the report missed. The benchmark uses this too."""

import json
import sys

from glprof.demo import faults
from tests import support


def hitches(program, path, seed, gather, size=1):
    """Each hitch of tests/programs/hitches.c, with what the report says of its frame."""
    printed = support.glprof("record", "-o", path, "--force", "--gather", gather, "--", program, seed, size).stdout
    return _with_findings([json.loads(line) for line in printed.splitlines()], support.report(path))


def demo_faults(path, gather, env=None):
    """The same for one cycle of the demo, and the whole report."""
    frames = max(fault.frame for fault in faults.FAULTS) + 20
    support.record(path, [sys.executable, "-m", "glprof.demo", "--frames", frames], "--gather", gather, env=env)
    report = support.report(path)
    return _with_findings([fault._asdict() for fault in faults.FAULTS], report), report


def is_right(planted, found):
    # Drivers divide the work between compiling and linking as they like.
    functions = {planted["function"] or None} | ({"glCompileShader"} if planted["cause"] == "shader-compile" else set())
    return found is not None and found["cause"] == planted["cause"] and found["function"] in functions


def _with_findings(all_planted, report):
    found = {slow["frame"]: slow for slow in report["slow_frames"]}
    return [(planted, found.get(planted["frame"])) for planted in all_planted]
