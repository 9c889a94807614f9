"""What a recording can gather, beyond the frame times that always flow."""

import re
from collections.abc import Iterable

from glprof_protocol.errors import GlprofError

# In the order of the probe's GATHER_ bits.
DESCRIPTIONS = {
    "calls": "Every GL, GLX and EGL call, with its thread, start and duration; zones; per-frame counters",
    "totals": "Count, total, minimum and maximum of each function in each frame, without the single calls",
    "gpu": "GPU time of each frame and pass",
    "draws": "GPU time and program of each draw, dispatch, clear and blit; shader source",
    "pixels": "Samples passed and pipeline statistics of each draw",
    "memory": "Texture and buffer bytes, uploaded and held",
    "stacks": "The call stack of each slow call",
    "sched": "When each GL thread was off the CPU",
    "thumbnails": "A small picture of the frame, a few times a second",
}
DEFAULT = ("calls", "gpu")
NOTHING_MORE = "frames"


def parse(text: str) -> tuple[str, ...]:
    names = [name for name in re.split(r"[\s,]+", text.lower()) if name]
    if not names:
        raise GlprofError(f"The list of what to gather is empty. For frame times alone, write {NOTHING_MORE}.")
    return check(names)


def check(names: Iterable[str]) -> tuple[str, ...]:
    """The names in their usual order, without repeats."""
    wanted = set(names) - {NOTHING_MORE}
    if unknown := sorted(wanted - DESCRIPTIONS.keys()):
        raise GlprofError(f"Cannot gather {unknown[0]!r}. Choose from {', '.join([NOTHING_MORE, *DESCRIPTIONS])}.")
    return tuple(name for name in DESCRIPTIONS if name in wanted)
