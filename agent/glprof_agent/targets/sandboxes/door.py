"""A socket at which a probe in a sandbox gets the shared memory, since it cannot see the agent's folder in /proc.

The probe sends a thread's id as it knows it. The answer is its process's and that thread's id as the agent knows them,
with the memory's descriptor.
"""

import os
import secrets
import socket
import struct
import threading
from contextlib import suppress
from pathlib import Path

_PATIENCE_S = 1.0


class Door:
    def __init__(self, folder: Path, memory_address: str) -> None:
        self.path = folder / f"{secrets.token_hex(8)}.socket"
        self.address = f"{self.path} socket"  # For GLPROF_AGENT.
        self._memory_file = os.open(memory_address.split()[0], os.O_RDWR)
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(str(self.path))
        self.path.chmod(0o600)
        self._listener.listen(socket.SOMAXCONN)
        # A thread of its own, since a thread of the program waits for each answer.
        self._thread = threading.Thread(target=self._serve, name="glprof door", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        os.close(self._memory_file)

    def _serve(self) -> None:
        with suppress(OSError):
            while peer := self._listener.accept()[0]:
                with peer, suppress(OSError, struct.error):
                    peer.settimeout(_PATIENCE_S)
                    [pid, *_] = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
                    [thread] = struct.unpack("I", peer.recv(4))
                    socket.send_fds(peer, [struct.pack("2I", pid, _outer_id(pid, thread))], [self._memory_file])


def _outer_id(pid: int, thread: int) -> int:
    """The thread that asks is most likely the newest."""
    for task in reversed(list(Path(f"/proc/{pid}/task").iterdir())) if thread else ():
        with suppress(OSError):
            ids = (task / "status").read_bytes().partition(b"\nNSpid:")[2].partition(b"\n")[0].split()
            if ids and int(ids[-1]) == thread:
                return int(task.name)
    return thread
