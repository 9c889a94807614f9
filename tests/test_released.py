"""This code against the first release, which is built from the repository's history."""

import json
import site
import subprocess
import venv
from pathlib import Path

import pytest

from glprof_protocol import gather, vocabulary
from tests import support

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]

RELEASE = "d731f52"


@pytest.fixture(scope="session")
def released():
    """Its command. Kept between runs, since it takes a minute to build."""
    folder = support.ROOT / "build" / f"release-{RELEASE}"
    python = folder / ".venv/bin/python"
    folder.mkdir(exist_ok=True)
    with support.locked(folder / "lock"):
        if not (folder / "built").exists():
            archive = subprocess.check_output(["git", "archive", RELEASE], cwd=support.ROOT)
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
            venv.create(folder / ".venv", clear=True, symlinks=True)
            # Borrows our libraries. Unlike PYTHONPATH, this leaves out the hook that leads to this checkout.
            [packages] = folder.glob(".venv/lib/*/site-packages")
            (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
            options = ["--quiet", "--no-build-isolation", "--no-deps", "--ignore-installed"]
            subprocess.run([python, "-m", "pip", "install", *options, folder], check=True, cwd=folder)
            (folder / "built").touch()
    return [python, "-P", "-m", "glprof"]


def run(command, *arguments):
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, timeout=support.PATIENCE_S)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_whole(report, levels):
    assert (report["frames"]["count"], report["gather"]) == (20, list(levels))
    assert sum(function["count"] for function in report["functions"]) == 20 * 100
    assert report["lost"]["calls"] == 0


def test_a_released_client_records_from_this_agent(released, build, spawn, tmp_path):
    _, address = support.start_agent(spawn, [build("flood"), 10**9, 100, 1e4])
    levels = vocabulary.FIRST_LEVELS
    run(released, "record", "-o", tmp_path / "r", "--gather", ",".join(levels), "--max-frames", 1, "--connect", address)
    run(
        released,
        "record",
        "-o",
        tmp_path / "r",
        "--force",
        "--gather",
        ",".join(levels),
        "--max-frames",
        20,
        "--connect",
        address,
    )
    assert_whole(json.loads(run(released, "report", tmp_path / "r", "--json")), levels)
    assert_whole(support.report(tmp_path / "r"), levels)


def test_this_client_records_from_a_released_agent(released, build, spawn, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(support, "GLPROF", released)
        _, address = support.start_agent(spawn, [build("flood"), 10**9, 100, 1e4])
    for frames in (1, 20):  # By the second, the program's start-up is over.
        options = ["--force", "--gather", ",".join(gather.LEVELS), "--max-frames", frames]
        support.glprof("record", "-o", tmp_path / "r", *options, "--connect", address)
    report = support.report(tmp_path / "r")
    assert_whole(report, vocabulary.FIRST_LEVELS)
    warnings = " ".join(report["warnings"])
    assert all(name in warnings for name in gather.LEVELS.keys() - vocabulary.FIRST_LEVELS)


def test_a_released_probe_and_this_agent_refuse_each_other(released, build, tmp_path):
    [probe] = Path(released[0]).parent.parent.rglob("libglprof.so")
    command = [build("compat/raw_exec", "-lm"), probe, build("flood"), 5, 10, 1e4]
    done = support.glprof("record", "-o", tmp_path / "r", "--", *command)
    assert "their probe comes from another version of glprof" in done.stderr
