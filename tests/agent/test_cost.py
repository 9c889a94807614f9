"""What a recording takes from the machine, and what it says of that."""

import psutil
import pytest

from tests import support


def test_memory_follows_the_backlog_and_the_cost_is_stated(build, spawn, tmp_path):
    agent, address = support.start_agent(spawn, [build("harm/odd"), "busy", 8])

    def shared_bytes(field):
        maps = support.program_of(agent).memory_maps()
        return sum(getattr(mapping, field) for mapping in maps if "memfd:glprof" in mapping.path)

    support.wait_until(lambda: any(child.num_threads() > 8 for child in psutil.Process(agent.pid).children()))
    assert shared_bytes("size") < 12 << 20
    options = ("--gather", "calls", "--delay", 1, "--seconds", 1, "--connect", address)
    support.glprof("record", "-o", tmp_path / "r", *options)
    assert shared_bytes("size") < 80 << 20
    support.wait_until(lambda: shared_bytes("rss") < 2 << 20)
    found = support.report(tmp_path / "r")
    assert found["lost"]["calls"] == 0
    assert 16e6 < found["probe"]["watched_p50_ns"] < 1e9
    assert 0 < found["probe"]["agent_cpu_share"] < 2
    probe = found["probe"]
    beside_ns = (probe["agent_cpu_share"] + probe["recorder_cpu_share"]) * found["frames"]["mean_ns"]
    inside_ns = probe["calls_ns"] + probe["hooks_ns"] + probe["injected_ns"]
    waited_ns = support.opened(tmp_path / "r").frames["preempted_ns"].mean()
    assert probe["total_ns"] == pytest.approx(inside_ns + min(beside_ns, waited_ns), rel=0.01)


def test_the_time_of_hooks_is_measured(build, tmp_path):
    command = [build("scene"), 25, 0]
    probe = support.report(support.record(tmp_path / "r", command, "--gather", "calls"))["probe"]
    assert 0 < probe["hooks_ns"] < 4000 * 3000  # That many calls have hooks.
