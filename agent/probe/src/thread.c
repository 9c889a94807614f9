#include "thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "counters.h"
#include "note.h"
#include "totals.h"
#include "zones.h"

enum { SLOW_CALLS_PER_SECOND = 1000 };

_Thread_local struct thread *current_thread;

/* Threads that have ended, with their rings. */
static struct thread *spares;
static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static void announce(const struct thread *thread)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    struct note note = note_begin("thread", thread->id);
    note_text(&note, "name", name, -1);
    note_end(&note);
}

static void on_thread_exit(void *state)
{
    struct thread *thread = state;
    if (thread != current_thread)
        return; /* It is from before a fork. */
    zones_close_all(thread);
    counters_flush(thread);
    context_release(thread);
    current_thread = NULL;
    pthread_mutex_lock(&session_lock);
    thread->next_spare = spares;
    spares = thread;
    pthread_mutex_unlock(&session_lock);
}

static void create_exit_key(void)
{
    pthread_key_create(&exit_key, on_thread_exit);
}

static struct thread *adopt(void)
{
    pthread_mutex_lock(&session_lock);
    struct thread *thread = spares;
    if (thread)
        spares = thread->next_spare;
    pthread_mutex_unlock(&session_lock);
    if (!thread && !(thread = calloc(1, sizeof *thread)))
        return NULL;

    thread->id = (uint32_t)syscall(SYS_gettid);
    thread->inside = 0;
    thread->generation = 0;
    thread->ends_frames = false;
    thread->injected_before_frame = thread->injected_ticks;
    thread->schedule = (struct schedule_reading){0};
    pthread_once(&exit_key_once, create_exit_key);
    pthread_setspecific(exit_key, thread);
    if (thread->binding == session.binding)
        announce(thread);
    return current_thread = thread;
}

static void catch_up(struct thread *thread)
{
    pthread_mutex_lock(&session_lock);
    bool is_rebound = thread->binding != session.binding;
    if (thread->ring && (is_rebound || !session.arena)) {
        totals_discard(thread);
        /* The arena stays mapped, and would keep every page of the file that a gone agent left. */
        madvise(thread->ring, sizeof *thread->ring, MADV_REMOVE);
        munmap(thread->ring, sizeof *thread->ring);
        thread->ring = NULL;
    }
    if (is_rebound) {
        thread->binding = session.binding;
        thread->ring = session_claim_ring();
        thread->head = thread->zone = thread->zones_too_deep = 0;
        memset(thread->zone_cache, 0, sizeof thread->zone_cache);
        announce(thread);
    }
    totals_flush(thread);
    counters_flush(thread);
    thread->gather = session_gather();
    thread->slow_ticks = thread->gather & GATHER_STACKS ? clock_ticks_per_second / SLOW_CALLS_PER_SECOND : UINT64_MAX;
    /* A glBegin or glEnd may have gone unseen. */
    if (thread->context && !thread->context->awaits_end) {
        thread->context->is_in_begin = false;
        thread->context->may_be_in_begin = true;
    }
    thread->generation = session.generation;
    thread->scope_is_stored = false;
    thread->limit = 0;
    pthread_mutex_unlock(&session_lock);
}

struct thread *thread_get(void)
{
    struct thread *thread = current_thread;
    if (!thread && !(session_open() && (thread = adopt())))
        return NULL;
    if (thread->generation != ACQUIRE(session.generation))
        catch_up(thread);
    return thread;
}

void thread_after_fork(void)
{
    struct thread *thread = current_thread;
    /* Left valid but idle, because the fork may have come from inside a GL call. */
    if (thread) {
        thread->ring = NULL;
        thread->context = NULL;
        thread->limit = 0;
        thread->gather = 0;
    }
    current_thread = NULL;
    spares = NULL;
}

void thread_leave_scope(struct thread *thread)
{
    totals_flush(thread);
    thread->scope_is_stored = false;
    thread->limit = 0;
}

uint32_t thread_context_id(const struct thread *thread)
{
    return thread->context ? thread->context->id : 0;
}

void thread_count_lost(struct thread *thread, enum lost what, uint64_t count)
{
    struct process *process = ACQUIRE(session.process);
    if (thread->ring)
        thread->ring->lost[what] += count;
    else if (process)
        process->lost[what] += count;
}

bool thread_store_mark(struct thread *thread, const struct mark *mark)
{
    struct ring *ring = thread->ring;
    if (!ring)
        return false;
    uint64_t head = LOAD(ring->mark_queue.head);
    if (head - ACQUIRE(ring->mark_queue.tail) >= MARK_SLOTS)
        return false;
    ring->marks[head % MARK_SLOTS] = *mark;
    RELEASE(ring->mark_queue.head, head + 1);
    return true;
}

void thread_emit(struct thread *thread, const struct mark *mark)
{
    if (!thread_store_mark(thread, mark) && thread->gather)
        thread_count_lost(thread, mark->kind == MARK_PASS || mark->kind == MARK_DRAW ? LOST_GPU_TIMINGS : LOST_MARKS, 1);
}

struct mark thread_mark(const struct thread *thread, enum mark_kind kind, const struct call *call)
{
    return (struct mark){kind, call->function, thread->id, thread_context_id(thread), thread->zone, call->start, {0}};
}
