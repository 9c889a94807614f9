import pytest

from tests.samples import planted


@pytest.fixture(scope="session")
def cpp(tmp_path_factory):
    return planted.compile_planted(tmp_path_factory.mktemp("cpp"))
