import subprocess

import pytest

from tests.attach.running import Running


@pytest.fixture
def start(spawn):
    """start(command): a program that has printed its first line."""

    def start(command, **options):
        return Running(spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))

    return start


@pytest.fixture
def held(start, build):
    """held(*words): tests/programs/attach/held.c, already drawing."""
    return lambda *words, **options: start([build("attach/held"), *words], **options)
