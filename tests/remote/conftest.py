import pytest

from tests import support
from tests.remote.rig import Rig, working_glprof


@pytest.fixture(scope="session")
def sshd_packages():
    return support.unpacked(None, "openssh-server")


@pytest.fixture
def rig(tmp_path_factory, sshd_packages, monkeypatch):
    """glprof, as tests run it, is then on the workstation."""
    rig = Rig(tmp_path_factory.mktemp("rig"), sshd_packages)
    rig.install(working_glprof())
    monkeypatch.setattr(support, "GLPROF", [*rig.prefix, *support.GLPROF])
    yield rig
    rig.close()
