#include "core/event.h"

int event_store(struct thread *thread, const struct event *event)
{
    return queue_append(&thread->event_writer, event, sizeof *event);
}

void event_emit(struct thread *thread, const struct event *event)
{
    int refusal = event_store(thread, event);
    if (refusal && thread->gather)
        session_count_lost(event_kinds[event->kind].lost_as, refusal, 1);
}
