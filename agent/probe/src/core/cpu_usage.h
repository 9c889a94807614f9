/* What the kernel has counted for the calling thread, read at the ends of frames. */
#pragma once

#include "core/thread.h"

struct cpu_usage {
    uint64_t ticks;
    uint32_t thread;
    int64_t cpu_ns;
    int64_t queued_ns; /* Ready to run, with no CPU to run on. -1 where the kernel does not count that. */
    int64_t voluntary_switches, involuntary_switches;
};

/* `thread` is the calling one, or null if it has no state yet. */
struct cpu_usage cpu_usage_read(struct thread *thread, uint64_t ticks);
