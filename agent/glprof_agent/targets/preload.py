"""The environment that gets the probe into a program, and is otherwise as the shell gave it."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from glprof_agent.shm import library
from glprof_protocol.errors import GlprofError


def given_environment() -> dict[bytes, bytes]:
    """Not `os.environ`, to which Python and its libraries add."""
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {name: value for name, _, value in entries if name}


def environment(address: str) -> dict[bytes, bytes]:
    variables = given_environment()
    variables.pop(b"GLPROF_KEY", None)
    variables[b"GLPROF_AGENT"] = address.encode()
    probe = os.fsencode(_without_separators(library.path()))
    others = variables.get(b"LD_PRELOAD", b"").replace(b":", b" ").split()
    variables[b"LD_PRELOAD"] = b":".join([probe, *(other for other in others if other != probe)])
    # A program built with AddressSanitizer otherwise refuses to start behind a preloaded library.
    variables[b"ASAN_OPTIONS"] = b":".join(filter(None, [b"verify_asan_link_order=0", variables.get(b"ASAN_OPTIONS")]))
    return variables


def _without_separators(probe: Path) -> Path:
    """The loader would split the path at a space or a colon. The link stays, as the program may outlive the agent."""
    if not set(str(probe)) & set(" :$"):
        return probe
    folder = Path(f"/tmp/glprof-{os.geteuid()}")
    with suppress(FileExistsError):
        folder.mkdir(0o755)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise GlprofError(f"Others can write to {folder}. Remove it, or install glprof under a path without spaces.")
    link = folder / f"{hashlib.sha256(os.fsencode(probe)).hexdigest()[:16]}.so"
    with suppress(FileExistsError):
        link.symlink_to(probe)
    return link
