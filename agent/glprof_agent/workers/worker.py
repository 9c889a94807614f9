"""Work too slow for the agent's loop, done in a process of its own at a lower priority."""

import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress

# These are children of the agent, but no part of the program.
pids: set[int] = set()


class Worker:
    """Runs a module that answers each line on its stdin with one on its stdout."""

    def __init__(self, module: str, *, keeps_preload: bool = False) -> None:
        """A preloaded library may be part of the GL driver."""
        dropped = ("GLPROF_AGENT",) if keeps_preload else ("GLPROF_AGENT", "LD_PRELOAD")
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            process_group=0,
        )
        pids.add(self._process.pid)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 5)
        self.unanswered = 0
        self._questions: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._converse, name="glprof worker", daemon=True).start()

    def ask(self, line: bytes) -> None:
        self.unanswered += 1
        self._questions.put(line)

    def answers(self) -> list[bytes]:
        """Those that have come, in order. An empty one means that the worker failed."""
        found = [self._answers.get() for _ in range(self._answers.qsize())]
        self.unanswered -= len(found)
        return found

    def close(self) -> None:
        self._questions.put(None)
        self._process.kill()
        self._process.wait()
        pids.discard(self._process.pid)

    def _converse(self) -> None:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        with suppress(OSError), stdin, stdout:
            while (line := self._questions.get()) is not None:
                with suppress(OSError):
                    stdin.write(line + b"\n")
                    stdin.flush()
                self._answers.put(stdout.readline().strip())
