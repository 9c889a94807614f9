#include "base/clock.h"

bool clock_uses_counter;
uint64_t clock_ticks_per_second;

/* Out of line, so that the callers of the usual clock need no room for it. */
NOINLINE uint64_t clock_monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}
