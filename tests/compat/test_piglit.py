"""Mesa's strict tests of queries, errors, contexts and threads give the same result while all is gathered."""

import re
import subprocess
from pathlib import Path

import pytest

from tests import support

TESTS = [line.split() for line in Path(__file__).with_name("piglit.txt").read_text().splitlines()]
pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def piglit():
    return Path(subprocess.check_output([support.ROOT / "scripts/fetch-piglit"], text=True).strip())


def results(output):
    return re.findall(r"^PIGLIT: (\{\"(?:result|subtest)\".*)", output, re.MULTILINE)


@pytest.mark.parametrize("line", TESTS, ids=lambda line: line[1])
def test_the_result_is_unchanged(record, bare, piglit, line):
    platform, name, *options = line
    command, env = (
        [piglit / "bin" / name, *options],
        {"PIGLIT_PLATFORM": platform, "LD_LIBRARY_PATH": str(piglit / "lib")},
    )
    alone = bare(command, env)
    assert results(alone.stdout), alone.stderr
    recorded = record(command, "--gather", support.EVERYTHING, env=env, status=alone.returncode)
    assert results(recorded.stdout) == results(alone.stdout)
    assert recorded.counts()


def test_a_context_that_must_not_flush_on_release_does_not(record, bare, piglit):
    command = [piglit / "bin/glx-context-flush-control", "-auto"]
    env = {"PIGLIT_PLATFORM": "glx", "LD_LIBRARY_PATH": str(piglit / "lib")}
    alone = bare(command, env)
    assert results(alone.stdout), alone.stderr
    assert results(record(command, env=env, status=alone.returncode).stdout) == results(alone.stdout)
