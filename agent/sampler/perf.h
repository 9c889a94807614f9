/* Snapshots of one running thread, which the kernel takes. See perf_event_open(2). */
#pragma once

#include <sys/types.h>

#include "snapshot.h"

struct perf_ring {
    struct perf_event_mmap_page *page; /* Null if it is not open. */
    int file;
};

struct perf_settings {
    int64_t period_ns;
    bool includes_kernel;
    bool wakes_at_once; /* The ring's file is then ready after every sample. */
};

/* Returns 0 or an errno. The ring is smaller than `size_bytes` where the limit on locked memory demands it. */
int perf_open(struct perf_ring *ring, pid_t thread, const struct perf_settings *settings, size_t size_bytes);
void perf_close(struct perf_ring *ring);

/* Hands over each new sample, and returns how many the kernel had no room for. */
uint64_t perf_read(struct perf_ring *ring, void (*take)(void *data, int64_t time_ns, struct snapshot *snapshot), void *data);
