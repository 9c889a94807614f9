import pytest

from glprof_protocol import notes
from glprof_protocol.levels.gpu import Program
from tests import support
from tests.export.samples import NAMES
from tests.recording import made


@pytest.fixture(scope="session")
def flood(build, tmp_path_factory):
    """A real recording, with more calls than one chunk or window holds."""
    path = tmp_path_factory.mktemp("flood") / "flood.glprof"
    support.record(path, [build("flood"), 50, 5000, 500_000], env={"HOME": str(path.parent)})
    return path


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """Has zones, GPU times, programs, a hitch and a suspend, and names that would do harm if they were not text."""
    markup, formula, quotes = NAMES
    frame = (
        f"work 1ms, {markup} {{, glClear 10us gpu=5us, {formula} {{, glDrawArrays 20us x3 gpu=15us program=1, }}, }}, "
        "glDrawElements 30us gpu=25us framebuffer=2, sleep 100us, glXSwapBuffers 1ms"
    )
    text = f"30 * {frame}\nglLinkProgram 40ms, {frame}\ngap 2s, {frame}\nglClear 1ms gpu=lost, {frame}\n7 * {frame}"
    more_notes = [
        notes.Process(process=made.PROCESS, pid=made.PID, name=markup, command=[formula]),
        notes.Thread(process=made.PROCESS, id=made.THREAD, name=formula + quotes),
        notes.Context(process=made.PROCESS, id=made.CONTEXT, api="OpenGL", renderer=markup, version=formula),
        Program(process=made.PROCESS, id=1, kind="program", name=3, label=quotes),
        notes.WarningNote(text=markup),
    ]
    header = {"command": [formula, markup], "cpu": "Xeon 8000", "call_cost_ns": 24.0, "call_floor_ns": 11.0}
    path = tmp_path_factory.mktemp("rich") / "rich.glprof"
    return made.write(path, text, gather=("calls", "gpu", "draws", "sched"), more_notes=more_notes, **header)
