import pytest

from glprof.demo import faults
from tests.recording import planted

pytestmark = pytest.mark.alone


def missed(hitches):
    return {hitch["cause"]: found for hitch, found in hitches if not planted.is_right(hitch, found)}


@pytest.mark.parametrize("gather", ["calls,gpu", pytest.param("calls,gpu,sched,stacks", marks=pytest.mark.real)])
def test_planted_hitches(build, tmp_path, gather):
    hitches = planted.hitches(build("hitches"), tmp_path / "hitches.glprof", 1, gather, size=4)
    assert len(hitches) == 7
    assert missed(hitches) == {}


@pytest.mark.real
def test_the_report_names_every_fault_of_the_demo(tmp_path):
    # A quarter of the pixels: the frames are then short beside the faults.
    hitches, report = planted.demo_faults(tmp_path / "demo.glprof", "calls,gpu", {"QT_SCALE_FACTOR": "0.5"})
    assert report["passes"][0]["name"] == f"scene › {faults.COSTLY_PROGRAM}"
    assert missed(hitches) == {}
