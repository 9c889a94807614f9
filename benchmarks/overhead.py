"""How much real programs slow down. The agent and the recorder share the machine with them, and count too."""

import os
import re
import statistics
import tempfile
from functools import partial
from pathlib import Path

from benchmarks._measure import figure, in_turns, median_ratio, output_of, show, watched_output
from glprof_protocol import gather, units
from tests import support

ROUNDS = int(os.environ.get("BENCH_ROUNDS", 9))
GFLUX = ["/usr/libexec/xscreensaver/gflux", "-geometry", "320x240", "-delay", "0", "-mode", "light", "-squares", "60"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for part in (_idle, _gflux, _levels):
            part(Path(name))


def _timed(folder: Path, function: str, command: list[str]) -> list[object]:
    (folder / function).mkdir()
    timer = support.compile_program(
        "frame_timer", folder / function, f"-DFUNCTION={function}", "-shared", "-fPIC", "-ldl"
    )
    return ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {timer}" exec "$@"', "sh", *command]


def _recorded_output(folder: Path, command: list[object], *options: str) -> str:
    return str(support.glprof("record", "-o", folder / "r", "--force", *options, "--", *command).stdout)


def _idle(folder: Path) -> None:
    command = _timed(folder, "XPending", ["glxgears"])
    times_ns = in_turns(
        2 * ROUNDS,
        bare=lambda: figure(output_of(command), "frame_ns"),
        watched=lambda: figure(watched_output(command, folder), "frame_ns"),
    )
    slower = median_ratio(times_ns["watched"], times_ns["bare"]) - 1
    show("glxgears, a frame", units.duration(statistics.median(times_ns["bare"])))
    show("  slower when watched and not recorded", f"{slower:+.1%}", "under 2%", slower < 0.02)


def _gflux(folder: Path) -> None:
    command = _timed(folder, "XSync", GFLUX)
    times_ns = in_turns(
        ROUNDS,
        bare=lambda: figure(output_of(command), "frame_ns"),
        glprof=lambda: figure(_recorded_output(folder, command), "frame_ns"),
        apitrace=lambda: figure(
            output_of(["apitrace", "trace", "--api", "egl", "-o", folder / "t", *command]), "frame_ns"
        ),
    )
    bare_ns = statistics.median(times_ns["bare"])
    ours_ns, theirs_ns = (
        bare_ns * (median_ratio(times_ns[name], times_ns["bare"]) - 1) for name in ("glprof", "apitrace")
    )
    show("gflux, a frame", units.duration(bare_ns))
    show("  added by apitrace trace", units.duration(theirs_ns))
    show("  added by default recording", units.duration(ours_ns))
    show("  as a share of apitrace's", f"{ours_ns / theirs_ns:.1%}", "at most 10%", ours_ns <= theirs_ns / 10)
    calls = sum(support.counts(folder / "r").values())
    show("  bytes a call in the file", f"{(folder / 'r').stat().st_size / calls:.2f}")


def _levels(folder: Path) -> None:
    command: list[object] = ["glmark2", "-b", "ideas:nframes=800"]

    def frame_ns(level: str | None) -> float:
        output = output_of(command) if level is None else _recorded_output(folder, command, "--gather", level)
        return 1e6 * float(re.findall(r"FrameTime: ([\d.]+) ms", output)[0])

    frame_ns(None)  # Fills the driver's cache of shaders.
    default = ",".join(gather.DEFAULT)
    levels = [default, gather.NOTHING_MORE, *gather.DESCRIPTIONS]
    times_ns = in_turns(ROUNDS, bare=partial(frame_ns, None), **{level: partial(frame_ns, level) for level in levels})
    show("glmark2's ideas at 800x600, a frame", units.duration(statistics.median(times_ns["bare"])))
    for level in levels:
        slower = median_ratio(times_ns[level], times_ns["bare"]) - 1
        show(
            f"  slower with --gather {level}",
            f"{slower:+.1%}",
            *(("at most 5%", slower <= 0.05) if level == default else ()),
        )
