import pytest

from tests import support


@pytest.fixture(scope="session")
def story(build):
    """story("frames 10 2 crash") is a command. story.c lists the steps."""
    return lambda steps: [build("manners/story"), *steps.split()]


@pytest.fixture
def recorded(story, tmp_path):
    def recorded(steps, *options, gather="calls", **run_options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.glprof"
        return support.record(path, story(steps), "--gather", gather, *options, **run_options)

    return recorded
