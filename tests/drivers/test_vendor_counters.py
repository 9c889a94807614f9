"""Vendor counters: their values against a model driver, and their listing and collection on the real radeonsi."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests import support
from tests.drivers.kinds import command
from tests.support import glprof, report

real = pytest.mark.real
VENDORS = ["amd", pytest.param("intel", marks=real)]


@pytest.fixture
def counted(build, tmp_path):
    def run(vendor, scene, *names, status=0):
        options = ["-o", tmp_path / "r", "--gpu-flush", "never", *(f"--counter={name}" for name in names)]
        done = glprof("record", *options, "--", *command(build, scene, f"COUNTERS={vendor}"), status=status)
        return done.stderr if status else report(tmp_path / "r")

    return run


def vendor_tracks(found):
    return {each["name"]: (each["unit"], each["mean"], each["max"]) for each in found["tracks"] if each["unit"]}


@pytest.mark.parametrize("vendor", VENDORS)
def test_counts_are_by_pass_and_add_up_to_the_frame(counted, vendor):
    found = counted(vendor, "frames=20 draws=4 error=1", "Draws", "Pixels")
    assert vendor_tracks(found) == {"Draws": ("count", 5, 5), "Pixels": ("count", 5000, 5000)}
    assert found["pass_counters"] == [
        {"pass": "default framebuffer", "per_frame": {"Draws": 4, "Pixels": 4000}},
        {"pass": "last", "per_frame": {"Draws": 1, "Pixels": 1000}},
    ]


@real
@pytest.mark.parametrize("vendor", ["amd", "intel"])
def test_a_share_is_counted_over_whole_frames(counted, vendor):
    found = counted(vendor, "frames=20 draws=4", "Busy", "Draws")
    assert vendor_tracks(found) == {"Busy": ("%", 75, 75), "Draws": ("count", 5, 5)}
    assert found["pass_counters"] == []


@pytest.mark.parametrize(
    ("vendor", "names", "reason"),
    [
        ("amd", ["Draws", "Pixels", "Busy"], "at most 2 of group Model at once, and 3"),
        pytest.param("amd", ["Draws", "Lonely"], "would not start counting", marks=real),
        pytest.param("intel", ["Draws", "Lonely"], "no group has all", marks=real),
        pytest.param("intel", ["Drws"], "no counter named Drws", marks=real),
        pytest.param("none", ["Draws"], "has no vendor counters", marks=real),
        pytest.param("amd", list(map(str, range(65))), "At most 64", marks=real),
    ],
)
def test_what_cannot_be_counted_is_refused_with_the_reason(counted, tmp_path, vendor, names, reason):
    assert reason in counted(vendor, "frames=1000000 sleep_hz=100", *names, status=2)
    assert not (tmp_path / "r").exists()


@real
def test_the_programs_own_monitors_come_first(counted):
    found = counted("amd", "frames=20 draws=4 monitors=10", "Draws")
    assert vendor_tracks(found) == {"Draws": ("count", 5, 5)}
    assert any("monitors of its own" in warning for warning in found["warnings"])


@pytest.mark.parametrize("vendor", VENDORS)
def test_counters_are_listed_as_they_are_recorded(build, vendor):
    env = {"COUNTERS": vendor, "LD_PRELOAD": str(build("drivers/model", "-shared", "-fPIC", "-Wl,-Bsymbolic"))}
    listed = {each.pop("name"): each for each in json.loads(glprof("counters", "--json", env=env).stdout)}
    assert listed.keys() == {"Draws", "Pixels", "Busy", "Lonely"}
    assert (listed["Pixels"], listed["Busy"]["unit"]) == ({"group": "Model", "unit": "count"}, "%")


@real
def test_radeonsi_lists_its_counters_and_they_are_collected(build, mesa, tmp_path):
    listed = json.loads(subprocess.check_output([*mesa("amdgpu"), *support.GLPROF, "counters", "--json"]))
    assert len({each["group"] for each in listed}) > 20
    names = [each["name"] for each in listed if each["group"] == "GRBM"]
    scene = [*mesa("amdgpu"), *command(build, "frames=80 draws=4 sleep_hz=100 rounds=1")]
    found = report(support.record(tmp_path / "r", scene, "--counter", names[0]))
    assert vendor_tracks(found)[names[0]] == ("count", 0, 0)  # Its GPU does no work.
    assert len(found["pass_counters"]) == 2
    too_many = [f"--counter={name}" for name in names[:20]]
    assert "of group GRBM at once" in glprof("record", "-o", tmp_path / "s", *too_many, "--", *scene, status=2).stderr


@real
def test_the_doctor_reads_a_counter_on_radeonsi(mesa):
    script = "from glprof._doctor.accuracy import check_accuracy; print(*check_accuracy(''), sep='\\n')"
    said = subprocess.check_output([*mesa("amdgpu"), sys.executable, "-c", script], env=os.environ | {"DISPLAY": ""})
    assert re.search(rb"'Counters', state='ok'.* vendor counters in \d+ groups\. \w+ read 0 a frame", said)
