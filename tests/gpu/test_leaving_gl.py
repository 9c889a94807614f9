"""The probe's queries keep out of the program's way. tests/programs/gpu/traps.c makes the checks, and fails if not."""

import pytest

from tests import support
from tests.support import opened, record, report

CASES = ["own-queries", "own-error", "own-names", "query-buffer", "lists", "open-lists", "contexts", "gles"]


@pytest.mark.parametrize(("case", "threaded"), [*((case, "false") for case in CASES), ("own-queries", "true")])
def test_gl_is_left_as_it_was(build, tmp_path, case, threaded):
    path = record(
        tmp_path / "r", [build("gpu/traps"), case], "--gather", support.EVERYTHING, env={"mesa_glthread": threaded}
    )
    selection = opened(path)
    draws = selection.rows("draws")
    assert (draws["gpu_ns"] > 0).sum() >= 6
    if case == "contexts":
        assert len(set(draws["context"][draws["gpu_ns"] > 0])) == 7
        assert report(path)["lost"]["gpu_timings"] == 0
    if case == "lists":
        assert set(support.named(selection, draws)) == {"glBegin", "glCallList", "glDrawArrays"}


@pytest.mark.parametrize("case", ["own-names", "open-lists"])
def test_also_where_only_passes_are_timed(build, tmp_path, case):
    assert len(opened(record(tmp_path / "r", [build("gpu/traps"), case], "--gather", "gpu")).rows("passes")) >= 6
