"""How much the agent does in a round. Reading and packing cost much the same for little data as for much, and the
program may need that core, so most rounds only look at whether anything has happened."""

_ALERT_NS = 2_000_000_000
_READ_EVERY_NS = 250_000_000
_PACK_EVERY_NS = 550_000_000


class Pace:
    def __init__(self) -> None:
        self._alert_until_ns = self._read_ns = self._packed_ns = 0

    def alert(self, now_ns: int) -> None:
        """Something has begun. For a while, what comes of it is read in every round, and shown soon."""
        self._alert_until_ns = now_ns + _ALERT_NS

    def reads(self, now_ns: int, *, at_once: bool) -> bool:
        """Whether this round reads frames and notes."""
        is_due = at_once or now_ns < self._alert_until_ns or now_ns >= self._read_ns + _READ_EVERY_NS
        self._read_ns = now_ns if is_due else self._read_ns
        return is_due

    def packs(self, now_ns: int, *, at_once: bool) -> bool:
        """Whether a round that reads goes on to the calls and events."""
        every_ns = _READ_EVERY_NS if now_ns < self._alert_until_ns else _PACK_EVERY_NS
        is_due = at_once or now_ns >= self._packed_ns + every_ns
        self._packed_ns = now_ns if is_due else self._packed_ns
        return is_due
