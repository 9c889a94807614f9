#include "frame.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "note.h"
#include "totals.h"

/* Beyond this many, the surface that has rested longest is forgotten, and would come back under a new id. */
enum { MAX_SURFACES = 64, STALL_S = 2 };

struct boundary {
    uint64_t ticks;
    uint32_t thread;
    uint64_t cpu_ns;
    long voluntary_switches, involuntary_switches;
};

struct surface {
    uint32_t id; /* 0 for a free slot. */
    uintptr_t handle;
    int function; /* The one that ends its frames, or -1 for any swap function. */
    uint32_t announced_context;
    struct boundary last;
};

struct frame_boundaries frame_boundaries;
static struct surface surfaces[MAX_SURFACES];
static uint32_t surface_count;
static struct boundary latest;

static struct boundary measure_boundary(uint64_t ticks, uint32_t thread)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (struct boundary){ticks, thread, clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw, usage.ru_nivcsw};
}

void frame_forget_all(uint64_t now, uint64_t ticks_per_second)
{
    for (int slot = 0; slot < MAX_SURFACES; slot++)
        surfaces[slot] = (struct surface){0};
    latest = measure_boundary(now, (uint32_t)syscall(SYS_gettid));
    frame_boundaries.count = 0;
    frame_boundaries.latest = now;
    frame_boundaries.ticks_per_second = ticks_per_second;
}

static void announce(struct surface *surface, const struct call *call)
{
    char name[96];
    const char *function = function_name(call->function);
    if (surface->function >= 0)
        snprintf(name, sizeof name, "%s", function);
    else
        snprintf(name, sizeof name, "%s %#lx", function[0] == 'e' ? "EGL surface" : "GLX drawable", surface->handle);
    surface->announced_context = thread_context_id(call->thread);
    struct note note = note_begin("surface", surface->id);
    note_text(&note, "name", name, -1);
    note_integer(&note, "context", surface->announced_context);
    note_end(&note);
}

static struct surface *find_surface(const struct call *call)
{
    bool is_swap = session.settings.frame_end_function < 0 && call->function != ID_glFrameTerminatorGREMEDY;
    struct surface wanted = {.handle = is_swap ? call->surface : 0, .function = is_swap ? -1 : call->function};
    struct surface *oldest = surfaces;
    for (struct surface *surface = surfaces; surface < surfaces + MAX_SURFACES; surface++) {
        if (surface->id && surface->handle == wanted.handle && surface->function == wanted.function)
            return surface;
        if (surface->last.ticks < oldest->last.ticks)
            oldest = surface;
    }
    wanted.id = ++surface_count;
    wanted.last = latest;
    *oldest = wanted;
    announce(oldest, call);
    return oldest;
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

/* A recording that starts between frames, or brings its own frame end, starts every surface afresh. */
static void poll_agent(const struct boundary *now, bool between_frames)
{
    uint32_t epoch = session.epoch;
    int frame_end_function = session.settings.frame_end_function;
    session_poll(now->ticks);
    if (epoch == session.epoch || (!between_frames && frame_end_function == session.settings.frame_end_function))
        return;
    pthread_mutex_lock(&session_lock);
    latest = between_frames ? measure_boundary(now->ticks, (uint32_t)syscall(SYS_gettid)) : *now;
    for (int slot = 0; slot < MAX_SURFACES; slot++)
        if (surfaces[slot].id && (surfaces[slot].function >= 0 || !between_frames))
            surfaces[slot].last = latest;
    pthread_mutex_unlock(&session_lock);
}

/* Long before would mean that the counter was reset, as by a suspend. */
static bool is_shortly_before(uint64_t ticks, uint64_t other)
{
    return other - ticks < frame_boundaries.ticks_per_second;
}

void frame_end(const struct call *call)
{
    struct thread *thread = call->thread;
    if (!ACQUIRE(session.arena))
        return;
    struct boundary now = measure_boundary(call->end, thread->id);
    totals_flush(thread);

    pthread_mutex_lock(&session_lock);
    struct surface *surface = find_surface(call);
    if (!surface->announced_context && thread->context)
        announce(surface, call);
    struct boundary then = surface->last;
    uint32_t surface_id = surface->id;
    /* Two threads may get here in the other order than they ended their frames. */
    if (!is_shortly_before(now.ticks, then.ticks))
        surface->last = now;
    if (!is_shortly_before(now.ticks, latest.ticks))
        frame_boundaries.latest = (latest = now).ticks;
    bool is_first = frame_boundaries.count++ == 0;
    if (is_first)
        session_changed();
    pthread_mutex_unlock(&session_lock);

    bool same_thread = then.thread == now.thread;
    store_frame(thread, &(struct frame_record){
        .start = then.ticks < now.ticks ? then.ticks : now.ticks,
        .end = now.ticks,
        .swap_ticks = call->end - call->start,
        .cpu_ns = same_thread ? (int64_t)(now.cpu_ns - then.cpu_ns) : -1,
        .voluntary_switches = same_thread ? (int32_t)(now.voluntary_switches - then.voluntary_switches) : -1,
        .involuntary_switches = same_thread ? (int32_t)(now.involuntary_switches - then.involuntary_switches) : -1,
        .surface = surface_id,
        .thread = thread->id,
    });
    poll_agent(&now, false);
}

void frame_poll_if_stalled(uint64_t now)
{
    if (!frame_has_ended() || now > LOAD(frame_boundaries.latest) + STALL_S * frame_boundaries.ticks_per_second)
        poll_agent(&(struct boundary){.ticks = now}, true);
}
