"""What this user may do on this host, found by trying it where that can be done."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing

from glprof._doctor.finding import Finding
from glprof_agent import lookout, processes
from glprof_agent.server import Server
from glprof_agent.switches import Switches
from glprof_protocol import keys
from glprof_protocol.address import Address
from glprof_protocol.errors import GlprofError


def check_port(address: Address) -> Finding:
    try:
        with closing(Server(address, keys.Key.generate())) as server:
            return Finding("Port", "ok", f"An agent can listen on {server.address}.")
    except GlprofError as error:
        return Finding("Port", "failed", str(error))


def check_key() -> Finding:
    try:
        keys.own_key()
    except GlprofError as error:
        return Finding("Key", "failed", str(error))
    except OSError as error:
        text = f"{error.filename}: {error.strerror}. Set XDG_CONFIG_HOME to a folder that you can write to."
        return Finding("Key", "failed", text)
    return Finding("Key", "ok", "`glprof key` prints it, for viewers on other machines.")


def check_switches() -> Finding:
    try:
        Switches(threading.get_native_id())
    except OSError as error:
        text = (
            f"The kernel hides context switches ({error.strerror}), so --gather sched adds nothing. Allow them with "
            "`sudo sysctl kernel.perf_event_paranoid=2`, and in Docker with --cap-add PERFMON."
        )
        return Finding("Scheduling", "limited", text)
    return Finding("Scheduling", "ok", "Context switches can be gathered.")


def check_attach() -> Finding:
    scope = int(processes.PTRACE_SCOPE.read_text()) if processes.PTRACE_SCOPE.exists() else 0
    problems = [] if shutil.which("gdb") else ["Attaching needs gdb: sudo apt install gdb."]
    if scope == 3:
        problems.append("kernel.yama.ptrace_scope is 3, which forbids attaching until a reboot. Use `glprof run`.")
    elif scope and not lookout.may_trace_anyone(os.getpid()):
        mend = "In Docker, add --cap-add SYS_PTRACE" if os.geteuid() == 0 else "Attach with sudo"
        problems.append(
            f"kernel.yama.ptrace_scope is {scope}. {mend}, or run `sudo sysctl kernel.yama.ptrace_scope=0`."
        )
    if problems:
        return Finding("Attach", "limited", " ".join(problems))
    return Finding("Attach", "ok", "gdb is installed, and ptrace_scope allows attaching.")


def check_viewer() -> Finding:
    """In a process of its own, since Qt aborts where it cannot open the display."""
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return Finding("Viewer", "limited", "There is no display here. Run `glprof view` on a workstation.")
    start = "import pyqtgraph; from PyQt6.QtWidgets import QApplication; QApplication([])"
    done = subprocess.run([sys.executable, "-P", "-c", start], capture_output=True, errors="replace")
    if done.returncode == 0:
        return Finding("Viewer", "ok", "Qt opens the display.")
    if "ModuleNotFoundError" in done.stderr:
        return Finding("Viewer", "limited", "It is not installed: pip install 'glprof[viewer]'")
    lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
    problem = lines[-1 if "ImportError" in done.stderr else 0].rstrip(". ")
    text = f"Qt does not start ({problem}). Check DISPLAY, and install what Qt lacks, often libxcb-cursor0."
    return Finding("Viewer", "limited", text)
