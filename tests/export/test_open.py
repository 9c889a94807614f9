import re
import subprocess
import sys

import numpy as np
import pytest

import glprof
from glprof_protocol.errors import GlprofError
from tests import support
from tests.export.samples import report_of
from tests.recording import made


def as_dicts(table):
    return [dict(zip(table.dtype.names, row, strict=True)) for row in table.tolist()]


def test_the_example_in_the_docs(rich, tmp_path):
    *_, example = re.findall(r"```python\n(.*?)```", (support.ROOT / "docs/reference.md").read_text(), re.DOTALL)
    (tmp_path / "game.glprof").symlink_to(rich)
    loaded = "import sys; print(sorted({'PyQt6', 'zmq'} & sys.modules.keys()))"
    done = subprocess.run([sys.executable, "-c", example + loaded], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "frame 30 took 42.2 ms",
        "glLinkProgram: 1 calls, 40.0 ms",
        "glXSwapBuffers: 1 calls, 1.0 ms",
        "glDrawArrays: 3 calls, 0.1 ms",
        "median draw: 20000 ns",
        "[]",
    ], done.stderr


def test_the_arrays_hold_what_the_commands_print(rich):
    with glprof.open(str(rich)) as recording:
        assert as_dicts(recording.functions()) == report_of(rich)["functions"]
        calls = as_dicts(recording.calls(frames="29-30"))
        assert calls == [{key: call[key] for key in calls[0]} for call in support.calls(rich, "--frames", "29-30")]
        assert recording.warnings == report_of(rich)["warnings"]
        assert np.flatnonzero(np.isnan(recording.frames["gpu_ns"])).tolist() == [32]
        assert np.flatnonzero(recording.frames["left_out"]).tolist() == [31]


def test_every_call_of_a_real_recording(flood):
    with glprof.open(flood, process="flood") as recording:
        calls, functions = recording.calls(), recording.functions()
        assert (len(calls), calls["duration_ns"].sum()) == (functions["count"].sum(), functions["total_ns"].sum())
        assert recording.calls(function="eglSwapBuffers")["frame"].tolist() == recording.frames["frame"].tolist()


@pytest.mark.parametrize(
    ("frames", "numbers"),
    [
        (0, [0]),
        (np.int64(4), [4]),
        ("4-5", [4, 5]),
        ((4, 5), [4, 5]),
        (range(4, 6), [4, 5]),
        (slice(-2, None), [38, 39]),
    ],
)
def test_ways_to_give_frames(rich, frames, numbers):
    assert np.unique(glprof.open(rich).calls(frames=frames)["frame"]).tolist() == numbers


@pytest.mark.parametrize("frames", [-1, 40, (5, 4), range(0), range(0, 9, 2), "x"])
def test_frames_that_are_not_there(rich, frames):
    with pytest.raises(GlprofError, match="frame"):
        glprof.open(rich).functions(frames=frames)


def test_what_was_not_gathered_is_empty(tmp_path):
    recording = glprof.open(made.write(tmp_path / "bare.glprof", "3 * glClear 1ms", gather=()))
    assert (len(recording.frames), len(recording.functions()), len(recording.calls())) == (3, 0, 0)
