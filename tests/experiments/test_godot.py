"""Godot's shaders have blocks of thousands of uniforms, and outputs that the preprocessor chooses."""

import json
import shutil

import pytest

from tests import support

pytestmark = pytest.mark.real


def test_godot_runs_on_through_an_experiment_and_an_edit(spawn, tmp_path):
    project, log = shutil.copytree(support.PROGRAMS / "experiments/godot", tmp_path / "project"), tmp_path / "log"
    with log.open("w") as file:
        command = ["stdbuf", "-oL", "godot3", "--path", project, "--audio-driver", "Dummy"]
        _, address = support.start_agent(spawn, command, stdout=file)

    def draws_on():
        before = log.read_text().count("frame")
        support.wait_until(lambda: log.read_text().count("frame") > before + 10, 60)

    def experiment(*options):
        done = support.glprof("experiment", "--json", "--seconds", 8, "--connect", address, *options)
        draws_on()
        return json.loads(done.stdout)["programs"]

    draws_on()
    programs = experiment()
    assert all(program["fill_ns"] is not None and not program["remarks"] for program in programs), programs
    (tmp_path / "flat.frag").write_text("#version 330\nout vec4 colour;\nvoid main() { colour = vec4(1); }")
    [edited] = experiment("--program", programs[0]["id"], "--fragment-shader", tmp_path / "flat.frag")
    assert edited["edit_ns"] is not None
