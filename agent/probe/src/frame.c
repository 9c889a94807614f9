#include "frame.h"

#include "counters.h"
#include "inject.h"
#include "memory.h"
#include "surface.h"
#include "totals.h"

enum { STALL_S = 2 };

struct frame_boundaries frame_boundaries;

/* Under the session's lock. */
static struct usage latest;
static glprof_frame_stats stats;

static _Atomic int64_t latest_gpu_ns = NOT_MEASURED;

void frame_forget_all(uint64_t now)
{
    surfaces_forget_all();
    latest = schedule_usage(&(struct schedule_reading){0}, now);
    frame_boundaries.count = 0;
    frame_boundaries.latest = now;
}

static void store_frame(struct thread *thread, const struct frame_record *frame)
{
    struct ring *ring = thread->ring;
    uint64_t head = ring ? LOAD(ring->frame_queue.head) : 0;
    if (!ring || head - ACQUIRE(ring->frame_queue.tail) >= FRAME_SLOTS)
        return thread_count_lost(thread, LOST_FRAMES, 1);
    ring->frames[head % FRAME_SLOTS] = *frame;
    RELEASE(ring->frame_queue.head, head + 1);
}

/* A recording that starts between frames, or brings its own frame end, starts surfaces afresh. */
static void poll_agent(const struct usage *now, bool between_frames)
{
    uint32_t epoch = session.epoch;
    int frame_end_function = session.settings.frame_end_function;
    session_poll(now->ticks, !between_frames);
    if (epoch == session.epoch || (!between_frames && frame_end_function == session.settings.frame_end_function))
        return;
    pthread_mutex_lock(&session_lock);
    latest = between_frames ? schedule_usage(&(struct schedule_reading){0}, now->ticks) : *now;
    surfaces_restart(&latest, !between_frames);
    pthread_mutex_unlock(&session_lock);
}

/* Two threads may take the lock in the other order than they ended their frames. Long before, though, would mean that
 * the counter was reset, as by a suspend. */
static bool is_shortly_before(uint64_t ticks, uint64_t other)
{
    return other - ticks < clock_ticks_per_second;
}

static struct frame_record between(const struct usage *then, const struct usage *now)
{
    struct frame_record frame = {.start = then->ticks < now->ticks ? then->ticks : now->ticks, .end = now->ticks, .thread = now->thread};
    bool is_own = then->thread == now->thread;
    frame.cpu_ns = is_own ? now->cpu_ns - then->cpu_ns : NOT_MEASURED;
    frame.queued_ns = is_own && now->queued_ns >= 0 ? now->queued_ns - then->queued_ns : NOT_MEASURED;
    frame.queued_ns = is_own && now->queued_ns >= 0 && frame.queued_ns < 0 ? 0 : frame.queued_ns;
    frame.voluntary_switches = is_own ? (int32_t)(now->voluntary_switches - then->voluntary_switches) : NOT_MEASURED;
    frame.involuntary_switches = is_own ? (int32_t)(now->involuntary_switches - then->involuntary_switches) : NOT_MEASURED;
    return frame;
}

void frame_before_end(struct call *call)
{
    struct thread *thread = call->thread;
    gpu_end_pass(thread);
    /* So that each frame of an experiment holds its own GPU work, and nothing of the frame before. */
    if (thread->gather & GATHER_EXPERIMENT && inject_context(thread))
        AS_OWN_TIME(thread, INJECT(glFinish)());
}

void frame_end(const struct call *call)
{
    struct thread *thread = call->thread;
    if (!ACQUIRE(session.arena))
        return;
    struct usage now = schedule_usage(&thread->schedule, call->end);
    thread->ends_frames = true;
    if (thread->gather & GATHER_MEMORY) {
        AS_OWN_TIME(thread, memory_take_stock(call));
        counters_add(call, COUNTER_VERTICES, 0); /* Even a frame that draws nothing holds memory. */
    }
    totals_flush(thread);
    counters_flush(thread);

    pthread_mutex_lock(&session_lock);
    struct surface *surface = surface_of(call, &latest);
    struct frame_record frame = between(&surface->frame_start, &now);
    frame.surface = surface->id;
    frame.injected_ticks = thread->injected_ticks - thread->injected_before_frame;
    thread->injected_before_frame = thread->injected_ticks;
    frame.swap_ticks = call->end - call->start;
    if (!is_shortly_before(now.ticks, surface->frame_start.ticks))
        surface->frame_start = now;
    if (!is_shortly_before(now.ticks, latest.ticks))
        frame_boundaries.latest = (latest = now).ticks;
    if (frame_boundaries.count++ == 0)
        session_changed();
    stats = (glprof_frame_stats){stats.frames + 1, clock_ticks_to_ns(frame.end - frame.start), frame.cpu_ns,
                                 clock_ticks_to_ns(frame.swap_ticks), NOT_MEASURED, false};
    pthread_mutex_unlock(&session_lock);

    frame.flags = experiment_end_frame(thread, now.ticks);
    store_frame(thread, &frame);
    gpu_collect(thread, false);
    poll_agent(&now, false);
    thread_get();
    if (thread->context && thread->context->thumbnail.buffer)
        AS_OWN_TIME(thread, thumbnail_fetch(thread));
    if (thread->context)
        thread->context->may_be_in_begin = false;
}

void frame_end_by_hand(struct thread *thread)
{
    if (thread->inside || session.settings.frame_end_function >= 0)
        return;
    struct call call = {.thread = thread, .function = BY_HAND, .ends_frame = true};
    thread->inside = (uintptr_t)&call;
    frame_before_end(&call);
    call_start(&call);
    while (call_stop(&call), call.end == call.start) {}
    frame_end(&call);
    thread->inside = 0;
}

void frame_poll_if_stalled(uint64_t now)
{
    if (!frame_has_ended() || now > LOAD(frame_boundaries.latest) + STALL_S * clock_ticks_per_second)
        poll_agent(&(struct usage){.ticks = now}, true);
}

void frame_note_gpu_ns(int64_t gpu_ns)
{
    latest_gpu_ns = gpu_ns;
}

int frame_stats(glprof_frame_stats *out)
{
    pthread_mutex_lock(&session_lock);
    bool is_known = session.arena && stats.frames;
    if (is_known) {
        *out = stats;
        out->gpu_ns = session_gather() & (GATHER_GPU | GATHER_DRAWS) ? latest_gpu_ns : NOT_MEASURED;
        out->recording = session.settings.recording && !session_is_paused();
    }
    pthread_mutex_unlock(&session_lock);
    return is_known;
}
