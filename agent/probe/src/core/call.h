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
    uint64_t entered; /* Before its hooks, if those are being timed. Else 0. */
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
        thread_see_time(thread, call->start);
    }
    if (LIKELY(thread))
        RELEASE(thread->under_way->start_and_function, call->start << FUNCTION_BITS | call->function);
}

static inline void call_stop(struct call *call)
{
    struct thread *thread = call->thread;
    call->end = clock_ticks();
    if (LIKELY(call->is_plain && call->end - call->start < thread->long_ticks)) {
        RELEASE(thread->under_way->start_and_function, 0);
        thread->calls++;
        thread->gl_ticks += call->end - call->start;
        thread->stretch_start = call->end;
    } else if (thread) {
        call_stop_slowly(call);
    }
}

static inline uint64_t call_word(uint64_t start, uint64_t duration, uint32_t function)
{
    return start << 32 | duration << FUNCTION_BITS | function;
}

/* `prefix` is one of the PREFIX_ values. */
static inline uint64_t prefix_word(uint32_t prefix, uint32_t value)
{
    return call_word(value, prefix, PREFIX_WORD);
}

/* The thread must be below its `limit`. */
static inline void call_store(struct thread *thread, uint64_t word)
{
    uint64_t head = thread->call_writer.head;
    *(uint64_t *)(thread->call_origin + (uintptr_t)head) = word;
    queue_publish(&thread->call_writer, head + sizeof word);
}

/* How many of the calls that were stored since the queue's head was `position` gave a vertex, or NOT_MEASURED. */
int64_t call_count_vertices(const struct thread *thread, uint64_t position);
