/* What the probe keeps for each thread that uses GL. */
#pragma once

#include "base/clock.h"
#include "shm/session.h"

struct thread {
    /* The fast path reads only these. */
    uintptr_t inside;      /* The stack address of the program's call that is under way, or 0. */
    uint32_t generation;   /* Of the session, as last seen. */
    uint32_t gather;       /* What to gather, as of that generation. */
    uint64_t head, limit;  /* A call may be stored at `head` while that is below `limit`. */
    uint64_t slow_ticks;   /* A call this long takes the slow path. */
    struct ring *ring;     /* Null if none could be had. */

    uint32_t id, binding;
    struct context *context;
    uint32_t context_id, zone; /* With `id`, the scope of its calls. */
    bool scope_is_stored, ends_frames;
    uint64_t own_ticks, own_ticks_before_frame;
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
/* It has caught up with the session, whose lock is held. */
DECLARE_HOOK(thread_updated, struct thread *thread);
DECLARE_HOOK(thread_ending, struct thread *thread);

/* For work of the probe's own that may take long, so that the program is not blamed for it. */
#define AS_OWN_TIME(thread, ...)                          \
    do {                                                  \
        uint64_t own_start = clock_ticks();               \
        __VA_ARGS__;                                      \
        (thread)->own_ticks += clock_ticks() - own_start; \
    } while (0)

/* Initial-exec: any other model could call into the loader. */
HIDDEN_EXTERN _Thread_local struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* The calling thread's state, brought up to date with the session. Null if this process never had an agent. */
struct thread *thread_get(void);

/* To be called before the thread's context or zone changes. */
void thread_leave_scope(struct thread *thread);

/* `lost_as` is one of the LOST_ values. */
void thread_count_lost(struct thread *thread, int lost_as, uint64_t count);
