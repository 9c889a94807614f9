/* Each thread's sums for the frame under way. */
#pragma once

#include "core/event.h"

/* The sums are about to be stored, and may be added to. */
DECLARE_HOOK(counters_closing, struct thread *thread, struct event *counters);

/* `counter` is one of the COUNTERS_ values. */
void counters_add(const struct call *call, int counter, int64_t amount);
