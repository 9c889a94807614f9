"""Programs as they are shipped: 32-bit, in sandboxes, behind launchers."""

import platform
import subprocess
from functools import cache

import pytest

from tests import support

FRAMES, CALLS = 20, 41
EXACT = {"eglSwapBuffers": FRAMES} | dict.fromkeys(("glDepthMask", "glDepthFunc", "glFrontFace", "glCullFace"), 200)
MESA = ("libgl1", "libegl1", "libgles2", "libopengl0", "libgl1-mesa-dri", "libegl-mesa0", "libglx-mesa0", "libx11-6")


def counted(path):
    counts = support.counts(path)
    return {name: counts.get(name) for name in EXACT}


@pytest.fixture(scope="session")
def flood(build):
    """A command whose calls are EXACT."""
    return [build("flood"), FRAMES, CALLS]


@pytest.fixture(scope="session")
def namespaces():
    if subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"], capture_output=True).returncode:
        pytest.skip("expected: this kernel gives no user namespaces")


@pytest.fixture
def as_if_installed(namespaces, monkeypatch):
    """From then on, glprof runs where these unpacked packages lie over /usr."""

    def as_if_installed(*folders):
        layers = ":".join(f"{folder}/usr" for folder in ("", *folders))
        script = f'mount -t overlay packages -o lowerdir={layers} /usr || exit 77; exec "$@"'
        prefix = ["unshare", "-rmn", "sh", "-c", script, "sh"]
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            pytest.skip("expected: this kernel gives a user no overlay file system")
        monkeypatch.setattr(support, "GLPROF", [*prefix, *support.GLPROF])
        return prefix

    return as_if_installed


@pytest.fixture(scope="session")
def libraries_32():
    if platform.machine() != "x86_64":
        pytest.skip("expected: this CPU runs no 32-bit x86")
    folder = support.unpacked("i386", *MESA, "libgcc-s1")
    try:
        subprocess.run([folder / "usr/lib/i386-linux-gnu/ld-linux.so.2", "--version"], capture_output=True)
    except OSError:
        pytest.skip("expected: this kernel runs no 32-bit programs")
    return folder


@pytest.fixture(scope="session")
def build_32(libraries_32, tmp_path_factory):
    libraries = libraries_32 / "usr/lib/i386-linux-gnu"

    @cache
    def build_32(name, *flags):
        headers = ("-idirafter", "/usr/include")  # GL's are the same for every CPU.
        linking = (f"-L{libraries}", "-Wl,--allow-shlib-undefined", "-l:libEGL.so.1", "-l:libGL.so.1")
        folder = tmp_path_factory.mktemp("program")
        return support.compile_program(name, folder, *headers, *flags, *linking, compiler="i686-linux-gnu-gcc")

    return build_32
