/* What the kernel has counted for the calling thread, read at the ends of frames. */
#pragma once

#include "base.h"

struct usage {
    uint64_t ticks;
    uint32_t thread;
    int64_t cpu_ns;
    int64_t queued_ns; /* Ready to run, with no CPU to run on. -1 where the kernel does not count that. */
    int64_t voluntary_switches, involuntary_switches;
};

/* The latest reading of `queued_ns`, which costs several microseconds. */
struct schedule_reading {
    int64_t off_cpu_ns, queued_ns;
};

struct usage schedule_usage(struct schedule_reading *last, uint64_t ticks);
