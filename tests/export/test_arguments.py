import json

from glprof_protocol.levels.stacks import Stack, StackFrame
from tests import support
from tests.recording import made


def test_a_call_has_its_sizes_and_stack_in_a_trace(tmp_path):
    frames = [StackFrame(module="/game", function=name, file="a.c", line=7) for name in ('lo"ad', "main")]
    text = "glEnable 1us, glDrawArrays 1us vertices=6, glTexImage2D 2ms size_bytes=64 width=4 stack=1"
    text += ", glFinish 2ms stack=1"
    path = made.write(tmp_path / "r", text, ("calls", "stacks"), [Stack(process=made.PROCESS, id=1, native=frames)])
    events = json.loads(support.output("export", path, "--format", "chrome", "-o", "-"))["traceEvents"]
    stack = 'lo"ad (a.c:7) < main (a.c:7)'
    assert {event["name"]: event.get("args") for event in events if event.get("cat") == "call"} == {
        "glEnable": None,
        "glDrawArrays": {"vertices": 6},
        "glTexImage2D": {"width": 4, "size_bytes": 64, "stack": stack},
        "glFinish": {"stack": stack},
    }
