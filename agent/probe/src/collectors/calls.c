/* The `calls` level: every call in the thread's ring, and the size of each draw. The fast path stores most calls itself,
 * up to the `limit` that is set here. */
#include "collectors/totals.h"
#include "core/event.h"
#include "gl/draw.h"

/* The slow path is taken once in this many calls, to read the agent's `tail` and heartbeat. */
enum { CALLS_BETWEEN_CHECKS = 4096 };

/* Once a call has found the queue full, the rest of that frame goes to the totals too: the calls that can be listed
 * then have no holes between them. */
static bool store(struct thread *thread, const struct call *call)
{
    if (!thread->ring || totals_are_open(thread, call->start))
        return false;
    uint64_t room = ACQUIRE(thread->ring->call_queue.tail) + CALL_SLOTS - thread->head;
    if (room < 2 || room > CALL_SLOTS)
        return false;
    thread->limit = thread->head + (room < CALLS_BETWEEN_CHECKS ? room : CALLS_BETWEEN_CHECKS);
    if (!thread->scope_is_stored)
        call_store(thread, thread->id | (uint64_t)thread->zone << 32, thread->context_id, SCOPE_RECORD);
    thread->scope_is_stored = true;
    call_store(thread, call->start, call->end - call->start, call->function);
    return true;
}

ON(call_ended, const struct call *call)
{
    struct thread *thread = call->thread;
    if (thread->gather & GATHER_CALLS && !store(thread, call)) {
        thread->limit = 0;
        totals_add(call, true);
    }
}

ON(draw_counted, const struct call *call, int64_t vertices, int64_t instances)
{
    if (!(call->thread->gather & GATHER_CALLS))
        return;
    struct event detail = event_about(call, EVENT_DETAILS);
    for (int index = 0; index < DETAILS_VALUES; index++)
        detail.values[index] = index == DETAILS_VERTICES ? vertices : index == DETAILS_INSTANCES ? instances : NOT_MEASURED;
    event_emit(call->thread, &detail);
}
