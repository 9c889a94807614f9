"""Zones and control from inside a program, in C, C++ and Python."""

import subprocess
import sys

from glprof_protocol.constants import MAX_ZONE_DEPTH, Gap
from glprof_protocol.levels.calls import Zone
from glprof_protocol.levels.stacks import Stack
from tests import support
from tests.support import glprof, opened, record, report


def zone_counts(path):
    return {"/".join(zone["path"]): zone["count"] for zone in report(path)["zones"]}


def test_zones_groups_and_markers_nest_and_hold_their_calls(build, tmp_path):
    path = record(tmp_path / "r", [build("inside/zoned"), "nested"])
    assert zone_counts(path) == {"update": 5, "update/shadow": 10, "update/shadow/here": 10}
    selection = opened(path)
    names = {zone.id: zone.name for zone in selection.reader.notes(Zone)}
    calls = selection.rows("calls")
    homes = {
        (function, names.get(zone))
        for function, zone in zip(support.named(selection, calls), calls["zone"], strict=True)
    }
    assert {("glDepthMask", "update"), ("glDepthFunc", "shadow"), ("eglSwapBuffers", None)} <= homes
    assert not selection.rows("zones")["unbalanced"].any()


def test_unbalanced_zones_are_closed_and_flagged(build, tmp_path):
    path = record(tmp_path / "r", [build("inside/zoned"), "unbalanced"])
    assert zone_counts(path) == {"leaks": 5}
    assert opened(path).rows("zones")["unbalanced"].all()
    assert any("was not open" in warning for warning in report(path)["warnings"])


def test_a_zone_open_at_a_crash_is_kept(build, tmp_path):
    assert zone_counts(record(tmp_path / "r", [build("inside/zoned"), "crash"], status=137)) == {"last words": 1}


def test_nesting_past_the_limit_is_told_and_stays_balanced(build, tmp_path):
    found = report(path := record(tmp_path / "r", [build("inside/zoned"), "deep"]))
    assert max(len(zone["path"]) for zone in found["zones"]) == MAX_ZONE_DEPTH
    assert any(f"more than {MAX_ZONE_DEPTH} deep" in warning for warning in found["warnings"])
    assert not opened(path).rows("zones")["unbalanced"].any()


def test_exactly_one_call_can_be_recorded(build, tmp_path):
    path = record(tmp_path / "r", [build("inside/zoned"), "one-call"], "--paused")
    assert [(call["function"], call["frame"]) for call in support.calls(path)] == [("glDepthFunc", 2)]
    assert len(opened(path).all_frames) == 5
    assert opened(path).rows("gaps")["why"].tolist() == [Gap.PAUSED] * 2


def test_frames_by_hand_and_the_programs_own_figures(build, tmp_path):
    done = glprof("record", "-o", tmp_path / "r", "--", build("inside/zoned"), "by-hand")
    has_stats, frames, frame_ns, gpu_ns, recording = map(int, done.stdout.split())
    selection = opened(tmp_path / "r")
    assert (has_stats, frames, recording, len(selection.all_frames)) == (1, 5, 1, 5)
    assert abs(frame_ns / selection.all_frames["duration_ns"][-1] - 1) < 0.01
    assert gpu_ns == selection.rows("passes")["gpu_ns"][-1]


def test_without_the_probe_nothing_happens(build):
    assert subprocess.check_output([build("inside/zoned"), "nested"], text=True).split() == ["0"] * 5
    assert subprocess.check_output([sys.executable, support.PROGRAMS / "inside/zoned.py"], text=True) == "None []\n"


def test_the_header_serves_cpp(tmp_path):
    source = '#include "glprof.h"\nint main() { GLPROF_ZONE("a"); { GLPROF_ZONE("b"); } glprof_frame(); }'
    options = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{support.ROOT}/agent/probe/include"]
    subprocess.run(["g++", *options, "-xc++", "-", "-o", tmp_path / "cpp"], input=source, text=True, check=True)
    assert zone_counts(record(tmp_path / "r", [tmp_path / "cpp"])) == {"a": 1, "a/b": 1}


def test_python_has_zones_control_and_its_own_lines_in_stacks(tmp_path):
    script = support.PROGRAMS / "inside/zoned.py"
    done = glprof("record", "-o", tmp_path / "r", "--gather", "calls,stacks", "--", sys.executable, script)
    assert done.stdout == "3 []\n"
    assert zone_counts(tmp_path / "r") == {"frame": 3, "frame/météo": 3}
    assert "glDepthMask" not in support.counts(tmp_path / "r")
    selection = opened(tmp_path / "r")
    slow = selection.rows("stacks")
    stack_id = int(slow["stack"][support.named(selection, slow).index("glTexImage2D")])
    place = selection.reader.note(Stack, selection.process, stack_id).python[0]
    assert (place.file, place.function) == (str(script), "stream")
    assert "glTexImage2D" in script.read_text().splitlines()[place.line - 1]
