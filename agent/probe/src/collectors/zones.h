/* Zones: the program's own names for stretches of a thread's time. They are followed even while nothing is recorded,
 * since a recording may start inside one. */
#pragma once

#include "collectors/zone_names.h"

/* A negative length means up to the terminator. */
void zone_begin(struct thread *thread, enum zone_kind kind, const char *name, int32_t length, uint64_t now);
void zone_end(struct thread *thread, enum zone_kind kind, uint64_t now);
void zone_mark(struct thread *thread, const char *name, int32_t length, uint64_t now);
