import re
import socket

import pytest

from tests import support


def findings(done):
    rows = (re.fullmatch(r"(\w+) +(.+?)  +(.*)", line) for line in done.stdout.splitlines())
    return {row[2]: (row[1], row[3]) for row in rows}


@pytest.mark.real
def test_on_a_sound_host_it_records_and_states_its_methods():
    found = findings(support.glprof("doctor", "--listen", "127.0.0.1:0"))
    assert [found[subject][0] for subject in ("Probe", "GPU timer", "Key", "Port", "Viewer")] == ["ok"] * 5
    assert "all 30 frames" in found["Probe"][1]
    assert "on the display" in found["GL driver"][1]
    assert re.search(r"adds [\d.]+ ns to a call", found["Clock"][1])
    assert re.match(r"Flushed timestamps, measured resolution [\d.]+ .s\. .*Flushing slows", found["GPU timer"][1])
    assert re.search(r"timed at [\d.]+% of that, and twice the work at [\d.]+ times", found["GPU times"][1])
    assert "held back by" in found["Verdicts"][1]
    assert "no vendor counters" in found["Counters"][1]
    assert "Resident memory" in found["System"][1]


def test_each_failure_comes_with_its_mend(tmp_path):
    (tmp_path / "file").touch()
    env = {
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none"),
        "XDG_CONFIG_HOME": str(tmp_path / "file"),
        "GLPROF_CLOCK": "monotonic",
        "PATH": str(tmp_path),
        "DISPLAY": "",
    }
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = support.glprof("doctor", "--listen", f"127.0.0.1:{taken.getsockname()[1]}", env=env, status=2)
    expected = {
        "GL driver": ("failed", "apt install"),
        "Key": ("failed", "XDG_CONFIG_HOME"),
        "Port": ("failed", "--listen"),
        "Clock": ("limited", "Unset GLPROF_CLOCK"),
        "Attach": ("limited", "install gdb"),
        "Viewer": ("limited", "on a workstation"),
    }
    found = findings(done)
    for subject, (state, fix) in expected.items():
        assert found[subject][0] == state and fix in found[subject][1], found[subject]
    assert "GL driver, Key, Port" in done.stderr


@pytest.mark.real
def test_a_driver_without_timers_is_a_limit_and_no_failure():
    env = {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_timer_query -GL_EXT_timer_query", "DISPLAY": ""}
    state, text = findings(support.glprof("doctor", "--listen", "127.0.0.1:0", env=env))["GPU timer"]
    assert state == "limited"
    assert "no timer queries" in text
