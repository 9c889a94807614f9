#include "core/event.h"

bool event_store(struct thread *thread, const struct event *event)
{
    struct ring *ring = thread->ring;
    if (!ring)
        return false;
    uint64_t head = LOAD(ring->event_queue.head);
    if (head - ACQUIRE(ring->event_queue.tail) >= EVENT_SLOTS)
        return false;
    ring->events[head % EVENT_SLOTS] = *event;
    RELEASE(ring->event_queue.head, head + 1);
    return true;
}

void event_emit(struct thread *thread, const struct event *event)
{
    if (!event_store(thread, event) && thread->gather)
        thread_count_lost(thread, event_kinds[event->kind].lost_as, 1);
}
