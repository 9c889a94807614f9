/* What the probe keeps for each thread that uses GL, and that thread's queues. */
#pragma once

#include "schedule.h"
#include "session.h"
#include "table.h"

struct call;

struct thread {
    /* The fast path reads only these. */
    uintptr_t inside;      /* The stack address of the program's call that is under way, or 0. */
    uint32_t generation;   /* Of the session, as last seen. */
    uint32_t gather;       /* What to gather, as of that generation. */
    uint64_t head, limit;  /* A call may be stored at `head` while that is below `limit`. */
    uint64_t slow_ticks;   /* A call this long takes the slow path. */
    struct ring *ring;     /* Null if none could be had. */

    uint32_t id, binding;
    struct context *context;
    uint32_t zone, zones_too_deep;
    bool scope_is_stored, ends_frames, experimented;
    uint64_t injected_ticks, injected_before_frame;
    struct schedule_reading schedule;
    struct entry zone_cache[256];
    uint16_t total_slots[MAX_FUNCTIONS];    /* For each function, its index in the open totals + 1. */
    struct thread *next_spare;
};

/* For work of the probe's own that may take long, so that the program is not blamed for it. */
#define AS_OWN_TIME(thread, ...)                           \
    do {                                                   \
        uint64_t own_start = clock_ticks();                \
        __VA_ARGS__;                                       \
        (thread)->injected_ticks += clock_ticks() - own_start; \
    } while (0)

/* Initial-exec: any other model could call into the loader. */
INTERNAL _Thread_local struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* The calling thread's state, brought up to date with the session. Null if this process never had an agent. */
struct thread *thread_get(void);

void thread_after_fork(void);

/* To be called before the thread's context or zone changes. */
void thread_leave_scope(struct thread *thread);

uint32_t thread_context_id(const struct thread *thread);

void thread_count_lost(struct thread *thread, enum lost what, uint64_t count);

/* False if the queue is full. The caller counts that. */
bool thread_store_mark(struct thread *thread, const struct mark *mark);

/* Stores a mark, or counts its loss. */
void thread_emit(struct thread *thread, const struct mark *mark);

/* A mark about that call, with no values yet. */
struct mark thread_mark(const struct thread *thread, enum mark_kind kind, const struct call *call);
