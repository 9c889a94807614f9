"""Decides whether to flush between GPU timestamps, from a trial on the same driver that is made once and remembered."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs
from msgspec.structs import replace

from glprof_agent.helpers import Helper
from glprof_protocol import notes

# Drivers that need no flush show nearly all, and the others a few percent.
_ENOUGH = 0.6


class TimerCheck:
    """Until a driver's trial says otherwise it flushes, which is slower but never wrong."""

    def __init__(self) -> None:
        self.mode = "auto"
        self.trials_started = 0
        self._shares: dict[str, float | None] = {}  # By driver. None where the trial failed.
        self._drivers: dict[tuple[int, int], str] = {}  # By process and context.
        self._asked: list[str] = []
        self._timers: dict[tuple[int, int], notes.Timer] = {}
        self._helper: Helper | None = None

    @property
    def flushes(self) -> bool:
        if self.mode != "auto":
            return self.mode == "always"
        drivers = [self._drivers[key] for key in self._timers if key in self._drivers] or self._drivers.values()
        return not drivers or any((self._shares.get(driver) or 0) < _ENOUGH for driver in drivers)

    @property
    def is_busy(self) -> bool:
        return bool(self._asked)

    def see_context(self, context: notes.Context) -> None:
        self._drivers[context.process, context.id] = driver = f"{context.renderer}\n{context.version}"
        if driver not in self._shares:
            with suppress(OSError, msgspec.DecodeError):
                self._shares[driver] = msgspec.json.decode(_cache_path(driver).read_bytes(), type=float)

    def see_timer(self, timer: notes.Timer) -> notes.Timer:
        """The probe's note, with the reason filled in."""
        if timer.method == "none":
            return timer
        self._timers[timer.process, timer.id] = timer
        driver = self._drivers.get((timer.process, timer.id), "")
        if self.mode == "auto" and driver not in self._shares and driver not in self._asked:
            self._helper = self._helper or Helper("glprof_agent.timer_trial")
            self._helper.ask(json.dumps(driver.partition("\n")[0]).encode())
            self._asked.append(driver)
            self.trials_started += 1
        return replace(timer, reason=self._reason(driver))

    def poll(self) -> list[notes.Timer]:
        """The notes that a trial's result has changed."""
        answers = self._helper.answers() if self._helper else []
        for answer in answers:
            driver = self._asked.pop(0)
            self._shares[driver] = None
            with suppress(OSError, msgspec.DecodeError):
                self._shares[driver] = msgspec.json.decode(answer, type=float)
                _cache_path(driver).parent.mkdir(parents=True, exist_ok=True)
                _cache_path(driver).write_bytes(answer)
        if not self._asked:
            self.close()
        return [self.see_timer(timer) for timer in list(self._timers.values())] if answers else []

    def forget(self, process: int) -> None:
        if not self._asked:
            self._drivers = {key: driver for key, driver in self._drivers.items() if key[0] != process}
            self._timers = {key: timer for key, timer in self._timers.items() if key[0] != process}

    def close(self) -> None:
        if self._helper:
            self._helper.close()
        self._helper = None

    def _reason(self, driver: str) -> str:
        if self.mode == "always":
            return "Flushing was asked for."
        if self.mode == "never":
            return "Flushing was turned off, so on a tiling renderer these times are far too short."
        if (share := self._shares.get(driver)) is None:
            return (
                "Plain timestamps could not be tried on this driver, and on a tiling renderer they are far too short."
            )
        return f"In a trial on this driver, plain timestamps showed {share:.0%} of a draw's time."


def _cache_path(driver: str) -> Path:
    return platformdirs.user_cache_path("glprof") / f"timers-{hashlib.sha256(driver.encode()).hexdigest()[:16]}.json"
