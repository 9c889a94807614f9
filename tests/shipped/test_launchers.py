"""Launchers that clear the environment."""

import shlex
import sys

import pytest

from tests import support
from tests.shipped.conftest import EXACT, counted

_PYTHON = f"{sys.executable} -I -S -c"


@pytest.mark.parametrize(
    "launcher",
    [
        "env -i",
        "env -i A=1 /bin/sh -c 'env -i \"$@\"' sh",
        f"{_PYTHON} 'import os, sys; os.environ.clear(); os.system(\" \".join(sys.argv[1:]))'",
    ],
    ids=["env -i", "twice", "system"],
)
def test_the_probe_follows(launcher, flood, tmp_path):
    assert counted(support.record(tmp_path / "r", [*shlex.split(launcher), *flood], "--gather", "calls")) == EXACT


def test_it_can_still_be_kept_out(tmp_path):
    script = "env -u GLPROF_AGENT -u LD_PRELOAD sh -c 'env; env -i env'; env -i GLPROF_AGENT= env"
    printed = support.glprof("run", "--listen", "127.0.0.1:0", "--", "sh", "-c", script).stdout
    assert "libglprof" not in printed
    assert [line for line in printed.splitlines() if line.startswith("GLPROF_AGENT")] == ["GLPROF_AGENT="]
