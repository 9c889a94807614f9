"""Threads, contexts, windows and processes under one launch, and programs that never swap."""

import subprocess

from tests import support


def test_threads_contexts_and_windows_are_chosen_on_the_command_line(record, program):
    recorded = record([program("several")])

    def drawn(*options):
        counts = support.counts(recorded.path, *options)
        return [counts.get(name) for name in ("glClear", "glLineWidth", "glPointSize", "glXSwapBuffers")]

    assert drawn() == [6, 4, 2, 10]
    assert drawn("--thread", "right") == [None, 4, 2, 4]
    assert drawn("--context", "3") == [None, None, 2, None]
    assert recorded.counts(thread="left")["glXSwapBuffers"] == 6
    assert recorded.report()["frames"]["count"] == 6
    assert support.report(recorded.path, "--surface", "2")["frames"]["count"] == 4
    refusal = support.glprof("report", recorded.path, "--thread", "middle", status=2).stderr
    assert "left" in refusal and "right" in refusal


def test_processes_are_chosen_by_name_or_pid(record, build, program):
    recorded = record(["sh", "-c", f"{program('linked')} & echo $!; {build('flood')} 9 5 >/dev/null; wait"])
    assert recorded.report()["frames"]["count"] == 9
    assert f"linked ({int(recorded.stdout)})" in recorded.warnings
    assert support.counts(recorded.path, "--process", "linked") == recorded.counts(process=recorded.stdout)
    assert recorded.counts(process="linked")["glClear"] == 3
    assert "glClear" not in recorded.counts(process="flood")


def test_a_launcher_may_exit_long_before_its_game(record, program):
    script = f"(while kill -0 $$ 2>/dev/null; do sleep 0.05; done; sleep 0.4; exec setsid {program('linked')}) & exit 5"
    assert record(["sh", "-c", script], status=5, stdin=subprocess.DEVNULL).report()["frames"]["count"] == 3


def test_frames_end_at_a_function_that_the_user_names(record, program):
    recorded = record([program("offscreen")], "--frame-end", "glFinish", "--max-frames", 4)
    assert recorded.report()["frames"]["count"] == recorded.counts()["glFinish"] == 4
    assert "time slices" not in recorded.warnings


def test_frames_end_at_the_frame_terminator(record, program):
    assert record([program("offscreen"), "terminator"]).report()["frames"]["count"] == 5


def test_with_no_frame_end_there_are_time_slices_that_say_so(record, program):
    recorded = record([program("offscreen")])
    assert recorded.counts()["glFinish"] == 5
    assert "time slices" in recorded.stderr
    assert "time slices" in support.glprof("report", recorded.path).stdout
