from importlib.metadata import version

import pytest

from tests.support import glprof


def test_the_version():
    assert glprof("--version").stdout == f"glprof {version('glprof')}\n"


@pytest.mark.parametrize(("typed", "offered"), [("glprof rep", "report"), ("glprof report --sym", "--symbols")])
def test_the_shell_completes_commands_and_options(typed, offered):
    asked = {"_GLPROF_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert glprof(env=asked).stdout.split() == [offered]


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
    ],
)
def test_a_library_that_qt_lacks_is_named_with_its_package(tmp_path, library, package):
    (tmp_path / library).touch()  # The loader finds this one first, and cannot load it.
    said = glprof("view", env={"LD_LIBRARY_PATH": str(tmp_path)}, status=2).stderr
    assert said.endswith(f"Qt needs {library}. On Debian or Ubuntu: sudo apt install {package}\n")
