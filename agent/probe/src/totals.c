#include "totals.h"

#include "frame.h"

enum { END, COUNT, TOTAL, MIN, MAX };

static uint32_t open_count(const struct thread *thread)
{
    return thread->ring ? LOAD(thread->ring->open_total_count) : 0;
}

void totals_discard(struct thread *thread)
{
    uint32_t count = open_count(thread);
    for (uint32_t slot = 0; slot < count; slot++)
        thread->total_slots[thread->ring->open_totals[slot].function] = 0;
    if (count)
        RELEASE(thread->ring->open_total_count, 0);
}

static void count_lost(struct thread *thread, enum mark_kind kind, uint64_t count)
{
    thread_count_lost(thread, LOST_TOTALS, count);
    if (kind == MARK_OVERFLOW)
        thread_count_lost(thread, LOST_CALLS, count);
}

void totals_flush(struct thread *thread)
{
    uint32_t count = open_count(thread);
    totals_discard(thread);
    for (uint32_t slot = 0; slot < count; slot++) {
        const struct mark *total = &thread->ring->open_totals[slot];
        if (!thread_store_mark(thread, total))
            count_lost(thread, total->kind, total->values[COUNT]);
    }
}

bool totals_are_open(struct thread *thread, uint64_t now)
{
    if (open_count(thread) && frame_is_over(thread->ring->open_totals[0].start, now))
        totals_flush(thread);
    return open_count(thread) > 0;
}

void totals_add(struct thread *thread, const struct call *call, enum mark_kind kind)
{
    struct ring *ring = thread->ring;
    if (!ring)
        return count_lost(thread, kind, 1);
    totals_are_open(thread, call->start);

    int64_t duration = (int64_t)(call->end - call->start);
    uint16_t *slot = &thread->total_slots[call->function];
    if (!*slot) {
        *slot = (uint16_t)(open_count(thread) + 1);
        ring->open_totals[*slot - 1] = thread_mark(thread, kind, call);
        ring->open_totals[*slot - 1].values[MIN] = duration;
        RELEASE(ring->open_total_count, *slot);
    }
    int64_t *values = ring->open_totals[*slot - 1].values;
    values[COUNT]++;
    values[TOTAL] += duration;
    values[MIN] = duration < values[MIN] ? duration : values[MIN];
    values[MAX] = duration > values[MAX] ? duration : values[MAX];
    values[END] = (int64_t)call->end;
}
