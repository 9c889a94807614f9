/* The hooks of every function that draws. */
#pragma once

#include "core/frame.h"
#include "gl/context.h"

enum draw_kind {
    DRAW_CLEAR,     /* And blits and copies: no program takes part. */
    DRAW_COMPUTE,
    DRAW_GEOMETRY,
    DRAW_COMPOUND,  /* A display list, or glBegin to glEnd: it cannot be left out, as it may change state. */
};

/* These four bracket a draw, under a level that sees draws. The outer pair may measure it, and the inner pair may
 * change it and change things back. The last two come after a glBegin too, and also if recording has stopped since. */
DECLARE_HOOK(draw_starting, struct call *call, enum draw_kind kind);
DECLARE_HOOK(draw_issuing, struct call *call, enum draw_kind kind);
DECLARE_HOOK(draw_issued, struct call *call);
DECLARE_HOOK(draw_ended, struct call *call, int64_t vertices);

/* A draw that could not be bracketed, since the context may be between glBegin and glEnd. */
DECLARE_HOOK(draw_missed, struct thread *thread);

/* Under any level, a draw whose arguments give its size. `vertices` counts one instance. */
DECLARE_HOOK(draw_counted, const struct call *call, int64_t vertices, int64_t instances);

void draw_before(struct call *call, enum draw_kind kind);
/* `vertices` counts one instance. Either may be NOT_MEASURED. */
void draw_after(struct call *call, int64_t vertices, int64_t instances);
void draw_after_list(struct call *call);
void draw_after_begin(struct call *call);
void draw_after_end(struct call *call);

int64_t draw_sum(const int32_t *counts, int32_t length);

/* Most draws follow another in the same pass, frame and zone, and only add to a few sums. The hooks above say where
 * those are, and while the thread `repeats_draws`, a draw adds to them itself and runs no hook. That ends with any call
 * whose hooks are not light, and whoever closes one of the sums must end it too. */
struct draw_sums {
    int64_t *pass_draws, *pass_end, *vertices;
    uint64_t vertices_since;
    int64_t unused; /* Stands in for a sum that nobody keeps. */
};

HIDDEN_EXTERN struct draw_sums draw_sums;

void draw_before_hooked(struct call *call);
void draw_after_hooked(struct call *call, int64_t vertices, int64_t instances);

/* Stores a draw's size before its record, if the fast path can. */
static ALWAYS_INLINE bool draw_store_size(struct thread *thread, int64_t vertices, int64_t instances)
{
    if (!LIKELY(thread->call_writer.head + 2 * sizeof(uint64_t) < thread->limit && (vertices | instances) >> 32 == 0))
        return false;
    call_store(thread, prefix_word(PREFIX_VERTICES, (uint32_t)vertices));
    if (instances != 1)
        call_store(thread, prefix_word(PREFIX_INSTANCES, (uint32_t)instances));
    return true;
}

/* The light hooks of a draw whose arguments give its size. */
static ALWAYS_INLINE void draw_before_counted(struct call *call)
{
    if (LIKELY(call->is_repeat = call->thread->repeats_draws))
        ++*IN_THREAD(call->thread, draw_sums)->pass_draws;
    else
        draw_before_hooked(call);
}

static ALWAYS_INLINE void draw_after_counted(struct call *call, int64_t vertices, int64_t instances)
{
    struct thread *thread = call->thread;
    struct draw_sums *sums = IN_THREAD(thread, draw_sums);
    if (LIKELY(thread->repeats_draws && call->end - call->start < thread->long_ticks &&
               !frame_is_over(sums->vertices_since, call->start) && draw_store_size(thread, vertices, instances))) {
        *sums->pass_end = (int64_t)call->end;
        *sums->vertices += vertices * instances;
    } else {
        draw_after_hooked(call, vertices, instances);
    }
}
