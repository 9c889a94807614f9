"""`glprof record`: limits, what is gathered, and bad input."""

import os
import signal
import subprocess

import numpy as np
import pytest

from glprof_agent.capture.trigger import FRAMES_AROUND
from glprof_protocol import notes
from glprof_protocol.constants import Gap
from tests import support
from tests.support import glprof, opened, record, report

FOR_EVER = 10**9


def test_max_frames_keeps_whole_frames_and_nothing_after(build, tmp_path):
    path = record(tmp_path / "r", [build("flood"), FOR_EVER, 9, 1e5], "--max-frames", 25)
    calls = support.calls(path)
    assert report(path)["frames"]["count"] == 25
    assert (calls[0]["function"], calls[0]["frame"]) == ("eglGetPlatformDisplay", 0)
    assert (calls[-1]["function"], calls[-1]["frame"], calls[-1]["nth"]) == ("eglSwapBuffers", 24, 25)
    assert support.counts(path)["glDepthFunc"] == 50


def test_seconds_end_a_program_that_ignores_being_asked(build, tmp_path):
    command = ["sh", "-c", f"trap '' TERM; exec {build('flood')} {FOR_EVER} 10 1000"]
    found = report(record(tmp_path / "r", command, "--seconds", 0.4))
    assert found["frames"]["count"] > 0
    assert not support.psutil.pid_exists(found["target"]["pid"])


def test_totals_agree_with_calls_at_a_size_that_does_not_grow(build, tmp_path):
    paths = {
        gather: record(tmp_path / gather, [build("flood"), 4, 400_001], "--gather", gather)
        for gather in ("calls", "totals")
    }
    for frames in ([], ["--frames", "2"]):
        assert support.counts(paths["totals"], *frames) == support.counts(paths["calls"], *frames)
    assert support.counts(paths["totals"], "--frames", "2")["glDepthMask"] == 100_000
    assert not len(opened(paths["totals"]).rows("calls"))
    assert len(opened(paths["totals"]).rows("totals")) < 200
    assert report(paths["totals"])["lost"]["calls"] == 0


def test_frames_alone(build, tmp_path):
    found = report(record(tmp_path / "r", [build("flood"), 7, 10], "--gather", " Frames "))
    assert (found["frames"]["count"], found["functions"]) == (7, [])


def test_a_trigger_keeps_only_the_frames_around_a_slow_one(build, tmp_path):
    path = record(tmp_path / "r", [build("flood"), 600, 101, 100_000, 400], "--trigger-ms", 49)
    selection = opened(path)
    frames = selection.all_frames
    slow = np.flatnonzero(frames["duration_ns"] > 49e6)
    assert np.abs(np.arange(len(frames))[:, None] - slow).min(axis=1).max() == FRAMES_AROUND
    assert 2 * FRAMES_AROUND < len(frames) < 400
    assert support.counts(path)["glDepthMask"] == 25 * len(frames)
    assert (selection.frame_at(selection.rows("calls")["start_ns"]) >= 0).all()
    assert Gap.NOT_KEPT in selection.rows("gaps")["why"]


def test_a_running_program_is_recorded_in_whole_frames_any_number_of_times(build, spawn, tmp_path):
    agent, address = support.start_agent(spawn, [build("flood"), FOR_EVER, 13, 1e4])
    glprof("record", "-o", tmp_path / "first", "--max-frames", 1, "--connect", address)
    for name, options in {"swaps": [], "named": ["--frame-end", "glFrontFace"]}.items():
        glprof("record", "-o", tmp_path / name, "--max-frames", 6, *options, "--connect", address)
    each = dict.fromkeys(["glDepthMask", "glDepthFunc", "glFrontFace", "glCullFace"], 1)
    assert support.counts(tmp_path / "swaps") == dict.fromkeys(each, 18) | {"eglSwapBuffers": 6}
    assert support.counts(tmp_path / "named") == dict.fromkeys(each, 6) | {"eglSwapBuffers": 2}
    assert agent.poll() is None


def test_wait_holds_the_program_until_a_recording_starts(build, spawn, tmp_path):
    agent, address = support.start_agent(spawn, [build("flood"), 3, 5], "--wait")
    glprof("record", "-o", tmp_path / "r", "--connect", address)
    assert support.counts(tmp_path / "r")["eglInitialize"] == 1
    assert agent.wait(30) == 0


def test_ctrl_c_ends_a_remote_recording_whole_and_not_the_program(build, spawn, tmp_path):
    agent, address = support.start_agent(spawn, [build("flood"), FOR_EVER, 10, 1e4])
    recorder = spawn([*support.GLPROF, "record", "-o", tmp_path / "r", "--connect", address])
    support.wait_for_frames(tmp_path / "r", 5)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(30) == 0
    assert [end.reason for end in opened(tmp_path / "r").reader.notes(notes.End)] == ["stopped"]
    assert agent.poll() is None


def test_odd_names_and_paths(build, tmp_path):
    folder = tmp_path / os.fsdecode(b"d\xe9j\xe0 vu?#% \xc3\xa9")
    folder.mkdir()
    (program := folder / "a 'game'").symlink_to(build("flood"))
    found = report(record(folder / "é 1.glprof", [program, 3, 5]))
    assert found["frames"]["count"] == 3
    assert "a 'game'" in found["target"]["command"][0]
    assert sorted(path.name for path in folder.iterdir()) == ["a 'game'", "é 1.glprof"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--gather", "cals", "--", "true"], "cals"),
        (["--max-frames", "0", "--", "true"], "--max-frames"),
        (["--seconds", "nan", "--", "true"], "--seconds"),
        (["--frame-end", "glFinsh", "--", "true"], "Did you mean glFinish"),
        (["--", "no-such-program"], "no such program"),
        (["--connect", "localhost:99999"], "not a port"),
        ([], "Name one target"),
    ],
)
def test_bad_input_is_named_and_spares_the_old_file(tmp_path, arguments, named):
    (tmp_path / "r").write_text("precious")
    assert named in glprof("record", "-o", tmp_path / "r", "--force", *arguments, status=2).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r", "precious")]


def test_a_file_that_cannot_be_written_is_refused_before_the_program_starts(tmp_path):
    (tmp_path / "old").touch()
    for output, named in {"old": "--force", "absent/r": "No such file", ".": "not a plain file"}.items():
        done = glprof("record", "-o", tmp_path / output, "--", "echo", "started", status=2)
        assert named in done.stderr
        assert done.stdout == ""


def test_two_recordings_run_at_once(build, spawn, tmp_path):
    commands = [
        [*support.GLPROF, "record", "-o", tmp_path / str(n), "--", build("flood"), n, 10, 1000] for n in (30, 40)
    ]
    assert [recorder.wait(60) for recorder in [spawn(command, stdout=subprocess.DEVNULL) for command in commands]] == [
        0,
        0,
    ]
    assert [len(opened(tmp_path / str(n)).all_frames) for n in (30, 40)] == [30, 40]
