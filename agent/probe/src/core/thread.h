/* What the probe keeps for each thread that uses GL. */
#pragma once

#include "base/clock.h"
#include "shm/session.h"

/* Where a thread's time has gone since its start, as time_split.h divides it. The parts do not overlap, and what they
 * leave is time spent running outside GL. */
struct time_split {
    uint64_t ticks; /* When they were taken. */
    uint32_t thread;
    int64_t cpu_ns, queued_ns; /* NOT_MEASURED where the kernel does not say. */
    int64_t voluntary_switches, involuntary_switches;
    int64_t calls, gl_ns, gl_wait_ns, present_ns, sleep_ns, preempted_ns, probe_ns, unknown_ns;
};

struct thread {
    /* The fast path reads only these. */
    uintptr_t inside;      /* The stack address of the program's call that is under way, or 0. */
    uint32_t generation;   /* Of the session, as last seen. */
    uint32_t gather;       /* What to gather, as of that generation. */
    uint64_t head, limit;  /* A call may be stored at `head` while that is below `limit`. */
    uint64_t stretch_start; /* When its last call ended, or the one under way began. */
    uint64_t long_ticks;   /* A call, or a gap between two, that is this long takes the slow path. */
    uint64_t calls, gl_ticks; /* Of the fast path's calls. */
    struct ring *ring;     /* Null if none could be had. */

    uint32_t id, binding;
    struct context *context;
    uint32_t context_id, zone; /* With `id`, the scope of its calls. */
    bool scope_is_stored, ends_frames;
    uint64_t own_ticks, own_ticks_before_frame;
    struct time_split frame_end; /* As of the return of the latest call that ended a frame. */
    struct thread *next_spare;
    _Alignas(16) char state[];
};

/* `THREAD_STATE int count;` keeps an int in every thread, and `IN_THREAD(thread, count)` points to it. It is zeroed
 * for each thread, and again for each agent. */
#define THREAD_STATE STATE_SECTION(thread_state)
#define IN_THREAD(thread, variable) STATE_IN((thread)->state, thread_state, variable)
HIDDEN_EXTERN char __start_thread_state[], __stop_thread_state[];

/* Whatever the thread has summed up must be stored now. */
DECLARE_HOOK(thread_flushing, struct thread *thread);
/* Its context or zone is about to change. */
DECLARE_HOOK(scope_ending, struct thread *thread);
/* Before and after it catches up with the session, whose lock is held. */
DECLARE_HOOK(thread_updating, struct thread *thread);
DECLARE_HOOK(thread_updated, struct thread *thread);
DECLARE_HOOK(thread_ending, struct thread *thread);

/* Initial-exec: any other model could call into the loader. */
HIDDEN_EXTERN _Thread_local struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* The calling thread's state, brought up to date with the session. Null if this process never had an agent. */
struct thread *thread_get(void);

/* To be called before the thread's context or zone changes. */
void thread_leave_scope(struct thread *thread);

/* `lost_as` is one of the LOST_ values. */
void thread_count_lost(struct thread *thread, int lost_as, uint64_t count);
