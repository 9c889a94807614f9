"""The agent's loop: answer clients, read the probes, send what came of it."""

import secrets
import signal
import time
from dataclasses import dataclass
from typing import Literal

from glprof_agent import notebook
from glprof_agent.clock import Clock
from glprof_agent.drain import Drain, Round
from glprof_agent.experiments.run import Experiment
from glprof_agent.header import make_header
from glprof_agent.memory import SharedMemory
from glprof_agent.server import Server
from glprof_agent.take import Take
from glprof_agent.target import Target
from glprof_protocol import codec, messages, notes
from glprof_protocol.address import Address, PrivateAddress
from glprof_protocol.errors import GlprofError
from glprof_protocol.keys import Key

_ROUND_S = 0.1
_HURRIED_ROUND_S = 0.05
# How long a recording waits for a client that is out of reach: while the program runs, and once it has ended.
ABSENCE_S = 600
ABSENCE_AFTER_END_S = 60
_TRIAL_CAVEAT = (
    "glprof tried this driver's GPU timers during the first seconds, which can slow frames. It does so once."
)


@dataclass
class _Client:
    heard_s: float
    watches: bool = False
    has_notes: bool = False


class Agent:
    """Call `step` until `is_done`, then `close`. With `wait`, the program starts with the first recording."""

    def __init__(
        self,
        target: Target,
        address: Address | PrivateAddress,
        key: Key,
        *,
        wait: bool = False,
        in_program: bool = False,
    ) -> None:
        self.target = target
        self.program: Literal["waiting", "running", "ended"] = "waiting"
        self._clock = Clock()
        self._memory = SharedMemory(self._clock)
        self._drain = Drain(self._memory, self._clock)
        self._identity = secrets.token_hex(16)
        self._live_header = make_header(self._identity, notes.Request(), target.command, self._clock)
        self._live_origin_ns = self._clock.now_ns()
        self._server = Server(address, key)
        self.address = self._server.address
        self._wait = wait
        self._was_stopped = False
        if not in_program:  # There, the signals are the program's.
            signal.signal(signal.SIGCONT, self._notice_stop)
        self._clients: dict[bytes, _Client] = {}
        self._take: Take | None = None
        self._trials_before = 0
        self._experiment: Experiment | None = None
        self._experiment_wanted_s = 0.0
        self._finished_takes: list[str] = []
        self._status: messages.Status | None = None
        self._round_s = self._status_s = time.monotonic()

    @property
    def is_done(self) -> bool:
        return self.program == "ended" and self._take is None

    @property
    def any_joined(self) -> bool:
        return self._drain.sources.joined_count > 0

    @property
    def has_reached_limit(self) -> bool:
        """The recording needs the program no longer, though it may not be on disk yet."""
        return self._take is not None and self._take.is_read and self._take.reason == "limit"

    def step(self) -> None:
        """Takes a tenth of a second at most, unless the probes have a backlog."""
        if self.program == "waiting" and not self._wait and not self._drain.timer_check.is_busy:
            self._start_program()
        due_s = self._round_s + (_HURRIED_ROUND_S if self._is_hurried() else _ROUND_S)
        for client, message in self._server.receive(due_s - time.monotonic()):
            self._handle(client, message)
        if time.monotonic() >= due_s - 0.001:
            self._run_round()
        self._send_batches()
        self._send_status()

    def finish(self) -> None:
        """Leaves a program that runs on: ends the recording, after which the agent is done."""
        self.program = "ended"
        if self._take:
            self._take.stop("stopped")

    def close(self) -> None:
        self._drop_take()
        self._memory.arena.experiment.serial = 0
        self._drain.close()
        self._server.close()
        self._memory.close()

    def _is_hurried(self) -> bool:
        take = self._take
        # The kernel keeps only a few thousand context switches for us.
        return take is not None and (self._drain.is_behind or take.reason is not None or "sched" in take.request.gather)

    def _notice_stop(self, _number: int, _frame: object) -> None:
        self._was_stopped = True

    def _let_program_start(self, *, needs_timers: bool) -> None:
        if self.program == "waiting" and needs_timers:
            self._drain.timer_check.prepare()
        self._wait = False

    def _start_program(self) -> None:
        self.target.start(self._memory.address)
        if self._take:
            self._take.asked_ns = self._clock.now_ns()
        self.program = "running"

    def _handle(self, name: bytes, message: messages.FromClient) -> None:
        client = self._clients.setdefault(name, _Client(0))
        client.heard_s = time.monotonic()
        take = self._take if self._take and self._take.client == name else None
        match message:
            case messages.Hello():
                client.watches, client.has_notes, self._status = message.watch, False, None
                if take:
                    take.spool.rewind()
            case messages.Start() if message.take not in (*self._finished_takes, take and take.name):
                self._start_take(name, message)
            case messages.Stop() if take and take.name == message.take:
                take.stop("stopped")
                if message.discard:
                    self._drop_take()
            case messages.Stop() if self._experiment and self._experiment.outcome.name == message.take:
                self._experiment.fail("The experiment was stopped.")
            case messages.Experiment():
                self._answer_experiment(name, message)
            case messages.Ack() if take and take.name == message.take:
                take.spool.acknowledge(message.batches)
                if take.is_closed and take.spool.is_empty:
                    self._drop_take()
            case messages.Bye():
                del self._clients[name]
                if self._experiment and self._experiment.client == name:
                    self._experiment.fail("The experiment was stopped.")
                if take:
                    self._drop_take()

    def _start_take(self, client: bytes, start: messages.Start) -> None:
        # A recorder that was killed says no goodbye, and must not keep the next one out.
        if self._take and (self._take.client == client or self._absent_s(self._take) > messages.SILENCE_S):
            self._drop_take()
        try:
            if self._take:
                raise GlprofError("Another viewer is recording this program. Only one can at a time.")
            if self.program == "ended":
                raise GlprofError("The program has ended.")
            self._take = take = Take(start.take, client, start.request, self._memory, self._clock)
        except GlprofError as error:
            self._server.send(client, messages.Refusal(start.take, str(error)))
            return
        header = make_header(take.name, take.request, self.target.command, self._clock)
        # Timer notes come afresh, since how the GPU is timed can differ from one recording to the next.
        self._drain.notebook.forget_kind(notes.Timer)
        take.add_notes([header, *self._drain.notebook.all()])
        take.spool.seal()
        self._drain.choose_flushing(take.request.gpu_flush)
        self._trials_before = self._drain.timer_check.trials_started
        take.asked_ns = self._clock.now_ns() if self.program == "running" else None
        self._let_program_start(needs_timers=bool({"gpu", "draws"} & set(take.request.gather)))

    def _drop_take(self) -> None:
        if self._take:
            self._take.stop("stopped")
            self._take.extras.close()
            self._finished_takes = [*self._finished_takes[-15:], self._take.name]
            self._take = None

    def _absent_s(self, take: Take) -> float:
        return time.monotonic() - self._clients[take.client].heard_s

    def _answer_experiment(self, client: bytes, asked: messages.Experiment) -> None:
        current = self._experiment
        if current and current.outcome.name != asked.name and not current.outcome.is_done and current.client != client:
            refusal = "Another viewer is running an experiment on this program. Only one can at a time."
            self._server.send(client, messages.Outcome(asked.name, is_done=True, error=refusal))
            return
        if current is None or current.outcome.name != asked.name:
            if current:
                current.fail("Another experiment was started.")
            self._experiment = current = Experiment(asked, client, self._memory, self._clock, self._drain.notebook)
            self._let_program_start(needs_timers=False)
        self._experiment_wanted_s = time.monotonic()
        self._server.send(client, current.outcome)

    def _run_round(self) -> None:
        self._round_s = time.monotonic()
        take = self._take if self._take and not self._take.is_closed else None
        experiment = self._experiment if self._experiment and not self._experiment.outcome.is_done else None
        self._read_probes(take, experiment)
        if self.program == "running" and not self._is_running():
            self.program = "ended"
            self._read_probes(take, experiment)  # For a process so brief that no round saw it.
        if take:
            self._tend_take(take)
        if experiment:
            experiment.step(program_ended=self.program == "ended")
            if time.monotonic() - self._experiment_wanted_s > messages.SILENCE_S:
                experiment.fail("The link was lost, which ends an experiment.")
            if experiment.outcome.is_done:
                self._server.send(experiment.client, experiment.outcome)
        if self._take and self._absent_s(self._take) > (ABSENCE_AFTER_END_S if self.program == "ended" else ABSENCE_S):
            self._drop_take()

    def _read_probes(self, take: Take | None, experiment: Experiment | None) -> None:
        reading = take if take and not take.is_read else None
        is_last = reading is not None and reading.is_due()
        was_stopped, self._was_stopped = self._was_stopped, False
        news = self._drain.run(reading, experiment, is_last=is_last, agent_was_stopped=was_stopped)
        if take:
            take.is_read |= is_last
            take.add_notes(news.notes)
        self._send_live(news)

    def _tend_take(self, take: Take) -> None:
        timer_check = self._drain.timer_check
        take.spool.seal()
        if take.can_close(awaits_helper=timer_check.is_busy):
            tried = [_TRIAL_CAVEAT] if timer_check.trials_started > self._trials_before else []
            take.close(self.target.caveats(self.any_joined) + tried)
            self._drain.choose_flushing("auto")
        elif self.program == "ended" or take.spool.is_overfull:
            take.stop("program-ended" if self.program == "ended" else "stopped")

    def _is_running(self) -> bool:
        return self.target.is_running([source.pid for source in self._drain.sources], self._drain.drew_frames)

    def _send_live(self, news: Round) -> None:
        watchers = {name: client for name, client in self._clients.items() if client.watches}
        if not watchers:
            return
        chunks = []
        for process, frames in news.frames.items():
            frames["start_ns"] -= self._live_origin_ns
            chunks += codec.encode("frames", process, frames)
        for name, client in watchers.items():
            sent_notes = notebook.for_watchers(news.notes)
            if not client.has_notes:
                sent_notes = [self._live_header, *notebook.for_watchers(self._drain.notebook.all()), *sent_notes]
            if sent_notes or chunks:
                client.has_notes = self._server.send(name, messages.Live(sent_notes[:60_000], chunks))

    def _send_batches(self) -> None:
        take = self._take
        while take and (batch := take.spool.next_to_send()) and self._server.send(take.client, batch):
            take.spool.mark_sent()

    def _send_status(self) -> None:
        take, now_s = self._take, time.monotonic()
        status = messages.Status(self._identity, self.program, self.target.exit_status, take.name if take else None)
        if status == self._status and now_s - self._status_s < messages.HEARTBEAT_S:
            return
        self._status, self._status_s = status, now_s
        for name, client in list(self._clients.items()):
            if now_s - client.heard_s > ABSENCE_S and not (take and take.client == name):
                del self._clients[name]
            else:
                self._server.send(name, status)
