#include "counters.h"

#include "frame.h"
#include "memory.h"

enum { TEXTURE_BYTES = COUNTER_UPLOADED_BYTES + 1, BUFFER_BYTES };

void counters_add(const struct call *call, enum counter counter, int64_t amount)
{
    struct thread *thread = call->thread;
    if (!(thread->gather & (GATHER_CALLS | GATHER_TOTALS | GATHER_MEMORY)) || !thread->ring)
        return;
    struct mark *open = &thread->ring->open_counters;
    if (open->kind && frame_is_over(open->start, call->start))
        counters_flush(thread);
    if (!open->kind) {
        *open = thread_mark(thread, MARK_COUNTERS, call);
        open->values[TEXTURE_BYTES] = open->values[BUFFER_BYTES] = NOT_MEASURED;
    }
    open->values[counter] += amount;
}

void counters_flush(struct thread *thread)
{
    if (!thread->ring || !thread->ring->open_counters.kind)
        return;
    struct mark counters = thread->ring->open_counters;
    thread->ring->open_counters.kind = 0;
    if (thread->gather & GATHER_MEMORY)
        memory_held(&counters.values[TEXTURE_BYTES], &counters.values[BUFFER_BYTES]);
    thread_emit(thread, &counters);
}
