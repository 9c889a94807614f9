"""The `samples` level: runs a sampler for each process, by the least intrusive method that the kernel allows."""

import os
from collections import deque
from dataclasses import dataclass, field
from functools import partial

import msgspec

from glprof_agent.capture.collector import Collector, Probes
from glprof_agent.capture.process_capture import ProcessCapture
from glprof_agent.sampling import native
from glprof_agent.sampling.native import Method, Sampler
from glprof_agent.sampling.stack_notes import StackNotes
from glprof_agent.workers import symbolizer
from glprof_agent.workers.worker import Worker
from glprof_protocol import notes, tables
from glprof_protocol.constants import Lost
from glprof_protocol.levels.samples import DEFAULT_HZ, SAMPLES, Sampling
from glprof_protocol.notes import Note, Request
from glprof_protocol.symbols import libdw
from glprof_protocol.tables import Rows

_PTRACE_HZ, _MAX_PTRACE_HZ = 250, 1000
# By then the agent knows whether gathering was paused, and where the recording ends.
_HELD_NS = 300_000_000


@dataclass
class _Process:
    sampler: Sampler
    notes: StackNotes
    held: Rows = field(default_factory=lambda: SAMPLES.make(0))


class SampleCollector(Collector):
    levels = ("samples",)

    def __init__(self, probes: Probes) -> None:
        super().__init__(probes)
        self._method, self._hz = Method.PERF, DEFAULT_HZ
        self._processes: dict[int, _Process | None] = {}  # None once it has been sampled, or could not be.
        self._worker: Worker | None = None
        self._asked: deque[StackNotes] = deque()
        self._news: list[Note] = []
        self._warnings: dict[str, None] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._asked)

    @property
    def is_urgent(self) -> bool:
        return not self._processes  # So that little of the program's start goes unsampled.

    def obstacle(self, *, only_if_harmless: bool) -> str | None:
        if not native.load().glprof_sampler_load_libdw():
            return f"Stacks were not sampled, since {libdw.MISSING}"
        if not native.load().glprof_sampler_try_perf(True):
            self._method = Method.PERF_WITH_KERNEL
        elif not (error := native.load().glprof_sampler_try_perf(False)):
            self._method = Method.PERF
        elif only_if_harmless:
            return (
                f"Stacks were not sampled, since perf events are refused here ({os.strerror(error)}). "
                "With --gather calls,gpu,samples, glprof stops each thread for a moment instead."
            )
        else:
            self._method = Method.PTRACE
        return None

    def start(self, request: Request, *, program_has_started: bool) -> None:
        is_ptrace = self._method is Method.PTRACE
        self._hz = (
            min(request.sample_hz or _PTRACE_HZ, _MAX_PTRACE_HZ) if is_ptrace else request.sample_hz or DEFAULT_HZ
        )
        self.probes.processes.are_traced = is_ptrace and self.is_gathering
        for reader in self.probes.processes if self.is_gathering else ():
            self._begin(reader.number, reader.pid)

    def stop(self) -> list[str]:
        if self._asked:
            self._warnings["Debug information was too slow to read, so some sampled functions have no names."] = None
        self.close()
        warnings, self._warnings = list(self._warnings), {}
        return warnings

    def see_note(self, note: Note) -> Note:
        if isinstance(note, notes.Thread) and (process := self._processes.get(note.process)):
            self._watch(process, note.process, note.id)
        return note

    def news(self) -> list[Note]:
        for answer in self._worker.answers() if self._worker else ():
            try:
                found = msgspec.json.decode(answer, type=list[symbolizer.Answer])
            except msgspec.DecodeError:
                found = []
                self._warnings["Reading debug information failed, so some sampled functions have no names."] = None
            self._news.append(self._asked.popleft().add_answer(found))
        news, self._news = self._news, []
        return news

    def poll(self, process: ProcessCapture, *, is_last: bool) -> None:
        number = process.reader.number
        if number not in self._processes and not is_last:
            self._begin(number, process.reader.pid)
        if is_last and (sampled := self._processes.get(number)):
            sampled.sampler.stop()
            self._take(sampled, process, held_ns=0)
            sampled.sampler.close()
            self._processes[number] = None

    def pack(self, process: ProcessCapture) -> None:
        if sampled := self._processes.get(process.reader.number):
            self._take(sampled, process, held_ns=_HELD_NS)

    def close(self) -> None:
        for process in filter(None, self._processes.values()):
            process.sampler.close()
        if self._worker:
            self._worker.close()
        self._processes, self._worker, self._asked, self._news = {}, None, deque(), []
        self.probes.processes.are_traced = False

    def _begin(self, number: int, pid: int) -> None:
        self._processes[number] = None
        try:
            self._processes[number] = process = _Process(
                Sampler(pid, self._method, self._hz), StackNotes(number, partial(self._ask, pid))
            )
        except OSError as error:
            self._warnings[f"Process {pid} was not sampled. {error}."] = None
            return
        self._watch(process, number)
        is_ptrace, has_kernel = self._method is Method.PTRACE, self._method is not Method.PERF
        self._news.append(
            Sampling(
                process=number, method="ptrace" if is_ptrace else "perf events", hz=self._hz, includes_kernel=has_kernel
            )
        )

    def _watch(self, process: _Process, number: int, *more_threads: int) -> None:
        """The first threads to use GL, which as a rule end the frames, and the latest."""
        threads = [note.id % 2**31 for note in self.probes.notes.of(notes.Thread, number)] + list(more_threads)
        half = native.MAX_WATCHED_THREADS // 2
        process.sampler.watch(threads[:half] + threads[half:][-half:])

    def _ask(self, pid: int, addresses: list[symbolizer.Address], asker: StackNotes) -> None:
        self._worker = self._worker or Worker(symbolizer.MODULE)
        self._worker.ask(msgspec.json.encode(symbolizer.Question(pid, addresses, names_all=True)))
        self._asked.append(asker)

    def _take(self, sampled: _Process, process: ProcessCapture, held_ns: int) -> None:
        found, status = sampled.sampler.take(), sampled.sampler.status()
        self._news += sampled.notes.add(found)
        copied = {name: found.samples[name] for name in ("thread", "node", "weight_ns", "state", "truncated")}
        fresh = SAMPLES.make(
            len(found.samples), start_ns=found.samples["time_ns"] - process.origin_ns, count=1, **copied
        )
        rows = tables.concatenate([sampled.held, fresh], SAMPLES.dtype)
        is_due = rows["start_ns"] <= (process.now_ns() - held_ns if held_ns else 2**62)
        sampled.held = rows.compress(~is_due)
        process.add(SAMPLES, rows.compress(is_due), unless_paused=True)
        process.lost[Lost.SAMPLES] += status.lost
        self._warnings |= dict.fromkeys(_warnings(status))


def _warnings(status: native.Status) -> list[str]:
    limits = f"there are more than {native.MAX_THREADS}, or `ulimit -l` or -n is too low"
    refused = "The kernel would not let glprof"
    facts = [
        (status.threads_left_out, f"Some threads were not sampled: {limits}."),
        (status.is_full, "The program has more than 2 million different stacks. Later ones count as truncated."),
        (status.is_unreadable, f"{refused} read the program, so waits and Python functions were not sampled."),
        (status.is_untraceable, f"{refused} stop the program, so only its waits were sampled. Is it being debugged?"),
        (status.unread_python_minor, "Python functions are not in the stacks: that takes CPython 3.11 to 3.15."),
    ]
    return [text for applies, text in facts if applies]


COLLECTOR = SampleCollector
