#include "core/frame.h"

#include "core/surface.h"

enum { STALL_S = 2 };

struct frame_boundaries frame_boundaries;

/* Under the session's lock. */
static struct time_split latest;

ON(session_joined, uint64_t now)
{
    surfaces_forget_all();
    latest = time_split_read(NULL, now);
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
static void poll_agent(const struct time_split *now, bool between_frames)
{
    uint32_t epoch = session.epoch;
    int frame_end_function = session.settings.frame_end_function;
    session_poll(now->ticks, !between_frames);
    if (epoch == session.epoch || (!between_frames && frame_end_function == session.settings.frame_end_function))
        return;
    pthread_mutex_lock(&session_lock);
    struct thread *thread = current_thread && current_thread->binding == session.binding ? current_thread : NULL;
    if (between_frames && thread)
        time_split_end_stretch(thread, PLACE_OUTSIDE, now->ticks);
    latest = between_frames ? time_split_read(thread, now->ticks) : *now;
    surfaces_restart(&latest, !between_frames);
    pthread_mutex_unlock(&session_lock);
}

/* Two threads may take the lock in the other order than they ended their frames. Long before, though, would mean that
 * the counter was reset, as by a suspend. */
static bool is_shortly_before(uint64_t ticks, uint64_t other)
{
    return other - ticks < clock_ticks_per_second;
}

static struct frame_record between(const struct time_split *then, const struct time_split *now)
{
    struct frame_record frame = {.start = then->ticks < now->ticks ? then->ticks : now->ticks, .end = now->ticks, .thread = now->thread};
    bool is_own = then->thread == now->thread;
#define DIFFERENCE(name) frame.name = is_own ? (typeof(frame.name))(now->name - then->name) : NOT_MEASURED
    DIFFERENCE(cpu_ns), DIFFERENCE(queued_ns), DIFFERENCE(voluntary_switches), DIFFERENCE(involuntary_switches);
    DIFFERENCE(calls), DIFFERENCE(gl_ns), DIFFERENCE(gl_wait_ns), DIFFERENCE(present_ns), DIFFERENCE(sleep_ns);
    DIFFERENCE(preempted_ns), DIFFERENCE(probe_ns), DIFFERENCE(unknown_ns);
    frame.queued_ns = now->queued_ns < 0 || then->queued_ns < 0 ? NOT_MEASURED : frame.queued_ns;
    return frame;
}

void frame_end(const struct call *call)
{
    struct thread *thread = call->thread;
    if (!ACQUIRE(session.arena))
        return;
    struct time_split now = thread->frame_end;
    now.ticks = call->end;
    thread->ends_frames = true;
    RUN_HOOK(frame_ended, call);
    RUN_HOOK(thread_flushing, thread);

    pthread_mutex_lock(&session_lock);
    struct surface *surface = surface_of(call, &latest);
    struct frame_record frame = between(&surface->frame_start, &now);
    frame.surface = surface->id;
    frame.own_ticks = thread->own_ticks - thread->own_ticks_before_frame;
    thread->own_ticks_before_frame = thread->own_ticks;
    frame.swap_ticks = call->end - call->start;
    if (!is_shortly_before(now.ticks, surface->frame_start.ticks))
        surface->frame_start = now;
    if (!is_shortly_before(now.ticks, latest.ticks))
        frame_boundaries.latest = (latest = now).ticks;
    if (frame_boundaries.count++ == 0)
        session_changed();
    pthread_mutex_unlock(&session_lock);

    RUN_HOOK(frame_measured, thread, &frame);
    store_frame(thread, &frame);
    poll_agent(&now, false);
    thread_get();
    RUN_HOOK(frame_started, thread);
}

void frame_end_by_hand(struct thread *thread)
{
    if (thread->inside || session.settings.frame_end_function >= 0)
        return;
    struct call call = {.thread = thread, .function = BY_HAND, .ends_frame = true};
    thread->inside = (uintptr_t)&call;
    RUN_HOOK(frame_ending, &call);
    call_start(&call);
    call_stop(&call);
    while (call.end == call.start)
        call.end = clock_ticks();
    frame_end(&call);
    thread->inside = 0;
}

void frame_poll_if_stalled(uint64_t now)
{
    if (!frame_has_ended() || now > LOAD(frame_boundaries.latest) + STALL_S * clock_ticks_per_second)
        poll_agent(&(struct time_split){.ticks = now}, true);
}
