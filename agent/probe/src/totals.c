#include "totals.h"

#include "frame.h"

enum { END, COUNT, TOTAL, MIN, MAX };

/* Where no frame ends, totals are flushed this often. */
enum { FLUSHES_PER_SECOND = 20 };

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

bool totals_are_open(struct thread *thread)
{
    if (open_count(thread) && thread->totals_boundary != LOAD(frame_boundaries.count))
        totals_flush(thread);
    return open_count(thread) > 0;
}

void totals_add(struct thread *thread, const struct call *call, enum mark_kind kind)
{
    struct ring *ring = thread->ring;
    if (!ring)
        return count_lost(thread, kind, 1);
    if (!totals_are_open(thread))
        thread->totals_boundary = ACQUIRE(frame_boundaries.count);

    int64_t duration = (int64_t)(call->end - call->start);
    uint16_t *slot = &thread->total_slots[call->function];
    if (!*slot) {
        *slot = (uint16_t)(open_count(thread) + 1);
        ring->open_totals[*slot - 1] = (struct mark){
            kind, call->function, thread->id, thread_context_id(thread), thread->zone, call->start, {[MIN] = duration},
        };
        RELEASE(ring->open_total_count, *slot);
    }
    int64_t *values = ring->open_totals[*slot - 1].values;
    values[COUNT]++;
    values[TOTAL] += duration;
    values[MIN] = duration < values[MIN] ? duration : values[MIN];
    values[MAX] = duration > values[MAX] ? duration : values[MAX];
    values[END] = call->end;

    /* The second case is a call that lasted while another thread ended the frame. */
    uint64_t since = ring->open_totals[0].start;
    if (call->end - since > frame_boundaries.ticks_per_second / FLUSHES_PER_SECOND || since < LOAD(frame_boundaries.latest))
        totals_flush(thread);
}
