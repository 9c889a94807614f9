/* Tracks: named values over time. */
#pragma once

#include "core/event.h"

/* The ids of the program's own tracks count from 1, and those of vendor counters from here. */
enum { FIRST_VENDOR_TRACK = 1 << 16 };

void track_announce(uint32_t track, const char *source, const char *name, const char *unit, bool is_summed);

/* `event` says when and where. NaN stands for a value that could not be had. */
void track_emit(struct thread *thread, struct event event, uint32_t track, double value);

void track_add_own(struct thread *thread, const char *name, double value);
