"""A Windows program, 64-bit and 32-bit, under Debian's Wine."""

import shutil
import subprocess

import pytest

from glprof_protocol import notes
from tests import support

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]


def _with_zlib(wine, folder):
    """Installing Wine would copy this DLL among its own, and mark it as one of them."""
    for cpu, debians_name in (("x86_64", "x86_64"), ("i686", "i386")):
        dll = bytearray((wine / f"usr/{cpu}-w64-mingw32/lib/zlib1.dll").read_bytes())
        dll[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
        copy = folder / f"usr/lib/{debians_name}-linux-gnu/wine/{debians_name}-windows/zlib1.dll"
        copy.parent.mkdir(parents=True)
        copy.write_bytes(dll)
    return folder


def test_counts_are_exact(as_if_installed, libraries_32, tmp_path):
    wine, wine_32 = support.unpacked(None, "wine", "wine64", "libz-mingw-w64"), support.unpacked("i386", "wine32")
    as_if_installed(wine, libraries_32, wine_32, _with_zlib(wine, tmp_path / "zlib"))
    for cpu in ("x86_64", "i686"):
        source = support.PROGRAMS / "shipped/wgl.c"
        subprocess.run(
            [f"{cpu}-w64-mingw32-gcc", source, "-o", tmp_path / f"{cpu}.exe", "-lopengl32", "-lgdi32"], check=True
        )
    env = {"WINEPREFIX": str(tmp_path / "prefix"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    script = "wine-stable x86_64.exe && wine-stable i686.exe; status=$?; wineserver-stable -k; exit $status"
    try:
        done = support.glprof("record", "-o", "r", "--", "sh", "-c", script, env=env, cwd=tmp_path, timeout=400)
    finally:
        shutil.rmtree(tmp_path / "prefix", ignore_errors=True)  # It takes over a gigabyte.
    assert "ld.so" not in done.stderr
    processes = support.opened(tmp_path / "r").reader.notes(notes.Process)
    for cpu in ("x86_64", "i686"):
        [pid] = {process.pid for process in processes if any(f"{cpu}.exe" in word for word in process.command)}
        counts = support.counts(tmp_path / "r", "--process", pid)
        assert (counts["glLineWidth"], support.report(tmp_path / "r", "--process", pid)["frames"]["count"]) == (60, 20)
