/* Each thread's sums for the frame under way. */
#pragma once

#include "call.h"

enum counter { COUNTER_PROGRAM_SWITCHES, COUNTER_VERTICES, COUNTER_UPLOADED_BYTES };

void counters_add(const struct call *call, enum counter counter, int64_t amount);
void counters_flush(struct thread *thread);
