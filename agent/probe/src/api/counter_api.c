/* glprof_counter. It has a symbol of its own, so that a newer glprof.h works with an older probe. */
#include "collectors/tracks.h"

EXPORT void glprof_counter_1(const char *name, double value)
{
    KEEPING_ERRNO(struct thread *thread = thread_get(); if (thread) track_add_own(thread, name, value));
}
