"""Decides whether to flush between GPU timestamps, from a trial on the same driver that is made once and remembered."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs
from msgspec.structs import replace

from glprof_agent.helpers import Helper
from glprof_protocol import notes

# Drivers that need no flush show nearly all, and the others a few percent.
_ENOUGH = 0.6
_PATIENCE_S = 15.0


class TimerCheck:
    """Until a driver's trial says otherwise it flushes, which is slower but never wrong."""

    def __init__(self) -> None:
        self.mode = "auto"
        self.trials_started = 0
        self._shares: dict[str, float | None] = {}  # By driver. None where the trial failed.
        self._drivers: dict[tuple[int, int], str] = {}  # By process and context.
        self._asked: list[str] = []
        self._asked_s = 0.0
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

    def prepare(self) -> None:
        """On a host that has had no trial, tries its usual driver before there is a program to disturb."""
        if self.mode == "auto" and not self._asked and not _cache_path("").exists():
            self._ask("")

    def see_context(self, context: notes.Context) -> None:
        self._drivers[context.process, context.id] = driver = context.renderer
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
            self._ask(driver)
            self.trials_started += 1
        return replace(timer, reason=self._reason(driver))

    def poll(self) -> list[notes.Timer]:
        """The notes that a trial's result has changed."""
        answers = self._helper.answers() if self._helper else []
        if self._asked and not answers and time.monotonic() - self._asked_s > _PATIENCE_S:
            answers = [b""] * len(self._asked)
        for answer in answers:
            self._shares[self._asked.pop(0)] = None
            with suppress(OSError, msgspec.DecodeError):
                _cache_path("").parent.mkdir(parents=True, exist_ok=True)
                _cache_path("").touch()
                driver, share = msgspec.json.decode(answer, type=tuple[str, float])
                self._shares[driver] = share
                _cache_path(driver).write_text(json.dumps(share))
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

    def _ask(self, driver: str) -> None:
        self._helper = self._helper or Helper("glprof_agent.timer_trial")
        self._helper.ask(json.dumps(driver).encode())
        self._asked.append(driver)
        self._asked_s = time.monotonic()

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
