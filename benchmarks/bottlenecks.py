"""How often `bound.detail` is right, on a scene of each kind."""

import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from benchmarks._measure import show
from tests import support
from tests.drivers import kinds

RUNS = 20


def main(names=tuple(kinds.KINDS)):
    with tempfile.TemporaryDirectory() as folder:
        build = cache(lambda name, *flags: support.compile_program(name, Path(folder), *flags))
        for name in names:
            kind = kinds.KINDS[name]
            paths = (kinds.record(build, Path(folder, "run.glprof"), kind) for _ in range(RUNS))
            found = Counter(support.report(path)["bound"]["detail"] for path in paths)
            right = found.pop(kind.detail, 0)
            others = "".join(f", {count} {detail}" for detail, count in found.items())
            show(f"{name}: {kind.detail}", f"{right} of {RUNS}{others}", f"at least {RUNS - 1}", right >= RUNS - 1)
