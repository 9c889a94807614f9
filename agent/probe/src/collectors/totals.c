#include "collectors/totals.h"

#include "core/event.h"
#include "core/frame.h"

/* For each function, its index in the open totals + 1. */
static THREAD_STATE uint16_t slots[MAX_FUNCTIONS];

static void count_lost(struct thread *thread, bool has_overflowed, uint64_t count)
{
    thread_count_lost(thread, LOST_TOTALS, count);
    if (has_overflowed)
        thread_count_lost(thread, LOST_CALLS, count);
}

static void flush(struct thread *thread)
{
    uint32_t count = open_event_count(thread, EVENT_TOTALS);
    if (count)
        set_open_event_count(thread, EVENT_TOTALS, 0);
    for (uint32_t slot = 0; slot < count; slot++) {
        const struct event *total = &open_events(thread, EVENT_TOTALS)[slot];
        (*IN_THREAD(thread, slots))[total->function] = 0;
        if (!event_store(thread, total))
            count_lost(thread, total->values[TOTALS_OVERFLOWED], total->values[TOTALS_COUNT]);
    }
}

bool totals_are_open(struct thread *thread, uint64_t now)
{
    if (open_event_count(thread, EVENT_TOTALS) && frame_is_over(open_events(thread, EVENT_TOTALS)->start, now))
        flush(thread);
    return open_event_count(thread, EVENT_TOTALS) > 0;
}

void totals_add(const struct call *call, bool has_overflowed)
{
    struct thread *thread = call->thread;
    if (!thread->ring)
        return count_lost(thread, has_overflowed, 1);
    totals_are_open(thread, call->start);

    int64_t duration = (int64_t)(call->end - call->start);
    struct event *open = open_events(thread, EVENT_TOTALS);
    uint16_t *slot = &(*IN_THREAD(thread, slots))[call->function];
    if (!*slot) {
        *slot = (uint16_t)(open_event_count(thread, EVENT_TOTALS) + 1);
        open[*slot - 1] = event_about(call, EVENT_TOTALS);
        open[*slot - 1].values[TOTALS_MIN_TICKS] = duration;
        open[*slot - 1].values[TOTALS_OVERFLOWED] = has_overflowed;
        set_open_event_count(thread, EVENT_TOTALS, *slot);
    }
    int64_t *values = open[*slot - 1].values;
    values[TOTALS_COUNT]++;
    values[TOTALS_TOTAL_TICKS] += duration;
    values[TOTALS_MIN_TICKS] = duration < values[TOTALS_MIN_TICKS] ? duration : values[TOTALS_MIN_TICKS];
    values[TOTALS_MAX_TICKS] = duration > values[TOTALS_MAX_TICKS] ? duration : values[TOTALS_MAX_TICKS];
    values[TOTALS_END] = (int64_t)call->end;
}

ON(call_ended, const struct call *call)
{
    if ((call->thread->gather & (GATHER_CALLS | GATHER_TOTALS)) == GATHER_TOTALS)
        totals_add(call, false);
}

ON(scope_ending, struct thread *thread)
{
    flush(thread);
}

ON(thread_flushing, struct thread *thread)
{
    flush(thread);
}
