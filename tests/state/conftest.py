from functools import cache

import pytest

from tests import support


@pytest.fixture(scope="session")
def scene(build, tmp_path_factory):
    """scene(gather, *words) gives a recording of tests/programs/state/scene.c, made once."""

    @cache
    def scene(gather, *words):
        path = tmp_path_factory.mktemp("scene") / "scene.glprof"
        return support.record(path, [build("state/scene"), 12, *words], "--gather", gather)

    return scene
