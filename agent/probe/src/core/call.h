/* One of the program's GL calls, while it is under way. */
#pragma once

#include "core/time_split.h"
#include "functions.h"

enum { NO_SWAP_INTERVAL = INT32_MIN };

/* Lives on the wrapper's stack. */
struct call {
    void *real;
    struct thread *thread; /* Null unless this is the program's own call, in a process that has had an agent. */
    uint64_t start, end;
    uintptr_t surface; /* These are set by the hooks of a swap function. */
    int32_t width, height, swap_interval;
    uint16_t function;
    bool is_plain; /* Needs a record and nothing else. */
    bool ends_frame;
};

/* A call has returned that the fast path could not store: it was slow, or the thread's `limit` was reached. */
DECLARE_HOOK(call_ended, const struct call *call);

void call_stop_slowly(struct call *call);

static inline void call_start(struct call *call)
{
    struct thread *thread = call->thread;
    call->start = clock_ticks();
    if (!LIKELY(call->is_plain && call->start - thread->stretch_start < thread->long_ticks) && thread) {
        KEEPING_ERRNO(time_split_end_stretch(thread, PLACE_OUTSIDE, call->start));
        call->start = clock_ticks();
    }
}

static inline void call_stop(struct call *call)
{
    struct thread *thread = call->thread;
    call->end = clock_ticks();
    if (LIKELY(call->is_plain && call->end - call->start < thread->long_ticks)) {
        thread->calls++;
        thread->gl_ticks += call->end - call->start;
        thread->stretch_start = call->end;
    } else if (thread) {
        call_stop_slowly(call);
    }
}

/* The thread must be below its `limit`. */
static inline void call_store(struct thread *thread, uint64_t start, uint64_t duration, uint16_t function)
{
    struct ring *ring = thread->ring;
    uint64_t head = thread->head;
    ring->calls[head % CALL_SLOTS] = (struct call_record){start, duration << 16 | function};
    RELEASE(ring->call_queue.head, thread->head = head + 1);
}
