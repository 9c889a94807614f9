/* Totals kept in the probe, for calls that are not stored singly. */
#pragma once

#include "call.h"

void totals_add(struct thread *thread, const struct call *call, enum mark_kind kind);

/* Whether calls of the present frame have gone to the totals. Those of an earlier frame are flushed first. */
bool totals_are_open(struct thread *thread, uint64_t now);

void totals_flush(struct thread *thread);
void totals_discard(struct thread *thread);
