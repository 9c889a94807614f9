"""After attaching, every call is seen once, whichever pointer it goes through."""

import json
import os
import subprocess

import pytest

import glprof
from glprof_agent.shm import library
from tests import support
from tests.attach.running import frame_counts, frame_counts_under_run, record

GL_CALLS = {"glDepthMask": 2, "glFrontFace": 1, "glActiveTexture": 1, "glActiveTextureARB": 1}
GL_CALLS |= {"glClearColor": 1, "glClear": 1, "glReadPixels": 1, "glGetError": 1}
EGL_CALLS = {"eglGetCurrentContext": 1, "eglCreateSyncKHR": 1, "eglDestroySyncKHR": 1}
EGL_FRAME = GL_CALLS | EGL_CALLS | {"eglSwapBuffers": 1}
GLX_FRAME = GL_CALLS | {"glXGetCurrentContext": 1, "glXQueryCurrentRendererIntegerMESA": 1, "glXSwapBuffers": 1}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "attached.glprof"


def warnings(path):
    with glprof.open(path) as recording:
        return " ".join(recording.warnings)


@pytest.mark.parametrize(
    ("words", "frame"),
    [
        (["glx", "worker"], GLX_FRAME | {"glLineWidth": 1, "glFlush": 1}),
        (["damage"], GL_CALLS | EGL_CALLS | {"eglSwapBuffersWithDamageKHR": 1}),
    ],
    ids=["GLX, and a thread on EGL", "a swap by an extension"],
)
def test_frames_are_whole_and_as_under_run(held, build, path, words, frame):
    program = held(*words)
    record(path, program.pid)
    assert frame_counts(path) == [frame] * 3
    assert support.report(path)["target"]["gl_renderer"]
    assert "attaching" not in warnings(path)
    assert program.is_unharmed()
    assert frame_counts_under_run(path, [build("attach/held"), *words])[-1] == frame


def test_a_library_that_is_loaded_later_is_caught(held, path):
    program = held()
    record(path, program.pid)
    assert frame_counts(path) == [EGL_FRAME] * 3
    program.tell("load")
    record(path, program.pid)
    assert frame_counts(path) == [EGL_FRAME | {"glDepthFunc": 1}] * 3


def test_a_program_that_never_swaps(held, path):
    assert "has swapped no frame" in record(path, held("finish").pid, "--frame-end", "glFinish").stderr
    assert frame_counts(path) == [GL_CALLS | {"glFinish": 1}] * 3
    assert support.report(path)["target"]["gl_renderer"]


@pytest.mark.real
def test_busy_threads_neither_hang_nor_crash(held, path):
    for _ in range(2):
        program = held("busy")
        record(path, program.pid)
        assert [frame["glDepthMask"] for frame in frame_counts(path)] == [2] * 3
        assert program.is_unharmed()
        program.process.kill()


def test_a_library_that_is_being_unloaded_is_not_read(build):
    assert subprocess.run([build("attach/unloading", "-ldl"), library.path()]).returncode == 0


def test_libraries_that_an_upgrade_has_replaced(held, path, tmp_path):
    folder = subprocess.check_output(["gcc", "-print-file-name=libEGL.so.1"], text=True).strip().rpartition("/")[0]
    names = ["libEGL.so.1", "libGLdispatch.so.0"]
    subprocess.run(["cp", *(f"{folder}/{name}" for name in names), tmp_path], check=True)
    program = held(env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    for name in names:
        (tmp_path / name).unlink()
        (tmp_path / name).symlink_to(f"{folder}/libGLX.so.0")
    record(path, program.pid)
    assert frame_counts(path) == [EGL_FRAME] * 3


def test_an_overlay_is_named(held, path, tmp_path):
    overlay = tmp_path / "liboverlay.so"
    source = "void glXSwapBuffers(void) {}"
    subprocess.run(["gcc", "-shared", "-xc", "-", "-o", overlay], input=source, text=True, check=True)
    record(path, held(env=os.environ | {"LD_PRELOAD": str(overlay)}).pid)
    assert "liboverlay.so stands between the program and GL" in warnings(path)


@pytest.fixture
def rewritten(held, build, tmp_path):
    """A program on a driver that has rewritten libglvnd's stubs."""

    def rewritten(strange_stub=""):
        driver = build("attach/rewriter", "-shared", "-fPIC", "-ldl")
        library = tmp_path / "libEGL_rewriter.so"
        library.symlink_to(driver)
        manifest = tmp_path / "driver.json"
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {"library_path": str(library)}}))
        variables = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(manifest), "STRANGE_STUB": strange_stub}
        program = held(env=os.environ | variables, stderr=subprocess.PIPE)
        assert "rewritten\n" in iter(program.process.stderr.readline, "")
        return program

    return rewritten


def test_stubs_that_the_driver_has_rewritten(rewritten, path):
    program = rewritten("glFrontFace")
    record(path, program.pid)
    assert frame_counts(path) == [{name: count for name, count in EGL_FRAME.items() if name != "glFrontFace"}] * 3
    assert "could not catch 1 of the functions: glFrontFace." in warnings(path)

    program.tell("rebind")  # libglvnd puts its own stubs back.
    record(path, program.pid)
    assert frame_counts(path) == [EGL_FRAME] * 3
    assert "could not catch" not in warnings(path)


def test_a_driver_whose_calls_cannot_be_caught(rewritten, path):
    program = rewritten("glClear")
    assert "cannot be caught now: its GL functions have been rewritten" in record(path, program.pid, status=2).stderr
    assert program.is_unharmed() and not path.exists()


def test_each_start_of_a_function_is_moved_or_left_alone(build):
    program = build("attach/starts", f"-I{support.ROOT}/agent/probe/src")
    left_alone = subprocess.check_output([program], text=True).split()
    assert "refused_unknown" in left_alone and all(name.startswith("refused_") for name in left_alone)


@pytest.mark.real
@pytest.mark.skipif(os.uname().machine == "aarch64", reason="expected: the test above has run on this CPU")
def test_each_start_of_a_function_on_aarch64(tmp_path):
    source, program = support.PROGRAMS / "attach/starts.c", tmp_path / "starts"
    flags = ["-static", "-O1", "-D_GNU_SOURCE", f"-I{support.ROOT}/agent/probe/src"]
    subprocess.run(["aarch64-linux-gnu-gcc", *flags, source, "-o", program], check=True)
    assert subprocess.check_output(["qemu-aarch64", program], text=True).split() == ["refused_unknown"]
