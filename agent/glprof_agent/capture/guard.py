"""An error in a collector ends that collector's part of the recording, and nothing else."""

import inspect
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from glprof_agent.capture.collector import Collector


def guard(collector: Collector) -> Collector:
    """After an error its methods do what the base class's do, until the next recording starts."""
    stop = collector.stop

    def call(name: str, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if collector.failure is None or name == "close":
            try:
                return method(*arguments, **options)
            except Exception as error:
                collector.failure = _sentence(collector, error)
                with suppress(Exception):
                    stop()  # It may hold a worker, or be tracing the program.
        return getattr(Collector, name)(collector, *arguments, **options)

    for name, _ in inspect.getmembers(Collector, inspect.isfunction):
        if not name.startswith("_"):
            setattr(collector, name, partial(call, name, getattr(collector, name)))
    return collector


def _sentence(collector: Collector, error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"a bug in glprof ({error!r} at {Path(place.filename).name}:{place.lineno})"
    if isinstance(error, MemoryError) or "can't start new thread" in str(error):
        cause = "running out of memory or threads (see `ulimit -v` and `ulimit -u`)"
    elif isinstance(error, OSError):
        cause = f"an error ({error.strerror or error})"
    return f"Gathering {' and '.join(collector.levels)} ended early, after {cause}. The rest of the recording went on."
