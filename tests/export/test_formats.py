import csv
import json
import os
import pty
import resource
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glprof.cli import export as command
from glprof_protocol.constants import Lost
from glprof_recording.export import text_columns
from tests import support
from tests.export.samples import NAMES, report_of, totals
from tests.recording import made


def export(recording, kind, output, frames=None):
    command.export(recording, command.Format(kind), output, frames)
    return output


def events(path, category):
    return [event for event in json.loads(path.read_text())["traceEvents"] if event.get("cat") == category]


def duration_ns(found):
    return sum(round(1000 * event["dur"]) for event in found)


@pytest.mark.parametrize("frames", [None, "10-44"])
def test_duckdb_finds_the_totals_of_the_report(flood, tmp_path, frames):
    folder, report = export(flood, "parquet", tmp_path / "new" / "out", frames), report_of(flood, frames)
    found = duckdb.sql(f"SELECT function, count(*), sum(duration_ns) FROM '{folder}/calls.parquet' GROUP BY ALL")
    assert {name: (count, total_ns) for name, count, total_ns in found.fetchall()} == totals(report)
    counted = "if(left_out, NULL, duration_ns)"
    found = duckdb.sql(f"SELECT count(*), round(avg({counted})), max({counted}) FROM '{folder}/frames.parquet'")
    assert found.fetchall()[0] == pytest.approx(
        [report["frames"][key] for key in ("count", "mean_ns", "max_ns")], abs=1
    )


def test_parquet_rows_are_those_of_the_calls_command(rich, tmp_path):
    found = duckdb.sql(f"SELECT * EXCLUDE (recording) FROM '{export(rich, 'parquet', tmp_path)}/calls.parquet'")
    listed = [{column: call[column] for column in found.columns} for call in support.calls(rich)]
    assert [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()] == listed


def test_many_recordings_make_one_table(flood, rich, tmp_path):
    bare = made.write(tmp_path / "bare.glprof", "3 * work 1ms", gather=(), identity="bare")
    for recording in (flood, rich, bare):
        export(recording, "parquet", tmp_path / recording.stem)
    frames = duckdb.sql(
        f"SELECT recording, count(*), count(gpu_ns), max(gl_renderer) FROM '{tmp_path}/*/frames.parquet' GROUP BY 1"
    )
    by_recording = {identity: rest for identity, *rest in frames.fetchall()}
    assert len(by_recording) == 3
    assert (by_recording["made"], by_recording["bare"]) == ([40, 39, NAMES[0]], [3, 0, "llvmpipe"])
    calls = duckdb.sql(f"SELECT DISTINCT recording FROM '{tmp_path}/*/calls.parquet'")
    assert {identity for (identity,) in calls.fetchall()} == by_recording.keys() - {"bare"}
    assert not {str(kind) for kind in duckdb.sql(f"FROM '{tmp_path}/*/frames.parquet'").types} - {
        "BIGINT",
        "VARCHAR",
        "BOOLEAN",
    }


def test_without_pyarrow_it_says_what_to_install(rich, tmp_path):
    code = "import sys; sys.modules['pyarrow'] = None; from glprof.cli import main; main()"
    arguments = ["export", rich, "--format", "parquet", "-o", tmp_path / "out"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "pip install 'glprof[parquet]'" in done.stderr


def test_the_trace_has_every_call_to_the_nanosecond(flood, tmp_path):
    trace = export(flood, "chrome", tmp_path / "trace.json", "20-39")
    counts, times_ns = Counter(), Counter()
    for event in events(trace, "call"):
        counts[event["name"]] += 1
        times_ns[event["name"]] += round(1000 * event["dur"])
    assert {name: (counts[name], times_ns[name]) for name in counts} == totals(report_of(flood, "20-39"))
    assert [event["args"]["frame"] for event in events(trace, "frame")] == list(range(20, 40))


def test_the_trace_has_threads_zones_gpu_lanes_and_counters(rich, tmp_path):
    trace, report = (
        export(rich, "chrome", tmp_path / "trace.json", "0-9"),
        report_of(rich, "0-9"),
    )
    everything = json.loads(trace.read_text())["traceEvents"]
    lanes = {event["tid"]: event["args"]["name"] for event in everything if event["name"] == "thread_name"}
    assert lanes[made.THREAD] == NAMES[1] + NAMES[2]
    for zone in report["zones"]:
        own = [event for event in events(trace, "zone") if event["name"] == zone["path"][-1]]
        assert (len(own), duration_ns(own), own[0]["tid"]) == (zone["count"], zone["total_ns"], made.THREAD)
    passes = events(trace, "gpu-pass")
    assert {lanes[event["tid"]] for event in passes} == {"GPU passes, context 1"}
    assert {event["name"] for event in passes} == {*NAMES[:2], "framebuffer 2"}
    assert duration_ns(passes) == 10 * report["frames"]["gpu_mean_ns"]
    draws = [event for event in events(trace, "gpu-draw") if event["name"] == f"program 3 ({NAMES[2]})"]
    assert (duration_ns(draws), draws[0]["args"]["samples"]) == (report["programs"][0]["gpu_ns"], None)
    assert [event["args"]["value"] for event in everything if event["name"] == "Draws"] == [4] * 10
    assert duration_ns(events(trace, "off-cpu")) == 10 * 100_000


def test_slices_on_a_lane_never_overlap_even_as_floats(tmp_path):
    frame = "glClear 1001ns gpu=5003ns, glClear 333ns gpu=777ns, work 1234567ns"
    trace = export(made.write(tmp_path / "tight.glprof", f"200 * {frame}"), "chrome", tmp_path / "trace.json")
    for category in ("frame", "call", "gpu-pass"):
        assert all(one["ts"] + one["dur"] <= other["ts"] for one, other in pairwise(events(trace, category)))
    assert duration_ns(events(trace, "gpu-pass")) == 200 * (5003 + 777)


def test_losses_are_in_the_trace_and_on_stderr(tmp_path):
    loss = made.rows("losses", [{"start_ns": 5, "duration_ns": 900, "what": Lost.CALLS, "count": 77}])
    lossy = made.write(tmp_path / "lossy.glprof", "3 * glClear 1ms", more_rows={"losses": loss})
    done = support.glprof("export", lossy, "--format", "chrome", "-o", tmp_path / "trace.json")
    assert "77 calls" in done.stderr
    assert [(event["name"], event["args"]) for event in events(tmp_path / "trace.json", "loss")] == [
        ("Lost calls", {"count": 77})
    ]


def test_csv_holds_only_numbers_and_leaves_the_unmeasured_empty(rich, tmp_path):
    with export(rich, "csv", tmp_path / "frames.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert all(cell == "" or cell.isdigit() for row in rows for cell in row.values())
    assert [int(row["frame"]) for row in rows] == list(range(40))
    assert [row["gpu_ns"] for row in rows[31:34]] == ["75000", "", "75000"]
    counted_ns = [int(row["duration_ns"]) for row in rows if row["left_out"] == "0"]
    assert (len(counted_ns), round(np.mean(counted_ns))) == (39, report_of(rich)["frames"]["mean_ns"])


def test_an_export_can_go_to_a_pipe(rich):
    text = support.glprof("export", rich, "--format", "CSV", "--frames", "5", "-o", "-").stdout
    assert [line.split(",")[0] for line in text.splitlines()] == ["frame", "5"]


def test_a_terminal_gets_a_progress_bar(flood, tmp_path, spawn):
    ours, theirs = pty.openpty()
    command = [*support.GLPROF, "export", flood, "--format", "chrome", "-o", tmp_path / "trace.json"]
    process = spawn(command, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = subprocess.run(["cat"], stdin=ours, capture_output=True).stdout
    os.close(ours)
    assert process.wait() == 0
    assert b"Exporting" in shown
    assert b"100%" in shown


def test_a_recording_is_never_overwritten(rich, tmp_path):
    before = rich.read_bytes()
    (link := tmp_path / "link.csv").symlink_to(rich)
    assert "is a recording" in support.glprof("export", rich, "--format", "csv", "-o", link, status=2).stderr
    assert "is a file" in support.glprof("export", rich, "--format", "parquet", "-o", rich, status=2).stderr
    assert rich.read_bytes() == before


@pytest.mark.parametrize(("kind", "old"), [("chrome", "out"), ("parquet", "out/frames.parquet")])
def test_a_failed_export_keeps_the_old_one(flood, tmp_path, kind, old):
    (tmp_path / old).parent.mkdir(exist_ok=True)
    (tmp_path / old).write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = support.glprof("export", flood, "--format", kind, "-o", tmp_path / "out", status=2, preexec_fn=limit_files)
    assert "File too large" in done.stderr
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {tmp_path / old: "old"}


@given(st.lists(st.integers(-(2**63) + 1, 2**63 - 1), min_size=1))
def test_columns_read_as_python_writes_them(values):
    column = np.array(values)
    text = text_columns.lines(text_columns.integers(column), b" ", text_columns.thousandths(column), b"\n")
    assert text.decode() == "".join(f"{n} {'-' * (n < 0)}{abs(n) // 1000}.{abs(n) % 1000:03}\n" for n in values)
