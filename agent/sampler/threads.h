/* The program's threads, and what /proc says of each. */
#pragma once

#include <sys/types.h>

#include "output.h"
#include "perf.h"

enum { MAX_SAMPLED_THREADS = 256 };

struct thread {
    pid_t id;
    bool is_listed;
    bool is_sampled; /* Since its name was last read. */
    char name[16];
    int syscall_file, schedstat_file; /* Opened at first use. */
    struct perf_ring ring;
    int64_t cpu_ns;           /* At its last sample under ptrace. */
    int64_t slice;            /* The number of times that it had got a CPU, at its last waiting sample. */
    struct sample last_wait;
};

struct threads {
    pid_t pid;
    struct thread all[MAX_SAMPLED_THREADS];
    int count;
};

/* Adds the new ones at the end, and leaves `is_listed` false for those that have ended. Returns how many did not fit. */
int threads_list(struct threads *threads);
void threads_remove(struct threads *threads, struct thread *thread);

/* Writes the thread's name, if it has changed. */
void thread_tell_name(const struct threads *threads, struct thread *thread, struct output *output);

enum activity { UNKNOWN_ACTIVITY, IS_RUNNABLE, IS_ASLEEP };

/* For one that is asleep, also sets why, and the snapshot's `pc` and `sp`. */
enum activity thread_activity(const struct threads *threads, struct thread *thread, enum state *state, struct snapshot *snapshot);

/* False if the kernel does not count them. */
bool thread_schedule(const struct threads *threads, struct thread *thread, int64_t *cpu_ns, int64_t *slice);
