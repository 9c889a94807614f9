/* Events: records of a fixed size for whatever is rarer than a call. Each collector declares its kinds in its .toml. */
#pragma once

#include "core/call.h"

/* An event about that call, with no values yet. */
static inline struct event event_about(const struct call *call, enum event_kind kind)
{
    const struct thread *thread = call->thread;
    return (struct event){kind, call->function, thread->id, thread->context_id, thread->zone, call->start, {0}};
}

/* Returns 0, or the LOSS_REASON_ why it did not fit. The caller counts that. */
int event_store(struct thread *thread, const struct event *event);

/* Stores an event, or counts its loss. */
void event_emit(struct thread *thread, const struct event *event);

/* Events that are still being added to lie in the thread's ring, so that the agent has them after a crash. */
static inline struct event *open_events(const struct thread *thread, enum event_kind kind)
{
    return thread->ring->open_events + event_kinds[kind].first_open_slot;
}

static inline uint32_t open_event_count(const struct thread *thread, enum event_kind kind)
{
    return thread->ring ? LOAD(thread->ring->open_event_counts[kind]) : 0;
}

static inline void set_open_event_count(struct thread *thread, enum event_kind kind, uint32_t count)
{
    RELEASE(thread->ring->open_event_counts[kind], count);
}
