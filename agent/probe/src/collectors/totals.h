/* Totals kept in the probe, for calls that are not stored singly. */
#pragma once

#include "core/call.h"

/* `has_overflowed` if the call was to be stored singly, and found the queue full. */
void totals_add(const struct call *call, bool has_overflowed);

/* Whether calls of the present frame have gone to the totals. Those of an earlier frame are flushed first. */
bool totals_are_open(struct thread *thread, uint64_t now);
