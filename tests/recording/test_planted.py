import pytest

from glprof.demo import faults
from tests.recording import planted


def never_named(runs):
    """A busy host may put a hitch of its own on top of a planted one, so a miss counts only if every run has it."""
    missed = None
    for run in runs:
        wrong = {hitch["cause"]: found for hitch, found in run if not planted.is_right(hitch, found)}
        if not (missed := {cause: wrong[cause] for cause in wrong if missed is None or cause in missed}):
            break
    return missed


@pytest.mark.parametrize("gather", ["calls,gpu", "calls,gpu,sched,stacks"])
def test_planted_hitches(build, tmp_path, gather):
    def run(seed):
        hitches = planted.hitches(build("hitches"), tmp_path / "hitches.glprof", seed, gather)
        assert len(hitches) == 7
        return hitches

    assert never_named(map(run, (1, 2, 3))) == {}


def test_the_report_names_every_fault_of_the_demo(tmp_path):
    def run():
        # A quarter of the pixels, to save time.
        hitches, report = planted.demo_faults(tmp_path / "demo.glprof", "calls,gpu", {"QT_SCALE_FACTOR": "0.5"})
        assert report["passes"][0]["name"] == f"scene › {faults.COSTLY_PROGRAM}"
        return hitches

    assert never_named(run() for _ in range(3)) == {}
