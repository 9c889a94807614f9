"""The stacks of slow calls. Each is sent at once with modules and offsets, and again once its names are found."""

from contextlib import suppress
from itertools import dropwhile
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from glprof_agent.helpers import Helper
from glprof_protocol import notes
from glprof_protocol.packing import Count
from glprof_protocol.tables import MAX_FUNCTIONS

MAX_STACKS = 1 << 14


class SlowCall(notes.Note, frozen=True, kw_only=True):
    """From the probe. Its times are in ticks."""

    start: Count
    end: Count
    function: Annotated[int, Meta(ge=0, lt=MAX_FUNCTIONS)]
    thread: Annotated[int, Meta(ge=0, lt=2**32)]
    native: Annotated[tuple[notes.Place, ...], Meta(max_length=64)]
    python: Annotated[tuple[notes.Place, ...], Meta(max_length=64)]


class Stacks:
    def __init__(self) -> None:
        self._ids: dict[object, int] = {}
        self._fresh: list[notes.Stack] = []
        self._asked: list[notes.Stack] = []
        self._helper: Helper | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._asked)

    def identify(self, call: SlowCall) -> int | None:
        """None once there are too many different ones."""
        key = (call.process, call.native, call.python)
        if key not in self._ids and len(self._ids) < MAX_STACKS:
            self._ids[key] = len(self._ids) + 1
            # PyOpenGL's wrappers stand between the program's line and the call.
            python = list(dropwhile(lambda place: "/OpenGL/" in (place.file or ""), call.python))
            stack = notes.Stack(process=call.process, id=self._ids[key], native=list(call.native), python=python)
            self._fresh.append(stack)
            self._asked.append(stack)
            self._helper = self._helper or Helper("glprof_agent.symbols")
            self._helper.ask(msgspec.json.encode(stack.native))
        return self._ids.get(key)

    def news(self) -> list[notes.Stack]:
        news, self._fresh = self._fresh, []
        for answer in self._helper.answers() if self._helper else ():
            stack = self._asked.pop(0)
            with suppress(msgspec.DecodeError):
                news.append(replace(stack, native=msgspec.json.decode(answer, type=list[notes.Place])))
        return news

    def close(self) -> None:
        if self._helper:
            self._helper.close()
        self._helper = None
