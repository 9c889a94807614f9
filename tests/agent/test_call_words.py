"""The C that reads a call queue, against the same in plain Python."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glprof_agent.shm.call_words import Calls, WordState
from glprof_agent.shm.layout import DURATION_BITS, FUNCTION_BITS, PREFIX_WORD, Prefix
from glprof_protocol.levels.calls import CALLS, DETAILS, TOTALS
from tests.agent.bench import ManualClock, reader

TIMES = st.integers(0, 300) | st.integers(0, 2**34)
CALL = st.tuples(
    TIMES, TIMES, st.integers(0, 3), st.integers(0, 2), st.none() | st.integers(0, 2**32 - 1), st.booleans()
)
calls = Calls(TOTALS.dtype)


def word(high, middle, function=PREFIX_WORD):
    return high % 2**32 << 32 | middle % 2**DURATION_BITS << FUNCTION_BITS | function


@given(st.lists(CALL, min_size=1, max_size=30).filter(lambda drawn: any(call[-1] for call in drawn)))
def test_words_come_back_as_the_calls_that_were_kept(drawn):
    words, wanted, now, previous = [word(77, Prefix.THREAD)], [], 2**40, 0
    for gap, duration, function, zone, vertices, is_kept in drawn:
        now += gap
        words += [word(zone, Prefix.ZONE), word(duration >> DURATION_BITS, Prefix.DURATION_HIGH)]
        words += [word(now >> 32, Prefix.START_HIGH)] * (now - previous > 2**30)
        words += [] if vertices is None else [word(vertices, Prefix.VERTICES)]
        words.append(word(now, duration, function))
        wanted += [(now, duration, function, 77, 0, zone, vertices)] * is_kept
        now, previous = now + duration, now
    assert calls.read(np.array(words, np.uint64), WordState(), ManualClock(), 0)
    calls.keep(np.array([call[-1] for call in drawn]))
    rows, totals = reader(calls.chunks(1, CALLS, DETAILS)), Counter()
    assert rows("calls").tolist() == [call[:6] for call in wanted]
    draws = [(call[0], *call[2:], 1, *[-1] * 5) for call in wanted if call[6] is not None]
    assert rows("details").tolist() == draws
    for _, duration, function, _, _, zone, _ in wanted:
        totals[function, zone] += duration
    for total in calls.totals(np.empty(0, np.int64)):
        totals[total["function"], total["zone"]] -= total["total_ns"]
    assert not any(totals.values())
