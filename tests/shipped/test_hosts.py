"""The wheels on hosts unlike this one: conda's Python, glibc 2.17, and aarch64 under qemu. `make test-hosts`."""

import platform
import subprocess
import zipfile

import pytest

from tests import support
from tests.shipped.conftest import CALLS, EXACT, FRAMES, MESA, counted

pytestmark = [
    *(pytest.mark.real, pytest.mark.hosts, pytest.mark.timeout(900)),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="expected: these hosts are emulated on x86-64"),
]


def run(*command):
    subprocess.run(list(map(str, command)), check=True, env=support.FIRST_ENVIRONMENT)


def from_conda_forge(folder, *packages):
    run("micromamba", "create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge", *packages)
    return folder


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The script fails unless auditwheel agrees with their tags."""
    folder = tmp_path_factory.mktemp("wheels")
    run(support.ROOT / "scripts/build-wheels", folder)
    return {cpu: next(folder.glob(f"*manylinux_2_17_{cpu}.whl")) for cpu in ("x86_64", "aarch64")}


@pytest.fixture(scope="module")
def conda_glprof(wheels, tmp_path_factory):
    folder = from_conda_forge(tmp_path_factory.mktemp("conda") / "python", "python", "pip")
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", wheels["x86_64"])
    return folder / "bin/glprof"


@pytest.fixture
def installed(conda_glprof, monkeypatch):
    monkeypatch.setattr(support, "GLPROF", [conda_glprof])


def test_condas_newest_python(installed, flood, tmp_path):
    assert counted(support.record(tmp_path / "r", flood, "--gather", f"{support.EVERYTHING},samples")) == EXACT
    support.glprof("report", tmp_path / "r")
    assert "32-bit x86 programs can be" in support.glprof("doctor", "--listen", "127.0.0.1:0").stdout


def test_the_wheels_32_bit_probe(installed, as_if_installed, libraries_32, build_32, tmp_path):
    as_if_installed(libraries_32)
    command = [build_32("flood"), FRAMES, CALLS]
    assert counted(support.record(tmp_path / "r", command, "--gather", support.EVERYTHING)) == EXACT


def test_a_program_on_glibc_2_17(installed, tmp_path):
    [root] = from_conda_forge(tmp_path / "old", "sysroot_linux-64=2.17").glob("*/sysroot")
    compile_it = [support.ROOT / "build/wheel-tools/cc-x86_64", support.PROGRAMS / "shipped/tiny_gl.c", "-o"]
    run(*compile_it, tmp_path / "libGL.so.1", "-DLIBRARY", "-shared", "-fPIC", "-Wl,-soname,libGL.so.1")
    run(*compile_it, tmp_path / "game", tmp_path / "libGL.so.1")
    command = [root / "lib64/ld-2.17.so", "--library-path", f"{root}/lib64:{tmp_path}", tmp_path / "game"]
    path = support.record(tmp_path / "r", command, "--gather", "calls,stacks", "--frame-end", "glFinish")
    assert support.counts(path) == {"glClear": 40, "glFinish": 20}


def test_the_aarch64_probe_under_qemu(wheels, build, tmp_path):
    """The agent is this machine's, since the shared memory is the same for every CPU."""
    root = support.unpacked("arm64", *MESA)
    probe = zipfile.ZipFile(wheels["aarch64"]).extract("glprof_agent/libglprof.so", tmp_path)
    linking = (f"-L{root}/usr/lib/aarch64-linux-gnu", "-Wl,--allow-shlib-undefined", "-l:libEGL.so.1", "-l:libGL.so.1")

    def record(name, *arguments):
        program = support.compile_program(
            name, tmp_path, "-idirafter", "/usr/include", *linking, compiler="aarch64-linux-gnu-gcc"
        )
        command = ["qemu-aarch64", "-L", root, "-E", f"LD_PRELOAD={probe}", program, *arguments]
        # qemu itself must not get this machine's probe, and its counter is not this machine's.
        kept_out = [
            "sh",
            "-c",
            'exec env -u LD_PRELOAD GLPROF_AGENT= QEMU_SET_ENV="GLPROF_AGENT=$GLPROF_AGENT" "$@"',
            "sh",
        ]
        env = {"GLPROF_CLOCK": "monotonic", "GALLIUM_DRIVER": "softpipe"}
        return support.record(tmp_path / "r", [*kept_out, *command], "--gather", support.EVERYTHING, env=env)

    assert counted(record("flood", FRAMES, CALLS)) == EXACT
    counts = support.counts(record("shipped/scene"))
    assert counts == support.counts(support.record(tmp_path / "native", [build("shipped/scene")]))
    assert support.report(tmp_path / "r")["programs"][0]["draws"] == 60
